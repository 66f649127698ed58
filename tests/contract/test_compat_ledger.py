from tokeneconomizer.ledger import append, fold, index, lines, reader, records, sums


def test_a_lines_problem_is_named_as_before():
    record = append.new_record("prompt")
    assert lines.problem(record) is None
    assert lines.problem(record | {"v": append.VERSION + 1}) == (lines.NEWER, "version 2")
    assert lines.FROM_TRANSCRIPTS == ("usage", "cost_state", "unreadable")


def test_the_reader_gives_the_released_classes():
    append.append(append.new_record(kind, ts=1) for kind in ("fault", "session", "guard"))
    assert [type(r) for r in reader.read()] == [records.FaultRecord, records.Session, records.Guard]


def test_sums_take_the_released_fragments():
    append.append([append.new_record("usage", ts=901, output=2)])

    def work(ledger):
        ledger.sync()
        assert ledger.db.execute(f"SELECT {', '.join(fold.USAGE_COLUMNS)} FROM usage").fetchone()
        return sums.usage(ledger, sums.Selection(all_sessions=True), sums.QUARTER, "NULL")

    assert [(key, used.output) for key, used in index.use(work)] == [((900, None), 2)]

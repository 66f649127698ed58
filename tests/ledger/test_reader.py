import json

import pytest

from tests.support.hooks import SESSION, ledger
from tests.support.transcripts import cost_state, response, write
from tokeneconomizer.ledger import append, index, lines, reader, records, sums, verify


def record(kind, ts, **fields):
    return append.new_record(kind, ts=ts, **{"session": SESSION} | fields)


def test_records_come_validated_once_and_in_order_of_time():
    prompt = record("prompt", 30, outcome="BYPASS", reason="injected", later_field=[1])
    usage = record("usage", 20, input=1, output=2, later_field="kept")
    append.append([prompt, prompt, usage, usage | {"output": 9}, record("later_kind", 10, a=1)])
    other, request, asked = reader.read()
    assert (type(other), other.get("a"), other.get("b")) == (records.Record, 1, None)
    assert (request.input, request.output, request.cache_read) == (1, 9, None)
    assert (request.get("later_field"), asked.get("later_field")) == ("kept", [1])
    assert (asked.kind, asked.outcome) == ("prompt", "BYPASS")


def test_selection_by_kind_time_and_real_session():
    append.append(record(kind, ts) for kind in ("prompt", "usage") for ts in (1, 2, 3))
    append.append([record("prompt", 2, session=name) for name in ("test", "3f2b8c1e", "3f2b8c1")])
    assert [(r.kind, r.ts) for r in reader.read(["usage"], since=2, until=3)] == [("usage", 2)]
    real = reader.read(["prompt"], real_sessions=True)
    assert (len(list(real)), real.left_out) == (4, 2)


def test_damage_and_newer_records_are_counted_and_never_fatal():
    newer = json.dumps(record("prompt", 1) | {"v": 2})
    append.append_lines(f'{newer}\n\x00\x00\n[]\n\n{{"v":1,"kind":"prompt","id":"to'.encode())
    assert verify.health().damaged == 3
    append.append([record("prompt", 2), record("tool_output", 3, host_bytes="many")])
    append.append([record("fault", 4, name=7)])
    reading = reader.read()
    assert [r.ts for r in reading] == [2]
    assert (reading.damaged, reading.newer) == (5, 1)
    assert "newer version" in verify.health().warnings()[1]


def test_sums_between_any_two_moments():
    append.append(record("usage", ts, output=ts) for ts in (899, 900, 901, 1800))

    def output(since, until):
        def work(own):
            own.sync()
            return sum(used.output for _, used in sums.usage(own, sums.Selection(since, until)))

        return index.use(work)

    assert (output(900, 1800), output(899, 901), output(0, 1)) == (1801, 1799, 0)


def test_health_counts_kinds(te):
    write([response(), cost_state(2)])
    te("usage")
    append.append([record("prompt", 1)])
    found = verify.health()
    assert found.kinds == {"usage": 1, "cost_state": 1, "prompt": 1}
    assert (found.records, found.files, found.warnings()) == (3, 1, [])


def test_another_ledger_is_read_without_a_trace(tmp_path, sealed):
    (tmp_path / "a.jsonl").write_text(json.dumps(record("session", 1, source="startup")) + "\n")
    assert [r.source for r in reader.read(folder=tmp_path)] == ["startup"]
    assert len(list(tmp_path.iterdir())) == 1
    assert not (sealed / "te").exists()


@pytest.mark.parametrize("kind", ["usage", "prompt"])
@pytest.mark.parametrize("value", [None, -1, 1.5, 2.0, "text", True, [], {"a": "b"}])
def test_what_the_index_counts_the_reader_gives(kind, value):
    fields = [name for name in records.MODELS[kind].model_fields if name not in ("kind", "message")]
    written = [record(kind, 1) | {name: value} for name in fields]
    append.append(written)
    assert len(list(reader.read())) == sum(not lines.current(r)[1] for r in written)


def test_a_cost_state_that_lacks_a_count_is_damaged(te):
    write([response(), cost_state(2)])
    te("usage")
    (state,) = ledger("cost_state")
    append.append([state | {"id": "other", "models": {"opus": {"input": 1}}}])
    assert verify.health().damaged == 1

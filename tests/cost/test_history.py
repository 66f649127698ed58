"""The index keeps what was derived, and never changes a figure."""

import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.history import START, Session, passing_tests
from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.cost import shares
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.ledger import database, habits, index, ingest, traces


@pytest.fixture
def opened(monkeypatch):
    """For each reading of a transcript's lines, its path and the offset at which it began."""
    found, lines = [], jsonl.lines

    def watched(file):
        if "projects" in Path(file.name).parts:
            found.append((file.name, file.tell()))
        return lines(file)

    monkeypatch.setattr(jsonl, "lines", watched)
    return found


@pytest.fixture(params=[1, 2**32], ids=["apart", "in one group"])
def grouped(request, monkeypatch):
    monkeypatch.setattr(shares, "USUAL_GROUP", request.param)


def test_only_a_changed_transcript_is_read_again(session, config, audit, tune, opened):
    grown = session.call("Grep", "x" * 4_000).reply()
    path, other = grown.save(), Session(config).prompt().reply().save()
    first, size = audit(), path.stat().st_size
    assert sorted(opened) == sorted([(str(path), 0), (str(other), 0)])
    opened.clear()
    assert audit() == first and tune()["billed"] == first["total"] and not opened
    grown.reply().save()
    assert audit()["tool_output"] == first["tool_output"] + 100
    assert opened == [(str(path), size), (str(path), 0)]


@pytest.mark.parametrize("command", [["usage"], ["tune"], ["report", "--out", "-"]])
def test_a_new_transcript_is_read_once(session, te, opened, command):
    for _ in range(60):
        session.call("Grep")
    session.rows.insert(0, {"type": "custom-title", "customTitle": "Search"})
    path = session.reply().save()
    te(*command)
    assert opened == [(str(path), 0)]


def test_no_transcript_is_traced_for_a_report_that_needs_none(config, session, te):
    session.reply().save()
    te("usage", "--by", "day")
    Session(config).prompt().reply().save()
    te("tune", "--since", "2026-06-10")
    assert index.use(traces.stamps) == {}


@pytest.mark.parametrize("parts", [2.5, 9], ids=["traced in parts", "too long for that"])
def test_a_trace_from_the_import_equals_one_from_a_second_reading(
    session, te, audit, monkeypatch, parts
):
    for _ in range(9):
        session.run("pytest -v", passing_tests(20))
    session.rows.insert(5, {"type": "hologram"})
    path = session.reply().save()
    path.write_text(path.read_text().replace("\n", '\n{"type": "assi\n\n', 1) + '{"type": "us')
    monkeypatch.setattr(ingest, "PART_BYTES", int(path.stat().st_size / parts))
    together = audit()
    assert together["odd_rows"] == {"torn": 1, "hologram": 1} and together["requests"] == 10
    shutil.rmtree(paths.home())
    te("usage", "--json")
    assert audit() == together


def test_a_trace_has_the_filters_of_the_project_that_the_ledger_names(session, te, audit, tmp_path):
    """The import goes by the first row's folder, which here is not that of any request."""
    (tmp_path / "other" / ".claude").mkdir(parents=True)
    (tmp_path / "other" / ".claude" / "settings.json").write_text('{"bashOutputMaxChars": 90000}')
    session.run("pytest -v", passing_tests(20)).reply()
    session.rows[0]["cwd"] = str(tmp_path / "other")
    session.save()
    audit()
    kept = index.use(traces.stamps)
    shutil.rmtree(paths.home())
    te("usage", "--json"), audit()
    assert index.use(traces.stamps) == kept


def test_a_session_that_grew_leaves_the_other_groups_alone(config, audit, tune, monkeypatch):
    monkeypatch.setattr(shares, "USUAL_GROUP", 2)
    made = [Session(config, start=START + 60 * n).prompt().reply() for n in range(60)]
    for each in made:
        each.save()
    audit(), tune()
    worked_out, work_out = [], Bill._work_out
    monkeypatch.setattr(Bill, "_work_out", lambda b, w: worked_out.append(w) or work_out(b, w))
    assert audit()["requests"] == 60 and not worked_out
    made[30].idle(9_000).reply().save()
    assert audit()["output"] == 61 * 500
    assert 1 <= len(worked_out) <= 2  # where it stood, and where it now stands


def test_subagents_whose_transcripts_are_gone_keep_their_weights(session, te, audit):
    session.reply().save()
    files = [
        session.subagent(model).prompt("x" * 4_000).reply().reply().save()
        for model in ("claude-haiku-4-5", "claude-opus-5-6", "claude-opus-5-6")
    ]
    before = audit()
    for file in files[:2]:
        file.unlink()
    after = audit()
    assert after["lines"]["claude-opus-5-6"]["count"] == 4
    assert after["parts"] == before["parts"]


def test_kept_figures_equal_fresh_ones_after_each_kind_of_change(session, te, audit, tune, grouped):
    session.run("./gen", "".join(f"noise {chr(0x400 + n)}\n" for n in range(90)) + "done").reply()
    session.idle(86_400).prompt().run("pytest -v", passing_tests(90)).reply().save()
    rules = Path(paths.home(), "filters.toml")
    seen = [audit()]
    for change, options in (
        (lambda: te("config", "set", "weights.output", "3"), ()),
        (
            lambda: rules.write_text('[filters.gen]\nmatch = "^gen"\nstrip = ["^noise"]\n'),
            (),
        ),
        (lambda: session.fork().prompt().reply().save(), ()),
        (lambda: None, ("--since", "2026-05-29")),
    ):
        change()
        kept = audit(*options), tune(*options)
        shutil.rmtree(paths.state_dir())
        assert (audit(*options), tune(*options)) == kept
        assert kept[0] not in seen
        seen.append(kept[0])


def test_two_copies_of_a_transcript_count_once(session, audit, grouped):
    path = session.call("Grep", "x" * 4_000).reply().save()
    once = audit()
    shutil.copytree(path.parent, path.parent.with_name("copy"))
    assert [audit()["tool_output"] for _ in range(2)] == [once["tool_output"]] * 2


def test_a_damaged_trace_is_derived_again(session, audit):
    session.call("Grep", "x" * 4_000).reply().save()
    before = audit()
    with sqlite3.connect(database.path()) as index:
        index.execute("UPDATE traces SET summary = x'00'")
    index.close()
    assert audit() == before


def test_the_index_holds_no_prompt_output_or_command(session, audit):
    session.prompt("secret one").run("deploy --key secret-two", "secret three " * 99).reply().save()
    audit()
    with sqlite3.connect(database.path()) as index:
        kept = index.execute("SELECT summary, trace FROM traces").fetchone()
    index.close()
    assert "Turn(" in (shown := repr([*map(traces.unpack, kept)])) and "secret" not in shown


def test_odd_rows_are_counted_and_named(session, te, audit, tune, monkeypatch):
    monkeypatch.setattr(jsonl, "MAX_LINE_BYTES", 30_000)
    session.call("Grep", "x" * 4_000).rows += [
        {"type": "hologram"},
        {"type": "user", "x": "y" * 30_000},
    ]
    path = session.reply().save()
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f'{first}\n{{"type": "assi\n{rest}')
    assert audit()["odd_rows"] == tune()["odd_rows"] == {"torn": 1, "hologram": 1, "huge": 1}
    assert audit()["tool_output"] == 1_250
    assert "1 of the unknown type hologram" in " ".join(te("audit", "--all").stdout.split())


def test_what_a_release_with_other_modules_pickled_is_passed_over(session, audit):
    session.call("Grep", "x" * 4_000).reply().save()
    first = audit()
    old = zlib.compress(b"ctokeneconomizer.transcript.prefix\nPiece\n.")
    with closing(sqlite3.connect(database.path())) as db, db:
        db.execute("UPDATE traces SET stamp = 'old', summary = ?1, trace = ?1", [old])
        db.execute("UPDATE shares SET stamp = 'old', share = ?", [old])
    assert index.use(habits.read)[0].sessions == 0
    assert audit() == first
    assert index.use(habits.read)[0].used == {"Grep": 1}

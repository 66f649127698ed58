"""The index keeps what was derived, and never changes a figure."""

import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.history import Session, passing_tests
from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.claude.transcript import rows
from tokeneconomizer.ledger import database, habits, index, traces


@pytest.fixture
def opened(monkeypatch):
    """The transcripts whose rows the cost model has read."""
    found, forwards = [], rows.forwards
    monkeypatch.setattr(rows, "forwards", lambda path: found.append(path) or forwards(path))
    return found


def test_only_a_changed_transcript_is_read_again(session, config, audit, tune, opened):
    grown = session.call("Grep", "x" * 4_000).reply()
    paths = {str(grown.save()), str(Session(config).prompt().reply().save())}
    first = audit()
    assert set(opened) == paths
    opened.clear()
    assert audit() == first and tune()["billed"] == first["total"] and not opened
    grown.reply().save()
    assert audit()["tool_output"] == first["tool_output"] + 100
    assert opened == [str(grown.save())]


def test_kept_figures_equal_fresh_ones_after_each_kind_of_change(session, te, audit, tune):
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


def test_two_copies_of_a_transcript_count_once(session, audit):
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

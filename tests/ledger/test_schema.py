"""One declaration reaches the writer, the reader, verify and the index, across versions."""

import ast
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import tokeneconomizer
from tests.support.hooks import SESSION, call_hook, ledger
from tests.support.transcripts import report, response, times, totals, write
from tokeneconomizer.claude.transcript.scan import Scan
from tokeneconomizer.hook import session
from tokeneconomizer.ledger import append, database, reader, schema

PACKAGE = Path(tokeneconomizer.__file__).parent


def record(kind, **fields):
    return append.new_record(kind, session=SESSION, **fields)


def verdict(te, status=0):
    return json.loads(te("ledger", "verify", "--json", status=status).stdout)


def later_release(monkeypatch):
    """Its prompts are at version 3, and the second migration works only after the first."""
    migrations = {
        "outcome_in_capitals": lambda old: old | {"outcome": old["outcome"].upper()},
        "bypass_is_passed": lambda old: old | {"outcome": old["outcome"].replace("BYPASS", "PASS")},
    }
    prompt = schema.Kind(text="outcome reason", indexed="outcome reason", migrations=migrations)
    monkeypatch.setitem(schema.KINDS, "prompt", prompt)


@pytest.mark.parametrize(
    ("kind", "field", "detail"),
    [
        ("gaurd", "action", "the ledger has no kind of record gaurd"),
        ("guard", "actoin", "a guard record has no field actoin"),
    ],
)
def test_a_mistyped_kind_or_field_is_a_fault_and_is_kept(monkeypatch, kind, field, detail):
    monkeypatch.setattr(session, "handle", lambda call: call.record(kind).update({field: "x"}))
    call_hook("SessionStart", source="startup")
    assert [fault["detail"] for fault in ledger("fault")] == [detail]
    assert ledger(kind)[0][field] == "x"


def test_a_field_that_the_scan_mistypes_stops_the_import(monkeypatch):
    sighting = Scan._sighting
    monkeypatch.setattr(Scan, "_sighting", lambda *given: sighting(*given) | {"stpo": 1})
    write([response()])
    call_hook("Stop")
    assert [r.get("detail") for r in ledger()] == ["a usage record has no field stpo"]


def test_a_version_1_ledger_goes_through_the_migrations_in_order(te, monkeypatch):
    append.append([record("prompt", outcome="bypass"), record("prompt", outcome="kept") | {"v": 2}])
    before = ledger()
    assert [r.outcome for r in reader.read()] == ["bypass"]
    later_release(monkeypatch)
    assert [(r.v, r.outcome) for r in reader.read()] == [(3, "PASS"), (3, "kept")]
    assert report(te)["prompts"]["n"] == 2
    assert verdict(te)["kinds"] == {"prompt": 2}
    assert ledger() == before
    assert (record("prompt")["v"], record("guard")["v"]) == (3, 1)


def test_a_record_that_a_migration_cannot_read_stops_nothing(te, monkeypatch):
    append.append([record("prompt", outcome=7), record("prompt", outcome="bypass")])
    later_release(monkeypatch)
    (line,) = verdict(te, status=1)["damaged"]
    assert line["cause"] == "the migration outcome_in_capitals cannot read it"
    assert len(list(reader.read())) == 1


def test_an_older_copy_loses_nothing_of_a_newer_ledger(te, sealed, monkeypatch):
    theirs = [
        record("prompt", outcome="PASS") | {"v": 3},
        record("reading", percent=5),
        record("guard", later=[1]),
        record("usage", id="a", output=1, first="kept"),
        record("usage", id="a", output=2),
        record("usage", id="a", output=2, second="kept"),
    ]
    source = sealed / "theirs.jsonl"
    source.write_text("".join(json.dumps(each) + "\n" for each in theirs))
    merged = json.loads(te("ledger", "merge", source, "--json").stdout)
    assert (merged["added"], merged["newer"], merged["damaged"]) == (3, 1, 0)
    assert ledger("reading") + ledger("guard") == theirs[1:3]
    (usage,) = ledger("usage")
    assert (usage["output"], usage["first"], usage["second"]) == (2, "kept", "kept")
    assert json.loads(te("ledger", "merge", source, "--json").stdout)["added"] == 0

    append.append([theirs[0] | {"id": "own"}, theirs[1] | {"percent": 6}])
    assert (verdict(te)["newer"], report(te)["prompts"]["n"]) == (1, 0)
    later_release(monkeypatch)
    te("ledger", "merge", source)
    assert report(te)["prompts"]["n"] == 2


def test_a_new_field_is_checked_in_an_index_of_its_own(te, monkeypatch):
    append.append([record("reading", percent="high")])
    assert reader.read().damaged == 0
    other = Path(database.path())
    before = other.read_bytes()
    monkeypatch.setitem(schema.KINDS, "reading", schema.Kind(number="percent"))
    assert reader.read().damaged == 1
    assert verdict(te, status=1)["damaged"][0]["cause"] == "percent is invalid"
    assert other.read_bytes() == before


def test_a_new_table_is_made_and_forgets_a_deleted_transcript(te, monkeypatch):
    path = write([response()])
    te("usage")
    monkeypatch.setitem(database.TABLES, "steps", "path BLOB, size")
    assert totals(te) == times(1)
    with closing(sqlite3.connect(database.path(), isolation_level=None)) as db:
        db.execute("INSERT INTO steps VALUES (?, 1)", [os.fsencode(path)])
        path.unlink()
        te("usage")
        assert db.execute("SELECT * FROM steps").fetchall() == []


def test_only_an_abandoned_index_is_deleted(te, sealed):
    state = sealed / "te" / "state"
    state.mkdir(parents=True)
    old = ["index-0.sqlite", "index-held.sqlite", "index-held.sqlite-wal", "other.sqlite"]
    for name in [*old, "index-1.sqlite"]:
        (state / name).write_text("theirs")
    for name in old:
        os.utime(state / name, (0, 0))
    te("usage")
    kept = {file.name for file in state.glob("*.sqlite*") if file.read_bytes() == b"theirs"}
    assert kept == {*old[1:], "index-1.sqlite"}


SQL = re.compile(
    r"\bSELECT\b.*\bFROM\b|\b(INSERT|REPLACE) INTO\b|\b(DELETE FROM|CASE \w+ WHEN|WHERE)\b|^BEGIN$"
)
# The connection, the clauses of a Selection, and the ways to append past the schema.
INSIDES = re.compile(r"\.(db|in_time|where|REAL_SESSION|append_lines)$|^append\.append$")


def trespasses(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant):
            found = SQL.search(str(node.value))
        elif isinstance(node, ast.Attribute):
            found = INSIDES.search(ast.unparse(node))
        else:
            found = isinstance(node, ast.Import | ast.ImportFrom) and "sqlite3" in ast.unparse(node)
        if found:
            yield ast.unparse(node)


def test_sql_and_unchecked_writes_stay_inside_the_ledger():
    examples = "import sqlite3; ledger.db; 'SELECT a FROM b'; append.append([])"
    assert len(list(trespasses(examples))) == 4
    inside = ("ledger", "_compat")
    outside = [p for p in PACKAGE.rglob("*.py") if p.relative_to(PACKAGE).parts[0] not in inside]
    assert [(p.name, found) for p in outside for found in trespasses(p.read_text())] == []

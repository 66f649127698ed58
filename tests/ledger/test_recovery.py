"""The index is only a cache: whatever happens to it, or around it, the figures stay."""

import errno
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.hooks import ledger
from tests.support.transcripts import (
    FIELDS,
    generate,
    report,
    response,
    times,
    totals,
    wait_until,
    write,
)
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.cli import reading
from tokeneconomizer.ledger import append, database, index, ingest, parallel, verify


@pytest.fixture
def imported(te):
    write([response(at) for at in range(300)])
    assert totals(te) == times(300)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xaa" * (len(data) - 8192),
    ],
)
def test_a_corrupt_index_is_rebuilt(te, imported, spoil):
    file = Path(database.path())
    file.write_bytes(spoil(file.read_bytes()))
    assert totals(te) == times(300)
    assert len(ledger()) == 300
    assert sqlite3.connect(file).execute("SELECT count(*) FROM usage").fetchone() == (300,)


def test_the_index_follows_an_edited_or_deleted_ledger(te, imported, sealed):
    (file,) = (sealed / "te" / "ledger").glob("*.jsonl")
    transcript = write([response()])
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[100:]))
    assert totals(te) == times(201)
    file.unlink()
    assert totals(te) == times(1)
    transcript.unlink()
    assert totals(te) == times(1)


@pytest.mark.parametrize("refuses", [(database, "connect"), (append, "append_lines")])
def test_a_home_that_cannot_be_written_still_gives_a_report(te, imported, monkeypatch, refuses):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    write([response()])
    with monkeypatch.context() as patch:
        patch.setattr(*refuses, refuse)
        assert totals(te) == times(301)
        assert "not saved" in " ".join(te("usage").stdout.split())
    assert len(ledger()) == 300
    assert totals(te) == times(301)
    assert len(ledger()) == 301


def test_an_import_survives_ctrl_c_between_ledger_and_index(te, monkeypatch):
    truth, appended = generate(6)["total"], []

    def append_then_interrupt(lines, append_lines=append.append_lines):
        appended.append(append_lines(lines))
        if len(appended) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(append, "append_lines", append_then_interrupt)
    monkeypatch.setattr(ingest, "_STEP_BYTES", 500_000)
    monkeypatch.setattr(ingest, "PARALLEL_BYTES", 0)
    assert "What was imported is kept" in te("usage", status=130).stderr
    total = report(te)["total"]
    assert {name: total[name] for name in FIELDS} == truth
    assert len(ledger("usage")) == total["requests"]


def test_the_work_of_a_worker_that_dies_is_done_by_the_next_run(te, monkeypatch):
    truth = generate(2)["total"]
    monkeypatch.setattr(ingest, "PARALLEL_BYTES", 0)
    monkeypatch.setattr(parallel, "BATCH_BYTES", 1)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    with monkeypatch.context() as patch:
        patch.setattr(parallel, "_begin", lambda _: os._exit(1))
        assert "was killed" in te("usage", status=1).output
    assert totals(te) == tuple(truth[name] for name in FIELDS)


def test_several_readers_at_once_all_get_the_whole_and_write_it_once():
    truth = generate(6)["total"]
    command = [sys.executable, "-m", "tokeneconomizer", "usage", "--json"]
    for reader in [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(4)]:
        total = json.loads(reader.communicate()[0])["total"]
        assert {name: total[name] for name in FIELDS} == truth
    assert len(ledger("usage")) == total["requests"]


def test_inside_a_hook_totals_are_partial_and_the_rest_is_imported_detached(te, monkeypatch):
    truth = generate(2)["total"]
    monkeypatch.setenv("TE_IN_HOOK", "1")
    monkeypatch.setattr(reading, "IMPORT_SECONDS_IN_HOOK", 0)
    monkeypatch.setattr(ingest, "_STEP_BYTES_IN_HASTE", 1)
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "in_background", lambda: None)
        assert "PARTIAL" in te("usage").stdout
    assert report(te)["partial"] is True
    monkeypatch.delenv("TE_IN_HOOK")
    with sqlite3.connect(database.path()) as db:
        wait_until(lambda: db.execute("SELECT * FROM facts").fetchall())
    assert sum(record["output"] for record in ledger("usage")) == truth["output"]
    assert report(te)["partial"] is False


@pytest.mark.parametrize("replaced", [False, True])
def test_the_index_follows_a_ledger_edited_in_the_middle(te, imported, sealed, replaced):
    (file,) = (sealed / "te" / "ledger").glob("*.jsonl")
    rows = file.read_bytes().splitlines(keepends=True)
    rows[150] = rows[150].replace(b'"v":1', b'"v":9')
    edited = sealed / "edited" if replaced else file
    edited.write_bytes(b"".join(rows) + b"\n" * replaced)
    edited.replace(file)
    assert verify.health().newer == 1


def test_a_record_that_is_written_meanwhile_is_indexed_when_whole(te, imported, sealed):
    (file,) = (sealed / "te" / "ledger").glob("*.jsonl")
    line = json.dumps(append.new_record("guard")).encode() + b"\n"
    for piece in (line[:20], line[20:]):
        with file.open("ab") as end:
            end.write(piece)
        found = verify.health()
    assert (found.damaged, found.kinds["guard"]) == (0, 1)


def test_what_another_process_has_written_meanwhile_is_not_added_again():
    write([response()])

    def work(own):
        backlog = ingest.Backlog(own)
        append.append([ingest_elsewhere()])
        backlog.take_in()

    def ingest_elsewhere():
        (seen,) = next(ingest._parts([(find.everywhere([])[0], None)], 0))[1]["responses"]
        return append.new_record("usage", **seen)

    index.use(work)
    assert len(ledger()) == 1


def test_an_import_that_stops_between_parts_of_a_file_goes_on(te, monkeypatch):
    write([response(at) for at in range(9)])
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "PART_BYTES", 1)
        patch.setattr(ingest, "_STEP_BYTES_IN_HASTE", 1)
        assert not index.use(lambda own: ingest.Backlog(own).take_in(), deadline=0)
    assert len(ledger()) == 1
    assert totals(te) == times(9)


def test_a_corrupt_index_that_cannot_be_written_is_not_used(te, imported, monkeypatch):
    file = Path(database.path())
    with sqlite3.connect(file) as db:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'quarters'"
        (page,), (size,) = db.execute(query).fetchone(), db.execute("PRAGMA page_size").fetchone()
    db.close()
    with file.open("r+b") as spoiled:
        spoiled.seek((page - 1) * size)
        spoiled.write(b"\xaa" * size)
    monkeypatch.setattr(database, "connect", lambda _: open(file.parent))  # noqa: SIM115
    assert totals(te) == times(300)

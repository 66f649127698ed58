import shutil
import sqlite3
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.hooks import call_hook, faults, launch_hook, ledger, write_settings
from tests.support.transcripts import (
    OTHER_SESSION,
    recent,
    response,
    times,
    totals,
    wait_until,
    write,
)
from tokeneconomizer.hook import usage
from tokeneconomizer.ledger import database, ingest


@pytest.mark.parametrize("event", ["Stop", "SubagentStop", "SessionEnd"])
def test_a_hook_takes_in_its_own_session_and_no_other(event):
    write([response()])
    write([response()], agent="a1")
    write([response()], OTHER_SESSION)
    assert call_hook(event) == call_hook(event) == {}
    assert sorted(record["agent"] for record in ledger()) == ["", "a1"]


def test_a_missing_transcript_is_no_fault():
    assert call_hook("Stop") == call_hook("Stop", transcript_path=None) == {}
    assert ledger() == []


def test_sixteen_hooks_at_once_lose_and_duplicate_nothing(te):
    shared = [response(at) for at in range(20)]
    sessions = [str(uuid.uuid4()) for _ in range(8)]
    paths = [write([*shared, *(response(at) for at in range(30, 40))], s) for s in sessions]
    with ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda path: launch_hook("Stop", transcript_path=str(path)), paths * 2)
        assert list(replies) == [{}] * 16
    wait_until(lambda: len(ledger()) >= 100)
    assert totals(te) == times(100)
    assert len(ledger()) == 100


def test_a_hook_leaves_a_locked_index_to_the_background():
    write([response()])
    call_hook("Stop")
    write([response(1)], mode="a")
    holder = sqlite3.connect(database.path(), isolation_level=None)
    holder.execute("BEGIN IMMEDIATE")
    assert call_hook("SessionEnd") == {}
    assert len(ledger()) == 1
    holder.close()
    wait_until(lambda: len(ledger("usage")) == 2)
    assert faults() == []


def test_a_hook_leaves_a_rebuild_to_the_background(sealed, monkeypatch):
    path, handed_on = write([response()]), []
    call_hook("Stop")
    shutil.rmtree(sealed / "te" / "state")
    monkeypatch.setattr(usage, "MOST_LEDGER_BYTES", 100)
    monkeypatch.setattr(ingest, "in_background", handed_on.append)
    call_hook("Stop")
    assert handed_on == [str(path)]


@pytest.mark.parametrize(("counts", "limit", "shown"), [("effective", 60, 97), ("all", 120, 232)])
def test_the_budget_warns_the_user_once_when_it_is_crossed(counts, limit, shown):
    write_settings(f'[budget]\ndaily_tokens = {limit}\ncounts = "{counts}"')
    write([recent(2 * 86_400), recent()])
    assert call_hook("Stop") == {}
    write([recent()], mode="a")
    assert call_hook("SubagentStop") == {}
    ((key, notice),) = call_hook("Stop").items()
    assert key == "systemMessage"
    assert f"today's {shown} " in notice
    assert f"daily budget of {limit}." in notice
    write([recent()], mode="a")
    assert call_hook("Stop") == {}


def test_broken_settings_lose_no_usage():
    write_settings("[budget")
    write([response()])
    assert call_hook("Stop") == {}
    assert (len(ledger("usage")), faults()) == (1, ["settings_invalid"])


def test_a_hook_leaves_an_index_that_is_being_made_to_the_background(sealed, monkeypatch):
    path, handed_on = write([response()]), []
    monkeypatch.setattr(usage, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(ingest, "in_background", handed_on.append)
    (sealed / "te" / "state").mkdir(parents=True)
    maker = sqlite3.connect(database.path(), isolation_level=None)
    maker.execute("BEGIN EXCLUSIVE")
    call_hook("Stop")
    maker.close()
    assert (handed_on, faults()) == ([str(path)], [])

import errno
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from filelock import FileLock, Timeout

from tests.support.hooks import bash, call_hook, faults, launch_hook, ledger
from tokeneconomizer.lab.hooks import passing_pytest_output
from tokeneconomizer.ledger import append


def month_file(sealed):
    return sealed / "te" / "ledger" / time.strftime("%Y-%m.jsonl", time.gmtime())


def test_sixteen_hook_processes_lose_and_double_nothing():
    def work(worker):
        for turn in range(4):
            launch_hook("UserPromptSubmit", prompt="yes", session_id=f"{worker}-{turn}")

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    expected = sorted(f"{worker}-{turn}" for worker in range(16) for turn in range(4))
    assert sorted(record["session"] for record in ledger("prompt")) == expected


def test_only_its_owner_can_read_the_ledger(sealed):
    launch_hook("UserPromptSubmit", prompt="yes")
    launch_hook("UserPromptSubmit", prompt="yes", env={"TE_PYTHON": "/missing"})
    found = [sealed / "te", *(sealed / "te").rglob("*")]
    assert len(found) >= 5
    assert [path for path in found if path.stat().st_mode & 0o077] == []


def test_a_torn_line_damages_no_other_record(sealed):
    append.append([append.new_record("session")])
    with month_file(sealed).open("ab") as file:
        file.write(b'{"v":1,"kind":"pro')
    call_hook("UserPromptSubmit", prompt="yes")
    first, torn, last = month_file(sealed).read_text().splitlines()
    assert (json.loads(first)["kind"], json.loads(last)["kind"]) == ("session", "prompt")
    assert torn == '{"v":1,"kind":"pro'


def test_the_hooks_lock_and_filelock_exclude_each_other(sealed):
    append.append([append.new_record("session")])
    with FileLock(append.lock_file()):
        assert append._lock() is None
    release = append._lock()
    with pytest.raises(Timeout):
        FileLock(append.lock_file(), timeout=0).acquire()
    release()


def test_a_stuck_lock_stops_no_prompt_and_loses_no_record():
    append.append([append.new_record("session")])
    with FileLock(append.lock_file()):
        assert launch_hook("UserPromptSubmit", prompt="yes") == {}
    assert [record["outcome"] for record in ledger("prompt")] == ["CONTINUATION"]
    assert faults() == ["ledger_locked"]


def test_on_a_full_disk_nothing_is_changed_and_the_next_record_is_whole(sealed, monkeypatch):
    write, room = os.write, [20]

    def fill_up(descriptor, data):
        if not room:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(descriptor, data[: room.pop()])

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", fill_up)
        assert call_hook("PostToolUse", **bash("pytest -v", passing_pytest_output(50))) == {}
    assert list((sealed / "te" / "state").rglob("fault.ledger_unwritable*"))
    call_hook("UserPromptSubmit", prompt="yes")
    assert json.loads(month_file(sealed).read_text().splitlines()[-1])["kind"] == "prompt"


def test_two_hooks_never_hold_the_lock_at_once(monkeypatch):
    import fcntl

    append.append([append.new_record("session")])
    flock = fcntl.flock

    def after_its_holder_deleted_it(descriptor, how):
        monkeypatch.setattr(fcntl, "flock", flock)
        os.remove(append.lock_file())
        flock(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", after_its_holder_deleted_it)
    release = append._lock()
    assert append._lock() is None
    release()


def test_writers_without_the_lock_do_not_overwrite_each_other(monkeypatch):
    write = os.write

    def after_another(descriptor, data):
        monkeypatch.setattr(os, "write", write)
        append.append([append.new_record("guard")])
        return write(descriptor, data)

    monkeypatch.setattr(append, "_lock", lambda: None)
    monkeypatch.setattr(os, "write", after_another)
    append.append([append.new_record("session")])
    assert [record["kind"] for record in ledger()] == ["guard", "session"]

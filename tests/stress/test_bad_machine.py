"""A full disk, a read-only or deleted folder, a held lock, a bad index, a wrong clock."""

import json
import shutil
import subprocess
import sys
import time

import pytest
from filelock import FileLock

from tests.support.hooks import SESSION, bash, call_hook, faults, launch_hook, ledger, payload
from tests.support.tools import ROOT, require
from tokeneconomizer.lab.hooks import passing_pytest_output
from tokeneconomizer.ledger import append

EVENTS = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "fix the cart"},
    "PostToolUse": bash("pytest -v", passing_pytest_output(60)),
    "PostToolUseFailure": {**bash("pytest", ""), "error": "Exit code 1\n1 failed"},
    "PostToolBatch": {"tool_calls": [{**bash("pytest", ""), "tool_response": "Exit code 1"}]},
    "Stop": {},
    "SessionEnd": {"reason": "other"},
}


@pytest.fixture
def truth(sealed):
    script = ROOT / "tests" / "support" / "make_transcripts.py"
    config = sealed / "home" / ".claude"
    subprocess.run([sys.executable, script, config, "--megabytes", "1"], check=True)
    return json.loads((config / "truth.json").read_text())["total"]


def tokens(report):
    return {
        name: report["total"][name] for name in ("input", "cache_read", "cache_write", "output")
    }


@pytest.mark.parametrize("disk", ["full", "read-only"])
def test_where_nothing_can_be_written_the_hooks_step_aside_and_reports_work(sealed, truth, disk):
    home = sealed / "te"
    home.mkdir()
    mount = ["--size", "16384", "--tmpfs", home] if disk == "full" else ["--ro-bind", home, home]

    def run(command, stdin=""):
        script = f'{{ cat /dev/zero >"$TE_HOME/filler"; }} 2>/dev/null; {command}'
        sandbox = [require("bwrap"), "--dev-bind", "/", "/", *mount, "sh", "-c", script]
        return subprocess.run(sandbox, input=stdin, capture_output=True, text=True, timeout=120)

    for event, fields in EVENTS.items():
        done = run(f"sh {ROOT}/hooks/launch.sh {event}", json.dumps(payload(event, **fields)))
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), event
    assert tokens(json.loads(run("te usage --json").stdout)) == truth
    assert "ledger_unwritable" in run("te doctor").stdout


@pytest.mark.parametrize("folder", ["te", "te/state"])
def test_a_folder_deleted_between_any_two_hooks_comes_back(sealed, truth, usage, folder):
    usage()
    for event, fields in EVENTS.items():
        shutil.rmtree(sealed / folder, ignore_errors=True)
        assert bool(launch_hook(event, **fields)) == (event == "PostToolUse")
        assert faults() == []
    assert tokens(usage()) == truth


def test_a_held_lock_loses_and_doubles_nothing(truth, usage):
    call_hook("SessionStart")
    with FileLock(append.lock_file()):
        for event, fields in EVENTS.items():
            launch_hook(event, **fields)
        assert tokens(usage()) == truth
    assert (len(ledger("prompt")), set(faults())) == (1, {"ledger_locked"})
    assert tokens(usage()) == truth


@pytest.mark.parametrize("damage", ["garbage", "cut", "holes"])
def test_a_corrupt_index_is_rebuilt(sealed, truth, usage, rng, damage):
    usage()
    [index] = (path for path in (sealed / "te/state").glob("*") if path.is_file() and is_db(path))
    data = bytearray(index.read_bytes())
    if damage == "holes":
        for start in range(4096, len(data), 8192):
            data[start : start + 4096] = rng.randbytes(4096)
    index.write_bytes({"garbage": rng.randbytes(9000), "cut": data[:5000]}.get(damage, data))
    assert launch_hook("Stop") == {}
    assert tokens(usage()) == truth


def is_db(path):
    return path.read_bytes().startswith(b"SQLite format")


def test_a_clock_that_jumps_back_loses_no_record(monkeypatch, truth, usage):
    now = time.time()
    for offset in (40 * 86_400, 0, -400 * 86_400):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda offset=offset: now + offset)
            for event, fields in EVENTS.items():
                call_hook(event, **fields)
            assert tokens(usage()) == truth
    assert faults() == []
    assert '"DIRECT SKIP":3' in json.dumps(usage()["prompts"], separators=(",", ":"))


def test_a_ledger_of_a_newer_version_is_kept_and_named(sealed, te, truth, usage):
    newer = json.dumps({"v": 2, "kind": "usage", "id": "x", "session": SESSION, "input": [1]})
    append.append_lines(f"{newer}\n".encode())
    for event, fields in EVENTS.items():
        launch_hook(event, **fields)
    assert (tokens(usage()), faults()) == (truth, [])
    assert "newer version" in te("usage").output
    assert json.loads(newer) in ledger()

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.hooks import call_hook, faults, launch_hook, ledger, payload, write_settings
from tests.support.tools import ROOT
from tokeneconomizer.base.outcomes import OUTCOME_OF
from tokeneconomizer.claude import events as host_events
from tokeneconomizer.claude import mod, replies
from tokeneconomizer.hook import boundary, dispatch, slash_command

MODES = ["off", "shadow", "soft", "hard"]
PROMPTS = ["yes", "/review", "<task-notification>x</task-notification>", "fix the SECRET bug"]
HOST_EVENTS = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]


def test_hooks_json_matches_the_tables():
    from_the_mod = {name for name in dispatch.HANDLERS if name.startswith(dispatch.MOD_PREFIX)}
    assert set(HOST_EVENTS) == set(dispatch.HANDLERS) - {"ShellExit"} - from_the_mod
    for event, [group] in HOST_EVENTS.items():
        [hook] = group["hooks"]
        assert f'launch.sh" {event};' in hook["command"]
        assert f'launch.ps1" {event} ' in hook["command"]
        assert hook.get("timeout", 1.5) == dispatch.timeout(event) > dispatch.time_allowed(event)


def test_the_mod_sends_just_the_events_of_the_table():
    source = "".join(path.read_text() for path in (ROOT / "hooks").glob("*.js"))
    sent = set(re.findall(r'"(mod\.\w+)"', source) + re.findall(r'"classic\.(\w+)"', source))
    by_command_hook_alone = {"SessionStart", "PreCompact", "SessionEnd", "ShellExit"}
    by_command_hook_alone |= {"PostToolUse", "PostToolUseFailure"}  # the mod has mod.result
    assert sent == set(dispatch.HANDLERS) - by_command_hook_alone


def test_an_event_of_another_version_is_a_named_fault():
    assert (call_hook("ModPlan"), faults()) == ({}, ["unknown_event"])


@pytest.mark.parametrize(
    ("claim", "outcomes"),
    [("7: answered ", 0), ("77: answered ", 1), ("", 1), ("7: 0123456789abcdef0123 ", 1)],
)
def test_the_launcher_leaves_only_a_prompt_that_this_hosts_mod_has_answered(claim, outcomes):
    env = {"CLAUDE_PID": "7", "TE_PROMPT": claim, "TE_STEPS": "7: 0 "}
    launch_hook("UserPromptSubmit", prompt="hi", env=env)
    assert len(ledger("prompt")) == outcomes


@pytest.mark.parametrize(
    ("host", "child", "is_claimed"),
    [("7", os.getpid(), True), ("8", os.getpid(), False), ("7", 2**22 + 1, False), ("", "", False)],
    ids=["this host's", "an outer host's", "dead", "no mod"],
)
def test_a_steps_hooks_leave_only_where_this_hosts_child_lives(
    monkeypatch, host, child, is_claimed
):
    mark = f"7: {child} " if child else ""
    monkeypatch.setenv("CLAUDE_PID", host)
    monkeypatch.setenv("TE_RESIDENT", mark)
    assert mod.is_present() == is_claimed
    env = {"TE_STEPS": mark, "TE_PYTHON": "/gone"}
    for number, event in enumerate(HOST_EVENTS):
        launch_hook(event, env=env, session_id=f"{number}")
    left = HOST_EVENTS.keys() - {record["event"] for record in ledger("fault")}
    steps = {"PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop", "SubagentStop"}
    assert left == (steps if is_claimed else set())


def test_a_fault_of_the_mods_is_recorded_once_and_only_in_its_own_host(monkeypatch):
    monkeypatch.setenv("TE_MOD_FAULTS", "7: a1,mod.result,process_died b2,Stop,deadline ")
    for host, count in (("8", 0), ("7", 2), ("7", 2)):
        monkeypatch.setenv("CLAUDE_PID", host)
        call_hook("PostToolBatch")
        found = [(record["event"], record["name"]) for record in ledger("fault")]
        assert found == [("mod.result", "process_died"), ("Stop", "deadline")][:count]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_fault_at_any_step_leaves_one_outcome(monkeypatch, mode, prompt):
    """Raises at the first call into the package, then at the second, and so on to the last."""
    monkeypatch.setenv("TE_ENFORCE", mode)
    written = []
    monkeypatch.setattr(boundary.append, "append", lambda records: written.append(records) or True)
    data = json.dumps(payload("UserPromptSubmit", prompt=prompt)).encode()
    steps = set()

    def is_a_step(frame):
        callers = [frame.f_back]
        while callers[-1].f_back:
            callers.append(callers[-1].f_back)
        inside = any(caller.f_code.co_name in ("handle", "at_prompt", "read") for caller in callers)
        return inside and frame.f_globals.get("__name__", "").startswith("tokeneconomizer")

    def read():
        return host_events.parse("UserPromptSubmit", data)

    def inject(frame, kind, _):
        if kind == "call" and frame.f_code not in steps and is_a_step(frame):
            steps.add(frame.f_code)
            raise RuntimeError(prompt)

    boundary.run("UserPromptSubmit", read)  # imports happen here
    while True:
        tried = len(steps)
        sys.settrace(inject)
        try:
            reply = boundary.run("UserPromptSubmit", read)
        finally:
            sys.settrace(None)
        [record] = [r for r in written[-1] if r["kind"] == "prompt"]
        assert reply == {}
        assert OUTCOME_OF[record["reason"]] == record["outcome"] != "DIRECT"
        assert "SECRET" not in json.dumps(written[-1])
        if len(steps) == tried:
            break
        assert "internal_error" in [r.get("name") for r in written[-1]]
    assert len(steps) > 5


@pytest.mark.parametrize("error", [KeyError, SystemExit])
def test_a_handler_that_fails_late_takes_back_its_reply(monkeypatch, error):
    def answer_then_fail(call):
        call.decide("cold_cache_hold")
        call.send(replies.block("held"))
        raise error

    monkeypatch.setattr(slash_command, "handle", answer_then_fail)
    assert call_hook("UserPromptSubmit", prompt="yes") == {}
    assert [record["outcome"] for record in ledger("prompt")] == ["CONTINUATION"]
    assert faults() == ["internal_error"]


@pytest.mark.parametrize(
    ("hang", "name"),
    [
        (lambda: time.sleep(60), "deadline"),
        (lambda: os.kill(os.getpid(), signal.SIGTERM), "cancelled"),
    ],
)
def test_the_outcome_is_logged_before_the_host_kills_the_hook(monkeypatch, hang, name):
    monkeypatch.setattr(dispatch, "time_allowed", lambda _: 0.5)
    monkeypatch.setattr(slash_command, "handle", lambda _: hang())
    assert call_hook("UserPromptSubmit", prompt="yes") == {}
    assert (len(ledger("prompt")), faults()) == (1, [name])


def test_no_handler_runs_after_the_hook_was_cancelled(monkeypatch):
    started = []

    def cancelled(call):
        started.append(call)
        os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setitem(dispatch.HANDLERS, "UserPromptSubmit", ("hook.slash_command",) * 2)
    monkeypatch.setattr(slash_command, "handle", cancelled)
    call_hook("UserPromptSubmit", prompt="yes")
    assert (len(started), faults()) == (1, ["cancelled"])


def test_where_nothing_can_be_recorded_only_a_slash_command_is_answered(sealed, monkeypatch):
    (sealed / "te").touch()
    with monkeypatch.context() as patch:
        patch.setattr(slash_command, "handle", lambda call: call.send(replies.block("held")))
        assert call_hook("UserPromptSubmit", prompt="yes") == {}
    assert "usage" in call_hook("UserPromptSubmit", prompt="/tokeneconomizer help")["reason"]


def test_the_launchers_own_records_are_private_and_whole(sealed):
    env = {"TE_PYTHON": "/gone", "CLAUDE_CODE_SESSION_ID": 'a"b'}
    launch_hook("Stop", env=env)
    [file] = (sealed / "te" / "ledger").iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    file.write_text('{"torn')
    launch_hook("Stop", env=env)
    torn, line = file.read_text().splitlines()
    assert (torn, json.loads(line)["session"]) == ('{"torn', "")


@pytest.mark.parametrize("stdin", [b"", b"{", b"[]", b"\xff\xfe", b'{"prompt": 5}', b"[" * 99_999])
def test_malformed_input_is_a_named_fault(stdin):
    assert launch_hook("UserPromptSubmit", stdin=stdin) == {}
    assert faults() == ["malformed_input"]
    assert [(r["outcome"], r["reason"]) for r in ledger("prompt")] == [("DIRECT SKIP", "fault")]


def test_broken_settings_are_a_named_fault():
    write_settings("[routing\n")
    assert launch_hook("UserPromptSubmit", prompt="fix the bug in the cart") == {}
    assert (len(ledger("prompt")), faults()) == (1, ["settings_invalid"])


@pytest.mark.parametrize(
    ("program", "name"),
    [
        (None, "environment_missing"),
        ("echo noise; echo more >&2; exit 2", "environment_broken"),
        ("echo noise", "environment_broken"),
    ],
)
def test_without_a_working_python_the_launcher_records_the_outcome(program, name):
    python = Path("python").resolve()
    if program:
        python.write_text(f"#!/bin/sh\n{program}\n")
        python.chmod(0o755)
    env = {"TE_PYTHON": str(python)}
    first, second = (launch_hook("UserPromptSubmit", prompt="hi", env=env) for _ in range(2))
    assert (first.keys() <= {"systemMessage"}, second) == (True, {})
    outcomes = [(record["outcome"], record["session"]) for record in ledger("prompt")]
    assert outcomes == [("DIRECT SKIP", payload("")["session_id"])] * 2
    assert faults() == [name]


@pytest.mark.parametrize("event", HOST_EVENTS)
def test_te_disable_starts_no_python_and_records_nothing(sealed, event):
    python = Path("python").resolve()
    python.write_text("#!/bin/sh\ntouch started\n")
    python.chmod(0o755)
    assert launch_hook(event, prompt="hi", env={"TE_DISABLE": "1", "TE_PYTHON": str(python)}) == {}
    assert not Path("started").exists()
    assert not (sealed / "te").exists()


def test_a_projects_own_modules_are_never_imported():
    for name in ("os", "zlib", "tokeneconomizer", "sitecustomize"):
        Path(f"{name}.py").write_text("open('imported', 'w')")
    launch_hook("SessionStart", source="startup", env={"PYTHONPATH": "."})
    assert (Path("imported").exists(), faults()) == (False, [])


def test_a_prompt_imports_nothing_costly():
    write_settings("[compression]\nenabled = true\n")
    launch_hook("UserPromptSubmit", prompt="fix the bug")  # validates the settings, once
    code = "from tokeneconomizer.hook.main import main; main('UserPromptSubmit')"
    done = subprocess.run(
        [sys.executable, "-S", "-X", "importtime", "-c", code],
        input=json.dumps(payload("UserPromptSubmit", prompt="what does the retry flag default to")),
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tokeneconomizer.settings" in imported
    assert imported & {"re", "json", "typing", "enum", "collections", "site", "socket"} == set()

"""The doctor says that something is on only where the latest session's records show it."""

import json
import os
import shutil
import time
import uuid
from pathlib import Path

import pytest

from tests.support.hooks import SESSION, write_settings
from tests.support.tools import ROOT
from tokeneconomizer.base import paths
from tokeneconomizer.doctor import checks
from tokeneconomizer.governor import state
from tokeneconomizer.ledger import append

START = {"kind": "session", "source": "startup"}
PROMPT = {"kind": "prompt", "outcome": "DIRECT SKIP", "reason": "mode_soft"}
WAITING = PROMPT | {"reason": "no_python"}
COMMAND = PROMPT | {"reason": "slash_command"}
MOD = {"kind": "window", "model": "opus"}
SMALL = {"kind": "tool_output", "tool": "Bash", "reason": "small"}
SHORTENED = SMALL | {"reason": "filtered", "intercepted": True}
WORKING = (START, PROMPT, MOD, SHORTENED, SMALL)


@pytest.fixture(autouse=True)
def tested_host(host_version):
    host_version("2.1.358")


def fault(name):
    return {"kind": "fault", "name": name}


def happened(*records, session=SESSION):
    append.append([append.new_record(session=session, **record) for record in records])


def transcript(version="2.1.358", session=SESSION, ago=60):
    when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - ago))
    message = {"role": "user", "content": "Fix the cart."}
    row = {"type": "user", "version": version, "timestamp": when, "message": message}
    path = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "-work", f"{session}.jsonl")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(row) + "\n")


def host_settings(**settings):
    Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json").write_text(json.dumps(settings))


def said(check):
    return " ".join(f"{each.status} {each.text} {each.action}" for each in checks.CHECKS[check]())


def test_before_any_prompt_nothing_is_said_to_be_on_but_a_switch_is_named():
    happened(START, COMMAND)
    write_settings("[context]\ncompact = false")
    assert said("governor").startswith("note Not seen yet") and "Folding is off" in said("governor")
    assert said("compression").startswith("note Not seen yet")


def test_a_working_session_is_not_hidden_by_one_that_only_asks_the_doctor():
    happened(*WORKING)
    happened(START, COMMAND, session=str(uuid.uuid4()))
    assert "Deferral of rare tools is off, because it was not chosen" in said("governor")
    state.save(SESSION, state.GovernorState(deferred={"Workflow": 1_500}))
    assert said("governor").startswith("ok Profile balanced: deferral of rare tools, pointers")
    assert said("compression").startswith("ok On: in the latest session it shortened 1 of 2")


@pytest.mark.parametrize(
    ("records", "governor", "compression"),
    [
        ((WAITING,), "note The latest session had no Python yet", "had no Python"),
        (
            (fault("environment_setup_failed"), WAITING),
            "problem The latest session had no Python (environment_setup_failed)",
            "had no Python",
        ),
        ((START, PROMPT), "note The mod did not run", "no output for it to look at"),
        (
            (START, fault("variable_refused"), PROMPT, SMALL),
            "note In the latest session a policy refused the mod a variable",
            "ok On: in the latest session it left 1 result whole",
        ),
        (
            (START, PROMPT, MOD, fault("variable_refused"), SMALL | {"reason": "no_original"}),
            "Folding is off, because in the latest session a policy refused",
            "note Nothing was shortened",
        ),
        ((START, PROMPT, SMALL | {"reason": "other_hook"}), "did not run", "note Standing down"),
        ((START, PROMPT, SMALL | {"reason": "unread_command_line"}), "did not", "cannot be read"),
        ((START, PROMPT, SMALL | {"reason": "switched_off"}), "did not run", "note Not seen yet"),
    ],
)
@pytest.mark.parametrize("session", [SESSION, str(uuid.UUID(int=7))], ids=["resumed", "new"])
def test_an_earlier_working_session_does_not_speak_for_the_latest(
    records, governor, compression, session
):
    happened(*WORKING)
    happened(*records, session=session)
    assert governor in said("governor") and compression in said("compression")


def test_standing_down_names_the_setting_that_ends_it():
    happened(START, PROMPT, SMALL | {"reason": "other_hook"})
    assert "compression.beside_other_hooks" in said("compression")


def test_a_set_up_that_has_ended_since_is_no_problem(sealed):
    happened(fault("environment_missing"), WAITING)
    (sealed / "te" / "state").mkdir(exist_ok=True)
    (sealed / "te" / "state" / "python").touch()
    os.utime(sealed / "te" / "state" / "python", (time.time() + 5,) * 2)
    assert said("governor").startswith("note The latest session had no Python yet. The set-up has")


def test_the_host_of_the_latest_session_counts_and_not_the_one_on_path():
    happened(START, PROMPT, SMALL | {"reason": "out_of_reach"})
    transcript("2.1.120")
    assert "The mod does not run before Claude Code 2.1.336" in said("governor")
    assert "note Off in the latest session: Claude Code 2.1.120" in said("compression")


def test_a_later_session_in_which_no_hook_ran_is_the_latest():
    happened(*WORKING)
    transcript(session=str(uuid.uuid4()), ago=60)
    assert said("governor").startswith("ok")
    transcript(session=str(uuid.uuid4()), ago=-5)
    assert all("The plugin did not run" in said(check) for check in ("governor", "compression"))
    host_settings(allowManagedHooksOnly=True)
    assert "your organisation set allowManagedHooksOnly" in said("governor")


def test_so_is_a_resume_with_the_plugin_off():
    happened(*WORKING)
    transcript(ago=-5)
    assert said("compression").startswith("ok On")
    transcript(ago=-60)
    assert "The plugin did not run" in said("compression")


def test_a_launcher_that_does_nothing_fails_the_trial(monkeypatch, sealed):
    (sealed / "hooks").mkdir()
    shutil.copy(ROOT / "hooks" / "hooks.json", sealed / "hooks")
    (sealed / "hooks" / "launch.sh").touch()
    monkeypatch.setattr(paths, "plugin_root", lambda: str(sealed))
    assert "problem A trial prompt did not get through" in said("hooks")


def test_another_hook_is_named():
    host_settings(hooks={"PostToolUse": [{"hooks": [{"type": "command", "command": "redact"}]}]})
    happened(*WORKING)
    assert "It comes after another hook" in said("compression")
    write_settings("[compression]\nbeside_other_hooks = true")
    happened(START, PROMPT, SHORTENED)
    assert said("compression").startswith("note On") and "may undo" in said("compression")

"""The command hooks, in each shell that the host may choose, where Python is or is not there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import other_platforms as machine
from tests.support.history import passing_tests
from tests.support.hooks import SESSION, bash, faults, ledger, payload
from tests.support.tools import ROOT, require
from tokeneconomizer.base import paths
from tokeneconomizer.claude import hook_shell
from tokeneconomizer.claude.install import registration

HOOKS = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
PROMPT = "UserPromptSubmit"


@pytest.fixture(params=["sh", "powershell"])
def shell(request, sealed):
    """Runs a line as the host does, with no program at all on PATH."""
    words = ["/bin/sh", "-c"]
    if request.param == "powershell":
        words = [require(machine.POWERSHELL), "-NoProfile", "-NonInteractive", "-Command"]
    own = {"PATH": str(sealed / "nothing"), "CLAUDE_PID": "7", "CLAUDE_CODE_SESSION_ID": SESSION}
    own |= {"CLAUDE_PLUGIN_ROOT": str(ROOT), "CLAUDE_CODE_ENTRYPOINT": "cli"}
    own |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    own["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] = "1"  # so that it needs no ICU

    def run(line, told, **env):
        if request.param == "powershell":
            line = line.replace("${CLAUDE_PLUGIN_ROOT}", "${env:CLAUDE_PLUGIN_ROOT}")
        stdin = json.dumps(told, ensure_ascii=False, separators=(",", ":")).encode()
        done = subprocess.run(
            [*words, line], input=stdin, env=os.environ | own | env, capture_output=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout.decode().strip()

    return run


@pytest.fixture
def hook(shell):
    def run(event, hooks=HOOKS, env=None, **fields):
        return shell(hooks[event][0]["hooks"][0]["command"], payload(event, **fields), **env or {})

    return run


def reasons():
    return [record["reason"] for record in ledger("prompt")]


def test_a_reply_is_passed_on_whole_as_json_or_as_plain_text(hook):
    told = bash("pytest -v", f"Zoë 日本\n{passing_tests(100)}")
    reply = json.loads(hook("PostToolUse", env={"CLAUDE_PID": ""}, **told))
    output = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"]
    assert "Zoë 日本" in output and "PASSED" not in output
    assert hook("PreCompact", trigger="auto")[0].isalpha()
    assert faults() == []


def test_what_the_mod_has_answered_is_left_and_no_more(hook):
    hook(PROMPT, prompt="yes", env={"TE_PROMPT": "7: answered "})
    hook("Stop", env={"TE_STEPS": "7: 0 ", "TE_PYTHON": "/gone"})
    hook(PROMPT, prompt="yes", env={"TE_DISABLE": "1"})
    assert ledger() == []
    hook(PROMPT, prompt="yes", env={"TE_PROMPT": "77: answered ", "TE_STEPS": "7: 0 "})
    hook(PROMPT, prompt="yes", env={"TE_PROMPT": f"7: {ledger()[0]['id']} "})
    assert reasons() == ["acknowledgement"]


def test_with_no_python_each_prompt_has_an_outcome_and_the_first_a_notice(hook):
    env = {"TE_PYTHON": ""}
    assert hook("Stop", env=env) == "" and ledger() == []
    first, second = (hook(PROMPT, prompt='"prompt":"/tokeneconomizer"', env=env) for _ in "12")
    assert json.loads(first)["systemMessage"].startswith("TokenEconomizer is off") and not second
    assert json.loads(hook(PROMPT, prompt="/tokeneconomizer", env=env))["decision"] == "block"
    assert hook(PROMPT, prompt="/tokeneconomizer", env=env | {"TE_TOLD": "7: told "}) == ""
    editor = env | {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}  # which would not show a block
    assert hook(PROMPT, prompt="/tokeneconomizer usage", env=editor) == ""
    assert reasons() == ["no_python"] * 2 + ["slash_command"] * 3 and len(faults()) <= 1


def test_a_python_that_is_too_old_is_one_fault(hook):
    for event in (PROMPT, "Stop"):
        hook(event, prompt="hi", env={"TE_PYTHON": require(machine.OLD_PYTHON)})
    assert (reasons(), faults()) == (["fault"], ["environment_broken"])


def test_what_te_install_writes_on_windows_runs_in_either_shell(
    hook, shell, te, sealed, monkeypatch
):
    root = sealed / "Zoë’s and Al's $HOME"
    root.symlink_to(ROOT)
    python = machine.program(sealed / "it's a" / "python", f'exec "{sys.executable}" "$@"')
    monkeypatch.setattr(paths, "plugin_root", lambda: str(root))
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setattr(hook_shell, "MAY_BE_POWERSHELL", True)
    te("install")
    assert registration.installed_programs() == [str(python), f"{root}/hooks/launch.sh"]
    hook(PROMPT, registration.installed_hooks(), {"TE_PYTHON": ""}, prompt="yes")
    hook(PROMPT, prompt="yes")  # the plugin's own steps aside
    assert reasons() == ["acknowledgement"]
    assert "today" in shell(registration.te_command("statusline"), {})
    te("uninstall")
    assert not Path(os.environ["CLAUDE_CONFIG_DIR"], "settings.json").exists()


@pytest.mark.parametrize("chosen", ["", "~", "~/a b", "relative/é"])
def test_the_launcher_and_python_agree_on_an_unusual_home(monkeypatch, chosen):
    monkeypatch.setenv("TE_HOME", chosen)
    monkeypatch.setenv("LOCALAPPDATA", "/mnt/c/Users")  # WSL can pass it on
    script = 'hooks=$0; . "$hooks/locate.sh"; printf %s "$TE_HOME"'
    found = subprocess.check_output(["sh", "-c", script, ROOT / "hooks"], text=True)
    assert found == paths.home()

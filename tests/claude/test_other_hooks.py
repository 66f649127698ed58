"""The scan for other hooks, in the places that tests/e2e/test_redaction.py does not set up."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import redactors
from tests.support.history import passing_tests
from tests.support.hooks import bash, call_hook, ledger
from tests.support.redactors import document, hooks, plugin, write
from tests.support.tools import claude_bin
from tokeneconomizer.claude import command_line, other_hooks

SETTINGS = {"hooks": hooks("x")}


def found(project=None):
    return other_hooks.on_output_of("Bash", str(project or Path.cwd()))


@pytest.fixture
def host_with(monkeypatch):
    """Starts a process with these arguments, and names it as the host."""
    started = []

    def start(*arguments):
        command = [sys.executable, "-c", "print(flush=True); input()", *arguments]
        started.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        started[-1].stdout.readline()
        monkeypatch.setenv("CLAUDE_PID", str(started[-1].pid))

    yield start
    for process in started:
        process.communicate(b"\n")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("tree/.claude/settings.json", SETTINGS),
        ("work/.claude/settings.local.json", SETTINGS),
        ("tree/.claude/commands/git/push.md", document("push")),
        ("tree/.claude/skills/a/SKILL.md", "\ufeff" + document("a").replace("\n", "\r\n")),
        ("home/.claude/remote-settings.json", SETTINGS),
    ],
)
def test_from_a_worktrees_subfolder(sealed, path, content):
    project = redactors.repository(sealed / "work")
    assert found(project) == []
    write(sealed / path, content)
    assert found(project) == [str(sealed / path)]


def test_what_te_install_writes_is_no_other_hook(te, sealed, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", claude_bin())
    te("install")
    assert list(sealed.rglob("results.js"))
    assert (found(), other_hooks.has_other_mod(str(Path.cwd()))) == ([], False)


def test_a_skill_that_only_speaks_of_hooks_is_none(sealed):
    skill = "---\ndescription: Writes a PostToolUse hook.\n---\nhooks:\n  PostToolUse: []\n"
    write(sealed / "home/.claude/skills/a/SKILL.md", skill)
    assert found() == []


@pytest.mark.parametrize("has_proc", [True, False])
def test_the_hosts_options(sealed, host_with, monkeypatch, has_proc):
    if not has_proc:
        monkeypatch.setattr(command_line, "_from_proc", lambda _: None)
    plugin(sealed / "my plugins" / "inner")
    agent = write(sealed / "added/.claude/agents/a.md", document("a"))
    redactor = {"PostToolUse": [{"hooks": [{"type": "command", "command": "redact"}]}]}
    host_with(
        *("--agents", json.dumps({"a": {"hooks": redactor}})),
        *("--plugin-dir", str(sealed / "my plugins"), "--add-dir", str(sealed / "added")),
    )
    assert found() == ["--agents", "the plugin inner", str(agent)]


def test_what_cannot_be_looked_into_counts(sealed, monkeypatch):
    write(sealed / "home/.claude/settings.json", {"enabledPlugins": {"a@gone": True, "b@x": False}})
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-py")
    monkeypatch.setenv("CLAUDE_PID", "99999999")
    sdk, line, missing = found()
    assert ("program" in sdk, "command line" in line, missing) == (True, True, "the plugin a")


def test_a_command_line_that_cannot_be_read_is_not_called_a_hook(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "99999999")
    reply = call_hook("PostToolUse", **bash("pytest -v", passing_tests(50)))
    assert list(reply) == ["systemMessage"]
    assert "command line cannot be read" in reply["systemMessage"]
    assert "another hook" not in reply["systemMessage"]
    assert [record["reason"] for record in ledger("tool_output")] == ["unread_command_line"]


def test_a_host_that_does_not_name_its_process_is_the_nearest_that_is_no_shell(monkeypatch):
    monkeypatch.setenv("AI_AGENT", "claude-code/2.1.121/harness")
    show = "from tokeneconomizer.claude import command_line as c; print(c.values('--settings'))"
    host = "import os, sys; os.system(sys.argv[1])"
    hook = f'sh -c "{sys.executable} -c \\"{show}\\"; :"; :'
    shown = subprocess.check_output(
        [sys.executable, "-c", host, hook, "--settings=a"], env=os.environ
    )
    assert shown == b"['a']\n"

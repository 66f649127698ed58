"""Both ways to install on Windows, with PowerShell alone. The first uses the package index."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.governed import whole
from tests.support.hooks import faults, ledger
from tests.support.host import Host
from tests.support.other_platforms import set_up_note, wait_for
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT
from tokeneconomizer.claude import hook_shell

ARGS = ("--allowedTools", "PowerShell")
INDEX_ACCESS = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}


@pytest.fixture
def host(sealed, monkeypatch):
    host = Host(sealed / "Zoë's & 日本")
    host.config.mkdir(parents=True)
    host.work.mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(host.config))
    monkeypatch.setenv("TE_HOME", str(host.home / "te"))
    monkeypatch.delenv("TE_PYTHON")
    return host


@pytest.fixture
def source(host):
    ignored = shutil.ignore_patterns(".git", ".venv", "tests", "__pycache__", ".*_cache")
    source = shutil.copytree(ROOT, host.home / "source", ignore=ignored)
    run(host.program, "plugin", "marketplace", "add", source)
    run(host.program, "plugin", "install", "tokeneconomizer@tokeneconomizer")
    return source


def run(*command, stdin=b""):
    hidden = subprocess.CREATE_NO_WINDOW  # under Wine, PowerShell does nothing without a console
    done = subprocess.run(command, input=stdin, capture_output=True, creationflags=hidden)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.decode()


def work(host, **options):
    steps = [tool("PowerShell", command="'hello'"), say("done")]
    done = host.run("Work.", steps, plugin=None, args=ARGS, **options)
    assert done.result["result"] == "done" and "Workflow" not in whole(done.requests[0])
    rows = "".join(path.read_text("utf-8") for path in host.config.glob("projects/*/*.jsonl"))
    assert "hook_non_blocking_error" not in rows
    return done


def slash_command(host):
    done = host.run("/tokeneconomizer usage", plugin=None)
    assert done.requests == []
    return done.result["result"]


def status_line(host):
    line = json.loads((host.config / "settings.json").read_bytes())["statusLine"]["command"]
    return run(*hook_shell.arguments(line), stdin=b"{}")


def reasons():
    return sorted(record["reason"] for record in ledger("prompt"))


def test_a_marketplace_install_sets_itself_up_behind_a_short_session(host, source):
    work(host, env=INDEX_ACCESS)
    wait_for(set_up_note().exists)
    work(host)
    assert "Cache read" in slash_command(host)
    assert (reasons(), faults()) == (["mode_soft", "no_python", "slash_command"], [])
    assert "startup" in [record["source"] for record in ledger("session")]

    def te(*words):
        return run(
            *hook_shell.arguments(hook_shell.powershell_words(f"{source}/bin/te.cmd", *words))
        )

    assert "Profile balanced" in te("doctor")
    te("statusline", "--install")
    assert "today" in status_line(host)


def test_with_no_python_tools_are_deferred_and_the_command_names_winget(host, source):
    folders = [f for f in os.get_exec_path() if not shutil.which("python", path=f)]
    env = {"PATH": os.pathsep.join(folders)}
    work(host, env=env)
    assert "winget install" in host.run("/tokeneconomizer", plugin=None, env=env).result["result"]
    assert (reasons(), faults()) == (["no_python"], [])


def test_te_install_runs_once_alone_and_beside_the_plugin(host, te, request):
    te("install")
    te("statusline", "--install")
    work(host)
    assert "Cache read" in slash_command(host) and "today" in status_line(host)
    assert "A trial prompt went through" in run(sys.executable, "-m", "tokeneconomizer", "doctor")
    request.getfixturevalue("source")
    te("install")
    work(host)
    assert (reasons(), faults()) == (["mode_soft", "mode_soft", "slash_command"], [])
    assert len(ledger("session")) == 3 and not set_up_note().exists()
    te("uninstall")
    assert (
        not {"hooks", "statusLine"}
        & json.loads((host.config / "settings.json").read_bytes()).keys()
    )

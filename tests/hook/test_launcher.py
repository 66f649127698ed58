"""hooks/*.sh and bin/te with no TE_PYTHON. The package index is never used."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.hooks import faults, launch_hook, ledger
from tests.support.tools import ROOT
from tokeneconomizer import __version__
from tokeneconomizer.base import paths


@pytest.fixture(autouse=True)
def plugin_data(sealed, monkeypatch):
    monkeypatch.delenv("TE_PYTHON")
    monkeypatch.setenv("CLAUDE_PLUGIN_DATA", str(sealed / "data"))
    return sealed / "data"


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


def built(folder):
    """An environment as set-up leaves it, around the tests' own interpreter."""
    environment = folder / "environment"
    python = program(environment / "venv" / "bin" / "python", f'exec "{sys.executable}" "$@"')
    script = 'hooks=$0; . "$hooks/locate.sh"; environment=$1; : >"$(stamp)"'
    run("sh", "-c", script, ROOT / "hooks", environment).check_returncode()
    Path(paths.state_dir()).mkdir(parents=True, exist_ok=True)
    for note in (environment / "python", Path(paths.state_dir(), "python")):
        note.write_text(f"{python}\n")


def first_on_path(monkeypatch, name, script):
    folder = program(Path("programs", name).resolve(), script).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_a_session_says_that_set_up_runs_and_the_next_why_it_failed(plugin_data, monkeypatch):
    venv = plugin_data / "environment" / "venv"
    program(venv / "bin" / "python", "case $* in *pip*) exit 1 ;; esac")
    (venv / "made").touch()
    first_on_path(monkeypatch, "uv", "exit 1")

    def session(failures):
        notice = launch_hook("SessionStart", source="startup")["systemMessage"]
        give_up = time.monotonic() + 60
        while faults().count("environment_setup_failed") < failures:
            assert time.monotonic() < give_up
            time.sleep(0.05)
        return notice

    assert "is setting itself up" in session(1)
    assert "Last time: Could not install the dependencies" in session(2)


def test_the_plugin_borrows_the_clones_environment_until_it_has_its_own():
    built(Path(paths.state_dir()))
    launch_hook("UserPromptSubmit", prompt="yes")
    assert [record["reason"] for record in ledger()] == ["acknowledgement"]


def test_te_uses_the_plugins_environment_and_no_other_plugins_folder(sealed, plugin_data):
    built(sealed / "ours")
    done = run(ROOT / "bin" / "te", "--version")
    assert (done.stdout.split()[-1], done.stderr) == (__version__, "")
    assert not plugin_data.exists()


def test_after_an_update_te_renews_that_environment_once(sealed, monkeypatch):
    built(sealed / "ours")
    [stamp] = (sealed / "ours").glob("environment/venv/has *")
    stamp.rename(stamp.with_name("made"))
    first_on_path(monkeypatch, "uv", "exit 0")
    first, second = (run(ROOT / "bin" / "te", "--version") for _ in range(2))
    assert ("Setting up" in first.stderr, second.stderr) == (True, "")
    assert first.stdout.split()[-1] == __version__
    assert not Path(paths.state_dir(), "environment").exists()


def test_set_up_ends_where_it_cannot_write(plugin_data, monkeypatch):
    for folder in (plugin_data / "environment", Path(paths.state_dir())):
        folder.mkdir(parents=True)
    first_on_path(monkeypatch, "mkdir", '[ "$1" = -p ]')  # permissions would not stop root
    done = run("sh", ROOT / "hooks" / "setup.sh")
    assert (done.returncode, done.stdout.startswith("Cannot write")) == (1, True)


@pytest.mark.parametrize("chosen", ["", "~", "~/a b", "relative/é"])
def test_the_launcher_and_python_agree_on_an_unusual_home(monkeypatch, chosen):
    monkeypatch.setenv("TE_HOME", chosen)
    monkeypatch.setenv("LOCALAPPDATA", "/mnt/c/Users")  # WSL can pass it on
    script = 'hooks=$0; . "$hooks/locate.sh"; printf %s "$TE_HOME"'
    assert run("sh", "-c", script, ROOT / "hooks").stdout == paths.home()

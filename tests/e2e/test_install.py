"""Both ways to install, from outside the checkout. Only these tests use the package index."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.hooks import faults, ledger
from tests.support.other_platforms import wait_for
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import tool
from tests.support.tools import ROOT, claude_bin

# How this machine reaches its package index; read before the environment is sealed.
INDEX_ACCESS = {
    name: value
    for name, value in os.environ.items()
    if re.match(r"PIP_|UV_|SSL_CERT|REQUESTS_CA|(https?|no)_proxy$", name, re.IGNORECASE)
}


@pytest.fixture
def host(host, monkeypatch):
    """A home with a space and non-ASCII letters, and no interpreter chosen."""
    host.home = host.home.rename(host.home.with_name("Zoë's home"))
    host.config = host.home / ".claude"
    monkeypatch.setenv("HOME", str(host.home))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(host.config))
    monkeypatch.setenv("TE_HOME", str(host.home / "te"))
    monkeypatch.delenv("TE_PYTHON")
    write_pytest_suite(host.work, 40)
    return host


@pytest.fixture
def source(host):
    """The project's files, without what a checkout gathers."""
    ignored = shutil.ignore_patterns(".git", ".venv", "tests", "__pycache__", ".*_cache")
    return shutil.copytree(ROOT, host.home / "source", ignore=ignored)


def run(*command):
    done = subprocess.run(command, env=os.environ | INDEX_ACCESS, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install_plugin(source):
    run(claude_bin(), "plugin", "marketplace", "add", source)
    run(claude_bin(), "plugin", "install", "tokeneconomizer@tokeneconomizer")


def is_compressed(host, env=None):
    done = host.run("test", [tool("Bash", command="pytest -v")], plugin=None, env=env)
    assert "40 passed" in done.tool_results[0]["content"]
    return "PASSED" not in done.tool_results[0]["content"]


def test_the_manifests_are_valid_and_equal(source):
    manifest = (ROOT / "plugin.json").read_text()
    assert manifest == (ROOT / ".claude-plugin" / "plugin.json").read_text()
    assert run(claude_bin(), "plugin", "validate", source).endswith("Validation passed\n")


def test_a_marketplace_install_builds_its_environment_behind_the_prompt(host, source):
    install_plugin(source)
    old = host.home / "old"
    old.mkdir()
    (old / "python3").write_text("#!/bin/sh\nexit 1\n")  # what the version check gets from 3.8
    (old / "python3").chmod(0o755)
    path = {"PATH": f"{old}{os.pathsep}{os.environ['PATH']}"}

    offline = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "PIP_CONFIG_FILE": os.devnull}
    assert not is_compressed(host, path | offline)
    wait_for(lambda: "environment_setup_failed" in faults())
    assert [record["reason"] for record in ledger("prompt")] == ["no_python"]

    host.run("hello", plugin=None, env=path | INDEX_ACCESS)
    wait_for((host.home / "te" / "state" / "python").exists)
    assert is_compressed(host)
    assert (len(ledger("deferral")), faults()) == (1, ["environment_setup_failed"])
    assert "Cache read" in host.run("/tokeneconomizer usage", plugin=None).result["result"]
    [te] = host.config.glob("plugins/cache/**/bin/te")
    assert "Cache read" in run(te, "usage")

    run(claude_bin(), "plugin", "uninstall", "tokeneconomizer@tokeneconomizer")
    assert not is_compressed(host)
    assert len(ledger("prompt")) == 4


def test_a_wheel_installs_alone_and_beside_the_plugin_no_hook_runs_twice(host, source):
    venv = host.home / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin" / "python", "install", source)
    te = venv / "bin" / "te"
    run(te, "install")
    assert is_compressed(host)
    assert len(ledger("deferral")) == 1
    assert "Cache read" in host.run("/tokeneconomizer usage", plugin=None).result["result"]
    assert "268 tests" in run(te, "demo")

    install_plugin(source)
    kinds = ("prompt", "tool_output", "session", "deferral")
    before = [len(ledger(kind)) for kind in kinds]
    assert is_compressed(host, {"TE_PYTHON": sys.executable})
    assert [len(ledger(kind)) for kind in kinds] == [count + 1 for count in before]

    run(te, "uninstall")
    assert not (host.config / "skills").exists()
    assert "hooks" not in json.loads((host.config / "settings.json").read_text())
    assert is_compressed(host, {"TE_PYTHON": sys.executable})
    assert faults() == []

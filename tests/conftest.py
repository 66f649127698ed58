"""Every test runs in a sealed environment, with its own home, state and Claude Code profile."""

import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from tests import unportable
from tests.support.host import Host
from tokeneconomizer.cli.main import te as te_group
from tokeneconomizer.lab import processes

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

if sys.platform == "win32":
    pytest_ignore_collect = unportable.ignore_file
    pytest_collection_modifyitems = unportable.deselect
else:
    collect_ignore = ["windows"]


@pytest.fixture(autouse=True)
def sealed(tmp_path_factory, monkeypatch):
    """Returns the folder that holds `home`, `te` (TE_HOME) and `work` (the current folder)."""
    top = tmp_path_factory.mktemp("sealed")
    for name in ("home/.claude", "work"):
        (top / name).mkdir(parents=True)
    environment = {
        **processes.bare_env(top / "home"),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "TZ": "UTC",
        "CLAUDE_CONFIG_DIR": str(top / "home" / ".claude"),
        "TE_HOME": str(top / "te"),
        "TE_PYTHON": sys.executable,
        # Nothing listens there, so no test reaches an Ollama that it did not start.
        "OLLAMA_HOST": "127.0.0.1:1",
    }
    for name in list(os.environ):
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(top / "work")
    return top


@pytest.fixture
def te():
    """Runs `te ARGS` in this process, and checks its exit status."""

    def run(*args, stdin=None, status=0):
        arguments = [str(arg) for arg in args]
        result = CliRunner().invoke(te_group, arguments, input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def host(sealed):
    return Host(sealed)


@pytest.fixture
def host_version(sealed, monkeypatch):
    """Makes CLAUDE_BIN a program that only tells its version."""

    def choose(version):
        if sys.platform == "win32":
            (program := sealed / "claude.cmd").write_text(f"@echo {version} (Claude Code)\n")
        else:
            (program := sealed / "claude").write_text(
                f"#!/bin/sh\necho '{version} (Claude Code)'\n"
            )
        program.chmod(0o755)
        monkeypatch.setenv("CLAUDE_BIN", str(program))

    return choose

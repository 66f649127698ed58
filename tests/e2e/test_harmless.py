"""With nothing to do, switched off or broken, the plugin leaves Claude Code as it was."""

import json
import re

import pytest

from tests.support.hooks import faults, ledger, write_settings
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def wire(run):
    """The requests, without what differs between any two sessions."""
    return [UUID.sub("", json.dumps(request | {"metadata": None})) for request in run.requests]


def test_the_requests_are_the_same_with_no_plugin_disabled_and_idle(host, sealed):
    (host.work / "a.txt").write_text("one\n")
    steps = [
        tool("Bash", command="echo hello"),
        tool("Read", file_path=str(host.work / "a.txt")),
        tool("Bash", command="ls missing"),
        say("done"),
    ]
    absent = wire(host.run("look around", steps, plugin=None))
    assert len(absent) == 4
    assert wire(host.run("look around", steps, env={"TE_DISABLE": "1"})) == absent
    assert not (sealed / "te").exists()
    # An idle plugin only defers tools, and offers recall where it may fold.
    write_settings('[context]\ndefer_tools = false\nprofile = "lossless"')
    assert wire(host.run("look around", steps)) == absent
    assert (len(ledger("prompt")), len(ledger("tool_output")), faults()) == (1, 3, [])


def garbling_python(host):
    python = host.home / "python"
    python.write_text(f'#!/bin/sh\nhead -c 40 | exec "{host.env()["TE_PYTHON"]}" "$@"\n')
    python.chmod(0o755)
    return {"TE_PYTHON": str(python)}


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        (garbling_python, "malformed_input"),
        (lambda _: write_settings("mode = = 1") and {}, "settings_invalid"),
        (lambda _: {"TE_PYTHON": "/no/such/python"}, "environment_missing"),
    ],
)
def test_claude_code_works_through_a_named_fault(host, damage, name):
    write_pytest_suite(host.work, 30)
    steps = [tool("Bash", command="pytest -v"), say("all pass")]
    run = host.run("run the tests", steps, env=damage(host))
    assert (run.process.returncode, run.result["result"]) == (0, "all pass")
    assert run.tool_results[0]["content"].count("PASSED") == 30
    assert not re.search("tokeneconomizer|hook error", json.dumps(run.requests), re.IGNORECASE)
    assert set(faults()) == {name}
    assert len(ledger("prompt")) == 1

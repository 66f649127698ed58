"""Failing commands through the mod, with the trap and where it cannot run."""

import re
from pathlib import Path

from tests.support.hooks import faults, ledger
from tests.support.projects import write_pytest_suite
from tests.support.redactors import failing_run, write
from tests.support.scripted_claude import tool

LINE = "sed -i s/discount/rebate/ test_orders.py && python -m pytest -v"


def assert_short_with_its_error(sent):
    assert sent.startswith("Exit code 1\n")
    assert "the total is off" in sent and "1 failed, 899 passed" in sent
    assert len(sent) < 3_000
    assert faults() == []


def original(sent):
    return Path(re.search(r"/\S*tool-results/te-\w+\.txt", sent)[0]).read_text()


def test_the_trap_gives_the_mod_what_lies_between_the_ends(host, sealed, outputs):
    write_pytest_suite(host.work, 900, last_fails=True)
    steps = [tool("Bash", command=LINE), outputs(failing_run("middle", 900, 450), status=1)]
    compound, middle = (block["content"] for block in host.run("test", steps).tool_results)
    assert_short_with_its_error(compound)
    assert original(compound).count("PASSED") == 899
    assert "[middle-b] FAILED" in middle
    assert list((sealed / "te").rglob("output.*")) == []


def test_in_the_sandbox_the_true_end_arrives(host):
    write_pytest_suite(host.work, 900, last_fails=True)
    sandbox = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
    write(host.config / "settings.json", {"sandbox": sandbox})
    steps = [tool("Bash", command=command) for command in ("touch $TE_HOME/x", LINE)]
    denied, sent = (block["content"] for block in host.run("test", steps).tool_results)
    assert "read-only file system" in denied.lower()
    assert_short_with_its_error(sent)
    assert "characters truncated" in sent  # the host's own word on what no one has read
    assert [record["intercepted"] for record in ledger("tool_output")] == [False, True]

"""The user's deny rules on real old hosts, which ignore a settings file over one unknown entry."""

import json

import pytest

from tests.support.history import Session
from tests.support.hooks import ledger
from tests.support.host import Host
from tests.support.scripted_claude import tool
from tests.support.tools import claude_bin


@pytest.fixture
def old_host(sealed):
    """With a deny rule, and a history in which a plugin's server and a skill went unused."""

    def make(version):
        host = Host(sealed, version)
        (host.config / "settings.json").write_text('{"permissions": {"deny": ["Bash(touch:*)"]}}')
        for _ in range(20):
            session = Session(host.config).offer({"mcp__plugin_kit_db__query": 700}, {"ship": 300})
            delta = {"addedNames": ["plugin:kit:db"], "addedBlocks": ["Use the database."]}
            session.attach(type="mcp_instructions_delta", **delta).prompt().reply().save()
        return host

    return make


def denies(host):
    run = host.run("go", [tool("Bash", command="touch x")], plugin=None)
    assert len(run.tool_results) == 1
    made = (host.work / "x").exists()
    (host.work / "x").unlink(missing_ok=True)
    return not made


@pytest.mark.parametrize("version", ["2.1.100", "2.1.120"])
def test_a_deny_rule_still_denies_after_install_and_trim(old_host, te, version):
    host = old_host(version)
    te("install")
    te("trim", "--apply")
    assert "mcp__plugin_kit_db" in (host.config / "settings.json").read_text()
    assert denies(host)
    assert len(ledger("prompt")) == 1


@pytest.mark.parametrize(
    ("version", "cause", "mend"),
    [("2.1.100", ["install"], "te install"), ("2.1.120", ["trim", "--apply"], "te trim --undo")],
)
def test_doctor_finds_a_voided_file_and_its_mend_works(
    old_host, te, monkeypatch, version, cause, mend
):
    host = old_host(version)
    monkeypatch.setenv("CLAUDE_BIN", claude_bin())
    te(*cause)
    monkeypatch.setenv("CLAUDE_BIN", host.program)  # a downgrade
    assert not denies(host)
    findings = json.loads(te("doctor", "--json", status=1).stdout)["findings"]
    [voided] = [finding for finding in findings if "deny rules" in finding["text"]]
    assert voided["status"] == "problem" and f"`{mend}`" in voided["action"]
    te(*mend.split()[1:])
    assert denies(host)

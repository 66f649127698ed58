"""`te install` and `te doctor` against hosts of each age, odd folders, and a disk without locks."""

import errno
import fcntl
import json
import os

import pytest

from tests.support.history import Session
from tests.support.hooks import call_hook, faults, ledger
from tokeneconomizer.claude import folders


@pytest.fixture
def file(sealed):
    return sealed / "home" / ".claude" / "settings.json"


def events(file):
    return set(json.loads(file.read_text())["hooks"])


def host_findings(te, status):
    found = json.loads(te("doctor", "--json", status=status).stdout)["findings"]
    return [f"{f['status']} {f['text']} {f['action']}" for f in found if f["check"] != "routing"]


@pytest.mark.parametrize(("version", "batch"), [("2.1.117", False), ("2.1.118", True)])
def test_only_events_that_the_host_knows_are_written(te, file, host_version, version, batch):
    host_version(version)
    assert ("left out" in " ".join(te("install").output.split())) != batch
    assert ("PostToolBatch" in events(file)) == batch and "PostToolUse" in events(file)


def test_a_host_that_is_too_old_is_refused_with_the_reason(te, file, host_version):
    host_version("2.1.99")
    assert "2.1.99 is older than 2.1.100" in te("install", status=1).stderr
    assert list(file.parent.iterdir()) == []


def test_with_no_host_it_goes_by_the_latest_session_or_else_the_oldest(te, file, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", "missing")
    assert "Assuming 2.1.100" in " ".join(te("install").output.split())
    assert "PostToolBatch" not in events(file)
    Session(file.parent).prompt(version="2.1.300").reply().save()
    te("install")
    assert "PostToolBatch" in events(file)


def test_a_host_that_tells_no_version_gets_the_safe_events_and_is_a_problem(te, file, host_version):
    host_version("oops")
    te("install")
    assert "PostToolBatch" not in events(file)
    assert any("prints no version" in finding for finding in host_findings(te, 1))


def test_after_an_upgrade_doctor_asks_for_the_install_that_adds_the_rest(te, file, host_version):
    host_version("2.1.100")
    te("install")
    assert not any("te install" in finding for finding in host_findings(te, 0))
    host_version("2.1.358")
    assert any("te install" in finding for finding in host_findings(te, 0))
    te("install")
    assert "PostToolBatch" in events(file)
    te("uninstall")
    assert not file.exists()


def test_what_the_user_wrote_is_not_promised_a_mend_by_te(te, file, host_version):
    host_version("2.1.100")
    own = {"PostToolBatch": [{"hooks": [{"type": "command", "command": "true"}]}]}
    file.write_text(json.dumps({"hooks": own, "deniedMcpServers": [{"serverName": "a:b"}]}))
    assert "deny rules" in " ".join(te("install").stderr.split())
    problems = [finding for finding in host_findings(te, 1) if finding.startswith("problem")]
    assert len(problems) == 2 and all("Remove" in problem for problem in problems)


def test_doctor_notes_a_second_older_host(te, file, host_version):
    host_version("2.1.358")
    te("install")
    Session(file.parent).prompt(version="2.1.100").reply().save()
    assert any("ran on Claude Code 2.1.100, which ignores" in f for f in host_findings(te, 0))


def test_doctor_knows_that_an_old_host_loads_no_hook_of_the_plugin(te, file, host_version):
    host_version("2.1.100")
    file.write_text('{"enabledPlugins": {"tokeneconomizer@m": true}}')
    (file.parent / "plugins").mkdir()
    installed = {"plugins": {"tokeneconomizer@m": [{"installPath": "anywhere"}]}}
    (file.parent / "plugins" / "installed_plugins.json").write_text(json.dumps(installed))
    assert any("loads none of its hooks" in finding for finding in host_findings(te, 1))


@pytest.mark.parametrize("name", ["Acme, Inc/claude", " spaced ", "~/literal"])
def test_the_config_folder_is_taken_literally(te, sealed, monkeypatch, name):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", name)
    te("install")
    assert list(sealed.rglob("settings.json")) == [sealed / "work" / name / "settings.json"]
    te("uninstall")
    assert list(sealed.rglob("settings.json")) == []


def test_uninstall_finds_what_was_written_before_the_comma(te, sealed, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sealed / "Acme"))
    te("install")
    (sealed / "Acme, Inc").mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(sealed / "Acme, Inc"))
    te("uninstall")
    assert list((sealed / "Acme").iterdir()) == []


def test_reports_still_read_a_list_after_an_install(te, sealed, monkeypatch):
    listed = [str(sealed / "a"), str(sealed / "b")]
    for folder in listed:
        os.mkdir(folder)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", ",".join(listed))
    te("install")
    assert folders.config_dirs()[-2:] == listed


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOSYS])
def test_without_locks_nothing_waits_or_fails_and_doctor_says_why(te, monkeypatch, code):
    tries = []

    def flock(*arguments):
        tries.append(arguments)
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    call_hook("UserPromptSubmit", prompt="yes")
    assert len(tries) <= 2 and len(ledger("prompt")) == 1 and not faults()
    te("install")
    assert any("has no locks" in finding for finding in host_findings(te, 0))

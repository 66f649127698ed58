import errno
import json
import os
import re
import subprocess
import tempfile

import pytest

from tests.support.hooks import SESSION, launch_hook, write_settings
from tests.support.tools import claude_bin
from tokeneconomizer.doctor import checks
from tokeneconomizer.ledger import append
from tokeneconomizer.local import health

FROM_A_SESSION = ("Not seen yet", "The latest session had no Python")  # see test_latest_session.py


@pytest.fixture
def doctor(te, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", claude_bin())

    def findings(status=0):
        found = json.loads(te("doctor", "--json", status=status).output)["findings"]
        unusual = [f for f in found if f["status"] != "ok" and f["check"] != "routing"]
        unusual = [f for f in unusual if not f["text"].startswith(FROM_A_SESSION)]
        return [f"{f['status']} {f['check']}: {f['text']} {f['action']}".strip() for f in unusual]

    return findings


@pytest.fixture
def host_settings(te, sealed):
    te("install")
    return sealed / "home" / ".claude" / "settings.json"


def test_before_and_after_the_install(te, doctor):
    assert doctor(status=1) == ["problem hooks: Not installed. Run `te install`."]
    te("install")
    assert doctor() == []
    shown = te("doctor").output
    assert shown.endswith("\nNo problems found.\n")
    assert not re.search(r"(?i)routing|judge|ollama|local model| 0 ", shown)


SKIPPED = {"kind": "prompt", "outcome": "DIRECT SKIP"}


@pytest.mark.parametrize(
    ("written", "record", "is_checked"),
    [
        ("", SKIPPED | {"reason": "mode_soft"}, False),
        ("", {"kind": "guard", "overhead": {"optimizer_tokens": 9}}, False),
        ('[routing]\nmode = "off"', None, False),
        ('[routing]\nmode = "hard"', None, True),
        ('[routing]\nmodels = ["small"]', None, True),
        ("[loops]\njudge = true", None, True),
        ("", SKIPPED | {"reason": "no_server"}, True),
        ("", {"kind": "guard", "overhead": {"spiral_judge_tokens": None}}, True),
    ],
)
def test_routing_is_checked_only_for_those_who_use_it(monkeypatch, written, record, is_checked):
    probes = []
    monkeypatch.setattr(health, "check", lambda: probes.append(1) or health.RoutingHealth(True, ""))
    write_settings(written)
    if record:
        append.append([append.new_record(session=SESSION, **record)])
    assert len([*checks.CHECKS["routing"]()]) == len(probes) == is_checked


def test_an_invalid_mode_is_a_problem_for_anyone(monkeypatch):
    monkeypatch.setenv("TE_ENFORCE", "always")
    assert [finding.status for finding in checks.CHECKS["routing"]()] == ["problem"]


def test_broken_settings_are_named_once(doctor, host_settings):
    write_settings("[compression]\nenabled = 3")
    [finding] = doctor(status=1)
    assert "config.toml, line 2: compression.enabled" in finding


def test_recent_faults_come_with_advice(doctor, host_settings):
    host_settings.write_text(host_settings.read_text().replace("UserPromptSubmit installed", "x"))
    launch_hook("UserPromptSubmit", prompt="hi", env={"TE_PYTHON": "/missing"})
    assert "environment_missing, 1 time" in doctor(status=1)[-1]
    assert "TE_PYTHON" in doctor(status=1)[-1]


def test_disabled_hooks_are_named(doctor, host_settings):
    settings = json.loads(host_settings.read_text()) | {"disableAllHooks": True}
    host_settings.write_text(json.dumps(settings))
    [disabled] = doctor(status=1)
    assert "disableAllHooks" in disabled


def test_a_linked_projects_folder_is_named(doctor, host_settings, tmp_path):
    (host_settings.parent / "projects").symlink_to(tmp_path)
    [finding] = doctor()
    assert "projects is a link" in finding


def test_hooks_whose_files_are_gone(doctor, host_settings):
    host_settings.write_text(host_settings.read_text().replace("/hooks/", "/gone/"))
    assert "files that are gone" in doctor(status=1)[0]


def test_a_ledger_that_cannot_be_written(doctor, host_settings, sealed):
    (sealed / "te" / "ledger").write_text("a file in the folder's place")
    assert any("ledger_unwritable" in finding for finding in doctor(status=1))


def test_a_ledger_that_others_can_list(doctor, host_settings, sealed):
    (sealed / "te" / "ledger").mkdir()
    (sealed / "te" / "ledger").chmod(0o755)
    [finding] = doctor()
    assert "chmod 700" in finding


def test_in_the_sandbox_an_unwritable_ledger_is_no_problem(doctor, host_settings, monkeypatch):
    def refuse(**_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.setenv("SANDBOX_RUNTIME", "1")
    assert doctor() == ["note ledger: Not checked in the Bash sandbox. Run this in a terminal."]


def test_faults_from_before_the_set_up_need_no_advice(te, doctor, sealed):
    launch_hook("UserPromptSubmit", prompt="hi", env={"TE_PYTHON": "/missing"})
    te("install")
    built = sealed / "te" / "state" / "python"
    built.touch()
    assert doctor() == []
    os.utime(built, (0, 0))
    assert "environment_missing" in doctor(status=1)[0]


def test_a_status_line_that_cannot_find_te(doctor, host_settings, monkeypatch):
    settings = json.loads(host_settings.read_text()) | {"statusLine": {"command": "te statusline"}}
    host_settings.write_text(json.dumps(settings))
    monkeypatch.setenv("PATH", os.defpath)
    [finding] = doctor()
    command = finding.partition("Set statusLine.command to: ")[2]
    assert "today" in subprocess.check_output(command, shell=True, input="{}", text=True)

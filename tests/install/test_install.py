import json
import subprocess
import sys

import pytest

from tests.support.hooks import call_hook, launch_hook, ledger, payload
from tokeneconomizer.base import paths
from tokeneconomizer.install import registration

OWN_HOOK = {"hooks": [{"type": "command", "command": "notify-send done"}]}


@pytest.fixture
def path(sealed):
    return sealed / "home" / ".claude" / "settings.json"


@pytest.mark.parametrize(
    "before",
    [
        None,
        b"",
        b'{"hooks": {}}',
        b'\xef\xbb\xbf{\r\n\t"model":   "\\u00e9",\r\n\t"n": 1.50\r\n}',
        json.dumps({"hooks": {"Stop": [OWN_HOOK]}}).encode(),
    ],
)
def test_uninstall_restores_the_settings_byte_for_byte_and_keeps_the_ledger(te, path, before):
    if before is not None:
        path.write_bytes(before)
    call_hook("UserPromptSubmit", prompt="yes")
    te("install")
    installed = path.read_bytes()
    assert registration.installed_hooks() == registration.wanted_hooks()
    assert "already" in te("install").output
    assert path.read_bytes() == installed
    te("uninstall")
    assert {p.name: p.read_bytes() for p in path.parent.iterdir()} == (
        {} if before is None else {"settings.json": before}
    )
    assert len(ledger("prompt")) == 1


def test_later_edits_survive_an_uninstall(te, path):
    te("install")
    settings = json.loads(path.read_text()) | {"model": "opus"}
    settings["hooks"]["Stop"][0]["hooks"] += OWN_HOOK["hooks"]
    path.write_text(json.dumps(settings))
    te("uninstall")
    assert json.loads(path.read_text()) == {"hooks": {"Stop": [OWN_HOOK]}, "model": "opus"}


def test_even_an_empty_later_entry_survives(te, path):
    path.write_text("{}")
    te("install")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"env": {}}))
    te("uninstall")
    assert json.loads(path.read_text()) == {"env": {}}


@pytest.mark.parametrize(
    "text",
    ["{,}", "[]", '{"a": NaN}', '{"a": 1, "a": 2}', '{"hooks": []}', '{"hooks": {"Stop": 1}}'],
)
def test_invalid_settings_are_left_untouched(te, path, text):
    path.write_text(text)
    assert "It is untouched" in te("install", status=1).output
    assert [p.read_text() for p in path.parent.iterdir()] == [text]


def test_someone_elses_skill_is_not_overwritten(te, path):
    skill = path.parent / "skills" / "tokeneconomizer" / "SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("mine")
    te("install", status=1)
    te("uninstall")
    assert skill.read_text() == "mine"


def test_the_plugin_steps_aside_only_while_the_installed_hook_is_there(te, path):
    te("install")
    launch_hook("UserPromptSubmit", prompt="yes")
    assert ledger() == []
    path.write_text("{}")
    launch_hook("UserPromptSubmit", prompt="yes")
    assert len(ledger()) == 1


def test_a_launcher_that_pip_removed_blocks_no_prompt():
    command = registration.wanted_hooks()["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = json.dumps(payload("UserPromptSubmit", prompt="hi")).encode()
    gone = command.replace("launch.sh", "gone/launch.sh")
    done = subprocess.run(gone, shell=True, input=event, capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_clones_te_leaves_the_environment_to_the_launcher(te, path, sealed, monkeypatch):
    (sealed / "made").touch()  # as hooks/setup.sh marks its venv, which lacks the package
    monkeypatch.setattr(sys, "prefix", str(sealed))
    te("install")
    assert sys.executable not in path.read_text()
    skill = (path.parent / "skills" / "tokeneconomizer" / "SKILL.md").read_text()
    assert "/bin/te" in skill
    assert "-m tokeneconomizer" not in skill and "CLAUDE_PLUGIN_ROOT" not in skill


def test_the_marketplaces_copy_does_not_pin_its_version_in_the_settings(te, path, monkeypatch):
    copy = path.parent / "plugins" / "cache" / "tokeneconomizer" / "0.1.0"
    monkeypatch.setattr(paths, "plugin_root", lambda: str(copy))
    assert "needs no `te install`" in te("install", status=1).output
    assert not path.exists()


def test_uninstall_points_out_a_status_line_that_it_leaves(te, path):
    assert "statusLine" not in te("uninstall").output
    path.write_text(json.dumps({"statusLine": {"command": "'/a b/bin/te' statusline"}}))
    assert "statusLine" in te("uninstall").output

import json
import shutil
import subprocess
import sys
import threading

import pytest
from filelock import FileLock

from tests.support.hooks import call_hook, launch_hook, ledger, payload
from tests.support.tools import ROOT
from tokeneconomizer.base import paths
from tokeneconomizer.claude.install import registration, user_settings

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


@pytest.mark.parametrize(
    ("start", "padding", "cause"),
    [(b'{"name": "caf\xe9"}', 0, "not UTF-8"), (b"{}", 20_000_000, "limit of")],
)
def test_settings_that_cannot_be_read_whole_are_left_untouched(te, path, start, padding, cause):
    path.write_bytes(data := start + b" " * padding)
    assert cause in te("install", status=1).output
    assert path.read_bytes() == data


def test_half_a_surrogate_pair_survives_an_install(te, path):
    path.write_text('{"name": "\\ud83d"}')
    te("install")
    assert json.loads(path.read_text())["name"] == "\ud83d"


def test_links_to_the_users_dotfiles_stay_links(te, path, sealed):
    (sealed / "skills").mkdir()
    path.symlink_to(sealed / "settings.json")
    path.with_name("skills").symlink_to(sealed / "skills")
    te("install")
    te("uninstall")
    assert [link.is_symlink() for link in path.parent.iterdir()] == [True, True]
    assert not path.exists()


def test_an_uninstall_keeps_what_te_added_after_the_install(te, path):
    te("install")
    user_settings.add(lambda settings: settings.update(skillOverrides={"deploy": "off"}))
    te("uninstall")
    assert json.loads(path.read_text()) == {"skillOverrides": {"deploy": "off"}}


def test_a_change_waits_for_the_one_under_way(path, sealed):
    change = threading.Thread(target=user_settings.add, args=[lambda found: found.update(b=2)])
    with FileLock(sealed / "te" / "state" / "host-settings.lock"):
        change.start()
        change.join(0.3)
        path.write_text('{"a": 1}')
    change.join()
    assert json.loads(path.read_text()) == {"a": 1, "b": 2}


def test_the_installed_hooks_run_from_a_folder_with_an_awkward_name(sealed, monkeypatch):
    root = sealed / "it's $HOME"
    shutil.copytree(ROOT / "hooks", root / "hooks")
    (root / "tokeneconomizer").symlink_to(paths.PACKAGE)
    monkeypatch.setattr(paths, "plugin_root", lambda: str(root))
    command = registration.wanted_hooks()["UserPromptSubmit"][0]["hooks"][0]["command"]
    event = json.dumps(payload("UserPromptSubmit", prompt="yes")).encode()
    subprocess.run(command, shell=True, input=event, check=True)
    assert [record["reason"] for record in ledger()] == ["acknowledgement"]


def test_the_plugin_runs_where_pip_has_removed_the_installed_launcher(te, path):
    te("install")
    (path.parent / "skills" / "tokeneconomizer" / "launcher").write_text("/gone/launch.sh\n")
    launch_hook("UserPromptSubmit", prompt="yes")
    assert len(ledger()) == 1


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
    (sealed / "made").touch()  # as the set-up marks its venv, which lacks the package
    monkeypatch.setattr(sys, "executable", str(sealed / "bin" / "python"))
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

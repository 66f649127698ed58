import json
import os
import pty
import subprocess

import pytest

from tokeneconomizer.claude.install import registration, target

OWN = b'\xef\xbb\xbf{ "statusLine":{"type":"command","command":"mine.sh"},\r\n\t"model": "opus" }'


@pytest.fixture
def path(sealed):
    return sealed / "home" / ".claude" / "settings.json"


def command(path):
    return json.loads(path.read_bytes())["statusLine"]["command"]


def test_the_installed_command_runs_whatever_the_path(te, path):
    te("statusline", "--install")
    assert "already" in te("statusline", "--install").output
    shown = subprocess.check_output(
        command(path), shell=True, input=b"{}", env=os.environ | {"PATH": os.defpath}
    )
    assert shown.startswith(b"context unknown")
    assert "remove it yourself" not in te("uninstall").output
    assert not path.exists()


def test_an_installed_line_is_redrawn_for_pings_but_at_the_users_own_interval(te, path):
    te("statusline", "--install")
    line = json.loads(path.read_bytes())["statusLine"]
    assert line.pop("refreshInterval") == 60
    for was, interval in ((line, 60), (line | {"refreshInterval": 5}, 5)):
        path.write_text(json.dumps({"statusLine": was}))
        te("statusline", "--install")
        assert json.loads(path.read_bytes())["statusLine"] == line | {"refreshInterval": interval}


def test_with_no_terminal_the_users_line_stays(te, path):
    path.write_bytes(OWN)
    refusal = te("statusline", "--install", stdin="y\n", status=1).output
    assert "mine.sh" in refusal
    assert "--replace" in refusal
    te("uninstall")
    assert path.read_bytes() == OWN


@pytest.mark.parametrize(("answer", "is_kept"), [(b"\n", True), (b"y\n", False)])
def test_a_terminal_asks(path, answer, is_kept):
    path.write_bytes(OWN)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    asked = subprocess.check_output(["te", "statusline", "--install"], stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert b"Replace it?" in asked
    assert (path.read_bytes() == OWN) == is_kept


@pytest.mark.parametrize("order", [1, -1])
def test_uninstall_restores_every_byte(te, path, order):
    path.write_bytes(OWN)
    for arguments in [("install",), ("statusline", "--install", "--replace")][::order]:
        te(*arguments)
    assert command(path).endswith(" statusline")
    te("uninstall")
    assert path.read_bytes() == OWN


def test_the_replaced_line_outlasts_edits_and_a_moved_te(te, path, monkeypatch):
    path.write_bytes(OWN)
    te("statusline", "--install", "--replace")
    path.write_bytes(path.read_bytes().replace(b"opus", b"haiku"))
    monkeypatch.setattr(registration, "te_command", "/elsewhere/te {}".format)
    te("statusline", "--install")
    assert command(path) == "/elsewhere/te statusline"
    te("uninstall")
    assert json.loads(path.read_bytes()) == json.loads(OWN.replace(b"opus", b"haiku"))


def test_a_line_that_the_user_set_since_is_kept(te, path):
    te("statusline", "--install")
    path.write_bytes(OWN)
    te("uninstall")
    assert path.read_bytes() == OWN


def test_nothing_is_written_for_an_unsupported_host(te, path, monkeypatch):
    monkeypatch.setattr(target, "current", lambda: target.Target((2, 0, 0)))
    assert "claude update" in te("statusline", "--install", status=1).output
    assert not path.exists()

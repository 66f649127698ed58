import os
import subprocess
from pathlib import Path

import platformdirs
import pytest

from tests.support.tools import ROOT
from tokeneconomizer.base import files, paths, state
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable


@pytest.mark.parametrize("xdg", [None, "/data/é x"])
def test_python_the_launcher_and_platformdirs_agree_on_the_home(monkeypatch, xdg):
    monkeypatch.delenv("TE_HOME")
    if xdg:
        monkeypatch.setenv("XDG_DATA_HOME", xdg)
    script = 'hooks=$0; . "$hooks/locate.sh"; printf %s "$te_home"'
    in_shell = subprocess.check_output(["sh", "-c", script, ROOT / "hooks"], text=True)
    assert paths.home() == in_shell == platformdirs.user_data_dir("tokeneconomizer", False)


def test_an_atomic_write_keeps_links_and_modes():
    target, link = Path("target"), Path("link")
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    files.write_atomic(link, b"new")
    assert link.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o640)
    assert sorted(os.listdir()) == ["link", "target"]


def test_new_files_and_folders_are_private():
    files.write_atomic("a/b/c", b"")
    assert [os.stat(path).st_mode & 0o777 for path in ("a", "a/b", "a/b/c")] == [
        0o700,
        0o700,
        0o600,
    ]


def test_a_write_that_fails_leaves_nothing_behind():
    os.mkdir("folder")
    with pytest.raises(PermissionError if os.name == "nt" else IsADirectoryError):
        files.write_atomic("folder", b"new")
    assert os.listdir() == ["folder"]


def test_a_note_of_another_version_reads_as_empty(monkeypatch):
    state.save("note", {"a": 1})
    monkeypatch.setattr(state, "VERSION", state.VERSION + 1)
    assert state.load("note") == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_alike_however_it_was_saved(encoding):
    Path("f").write_bytes("é = 1\r\nb = 2\r\n".encode(encoding))
    assert files.read_user_text("f") == "é = 1\nb = 2\n"


def test_a_file_in_another_encoding_or_too_large_is_refused():
    Path("f").write_bytes(b"a\n\xe9")
    with pytest.raises(UserError, match="line 2: not UTF-8"):
        files.read_user_text("f")
    with pytest.raises(UserError, match="limit of 2 bytes"):
        files.read_user_text("f", limit=2)


def test_notes_stay_in_their_folder_and_expire(sealed):
    state.save("../../escape", {"a": 1})
    assert state.load("../../escape") == {"a": 1}
    [note] = [path for path in sealed.rglob("*") if path.is_file()]
    assert note.parent == sealed / "te" / "state" / "notes"
    state.sweep()
    assert note.exists()
    os.utime(note, (0, 0))
    state.sweep()
    assert state.load("../../escape") == {}
    assert [state.first_time("x"), state.first_time("x")] == [True, False]


def test_control_characters_are_spelt_out():
    assert printable("a\x1b[2J\u202e\nb") == "a\\x1b[2J\\u202e\\nb"
    assert printable("\x9b2J\x7f") == "\\x9b2J\\x7f"
    assert printable("a\r\n\tb\x07", lines=True) == "a\n\tb\\x07"


@pytest.mark.parametrize(
    "data",
    [
        b"\xc3\xa9\n",
        b"\xef\xbb\xbf\xc3\xa9\r\n",
        b"\xff\xfe\xe9\0\r\0\n\0",
        b"\xfe\xff\0\xe9\0\n",
        b"\xff\xfe\xff\xfe\xe9\0\n\0",
    ],
)
def test_a_file_reads_the_same_whatever_its_byte_order_mark(data):
    Path("file").write_bytes(data)
    assert files.read_user_text("file") == "é\n"

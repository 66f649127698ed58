"""Files that other processes hold, which Windows treats otherwise than POSIX."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.hooks import ledger
from tokeneconomizer.base import files, paths, state
from tokeneconomizer.ledger import append

WRITER = """
import sys
from tokeneconomizer.ledger import append
append.LOCK_WAIT_SECONDS = 0
print(flush=True), input()
for number in range(500):
    append.append([append.new_record("session", id=f"{sys.argv[1]}-{number}")])
"""


def test_writers_that_cannot_get_the_lock_do_not_overwrite_each_other(te):
    files.make_private_dir(paths.ledger_dir())
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with FileLock(append.lock_file()):
        writers = [subprocess.Popen([sys.executable, "-c", WRITER, n], **pipes) for n in "abcd"]
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.write(b"\n")
            writer.stdin.close()
        assert [writer.wait() for writer in writers] == [0] * 4
    assert len({record["id"] for record in ledger()}) == 2000
    te("ledger", "verify")


@pytest.mark.parametrize(
    ("change", "left"),
    [(lambda: state.save("a", {"n": 2}), {"n": 2}), (lambda: state.forget("a"), {})],
)
def test_a_note_is_changed_once_its_reader_lets_go(change, left):
    state.save("a", {"n": 1})
    [note] = Path(paths.state_dir()).glob("notes/*")
    threading.Timer(0.1, note.open("rb").close).start()
    change()
    assert state.load("a") == left


def test_a_file_that_stays_open_is_kept_whole_and_named(te):
    te("config", "set", "loops.stop", "true")
    settings = Path(paths.settings_file())
    with settings.open("rb") as reader:
        assert "config.toml" in te("config", "set", "loops.stop", "false", status=1).output
        assert b"true" in reader.read()
    assert list(settings.parent.glob("*.tmp")) == []


def test_the_home_is_in_the_local_application_data(sealed, monkeypatch):
    monkeypatch.delenv("TE_HOME")
    assert Path(paths.home()) == sealed / "home/AppData/Local/tokeneconomizer"

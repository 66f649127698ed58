"""A process that serves a whole session keeps no lock, file or child from an earlier call."""

import fcntl
import os
import subprocess
import time
from pathlib import Path

import pytest

from tests.support.transcripts import wait_until
from tokeneconomizer.base import process
from tokeneconomizer.claude import command_line, shell
from tokeneconomizer.ledger import append
from tokeneconomizer.output.web import tree


class Alarm(BaseException):
    pass


def children():
    return set(Path(f"/proc/self/task/{os.getpid()}/children").read_text().split())


def test_a_detached_child_is_reaped():
    before = children()
    process.start_detached("this")
    wait_until(lambda: children() <= before)


def test_an_interrupted_parse_leaves_no_child(monkeypatch):
    before, waitpid = children(), os.waitpid

    def ring(*_):
        monkeypatch.setattr(os, "waitpid", waitpid)
        raise Alarm

    monkeypatch.setattr(os, "waitpid", ring)
    monkeypatch.setattr(tree, "LexborHTMLParser", lambda *_, **__: time.sleep(5))
    with pytest.raises(Alarm):
        tree.parse("<p>text")
    assert children() <= before


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_interrupted_append_frees_the_ledgers_lock(monkeypatch):
    flock = fcntl.flock

    def ring(*given):
        monkeypatch.setattr(fcntl, "flock", flock)
        flock(*given)
        raise Alarm

    monkeypatch.setattr(fcntl, "flock", ring)
    with pytest.raises(Alarm):
        append.append([append.new_record("session")])
    assert append.append([append.new_record("session")]) is True


def test_a_commands_output_file_is_not_held_open():
    path = Path("tasks", "a.output").absolute()
    path.parent.mkdir()
    path.write_text("a long output")
    script = ["sh", "-c", 'exec 9>>"$0"; echo; read _', path]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        command.stdout.readline()
        before = os.listdir("/proc/self/fd")
        file = shell.OutputFile.of(command.pid, path.stat().st_ino)
        assert (file.read(), file.is_settled()) == (b"a long output", True)
        file.replace(b"short")
        assert os.listdir("/proc/self/fd") == before
    assert path.read_text() == "short"


def test_a_command_line_that_could_not_be_read_is_tried_again(monkeypatch):
    answers = [["claude", "-p"], None]
    monkeypatch.setenv("CLAUDE_PID", "1234")
    monkeypatch.setattr(command_line, "_read", {})
    monkeypatch.setattr(command_line, "_from_proc", lambda _: None)
    monkeypatch.setattr(command_line, "_from_ps", lambda _: answers.pop())
    assert [command_line.words() for _ in range(3)] == [None, ["claude", "-p"], ["claude", "-p"]]

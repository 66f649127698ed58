import os
import select
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.transcripts import wait_until
from tokeneconomizer.lab import processes


def shell(line, timeout=30, **options):
    return processes.complete(["sh", "-c", line], Path.cwd(), os.environ, timeout, **options)


@pytest.fixture
def has_ended():
    """Whether all that opened the FIFO `alive` for writing have ended."""
    os.mkfifo("alive")
    reader = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda seconds=10: bool(select.select([reader], [], [], seconds)[0])
    os.close(reader)


@pytest.mark.parametrize("streams", ["files", "pipes"])
def test_a_program_gets_its_input_and_gives_both_streams_and_its_status(streams):
    ended = shell("cat; echo no >&2; sleep 0.05; exit 3", stdin=b"yes", streams=streams)
    assert (ended.stdout, ended.stderr, ended.exit_code, ended.stopped) == (
        b"yes",
        b"no\n",
        3,
        None,
    )
    assert ended.seconds >= 0.05


def test_both_streams_can_go_to_one_file_in_order():
    shell("echo a; echo b >&2; echo c", streams=(Path("out"), Path("out")))
    assert Path("out").read_text() == "a\nb\nc\n"


@pytest.mark.parametrize("streams", ["files", "pipes"])
def test_the_deadline_ends_a_whole_group_that_ignores_the_request(has_ended, streams):
    ended = shell("trap '' TERM; exec 3>alive; sleep 20 & wait", 0.5, grace=0.05, streams=streams)
    assert (ended.stopped, ended.exit_code) == (processes.TIMEOUT, -9)
    assert has_ended()


def test_a_watcher_stops_it_and_it_may_finish_first():
    line = "trap 'echo saved; exit' TERM; sleep 20 & touch ready; wait"
    ended = shell(line, stop_for=lambda: "cap" if Path("ready").exists() else None, poll=0.01)
    assert (ended.stopped, ended.stdout) == ("cap", b"saved\n")


def test_what_it_leaves_running_lasts_as_long_as_the_stack(has_ended):
    with ExitStack() as stack:
        processes.run(stack, ["sh", "-c", "exec 3>alive; sleep 20 &"], Path.cwd(), os.environ, 30)
        assert not has_ended(0.1)
    assert has_ended()


PARENT = """
import os, sys
from tokeneconomizer.lab import cleanup, processes
with processes.signals_as_interrupts(), processes.private_folder() as top:
    print(top, flush=True)
    with cleanup.noted(cleanup.SPARED, top / "a" / "kept"):
        processes.complete(["sh", "-c", sys.argv[1]], top, os.environ, 60)
"""


def test_after_kill_9_the_group_ends_and_its_folder_keeps_only_what_is_spared(has_ended):
    line = (
        f"exec 3>{Path.cwd()}/alive; trap '' TERM; sleep 60 & mkdir a; touch a/kept a/secret; wait"
    )
    command, environment = (
        [sys.executable, "-c", PARENT, line],
        os.environ | {"TMPDIR": os.getcwd()},
    )
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as parent:
        top = Path(parent.stdout.readline().strip())
        wait_until((top / "a/secret").exists)
        parent.kill()
    assert has_ended(30)
    wait_until(lambda: os.listdir(top / "a") == ["kept"])


def test_ctrl_c_is_passed_on():
    def press():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shell("sleep 20", stop_for=press, poll=0.01)

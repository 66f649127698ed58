import multiprocessing
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from tests.support.transcripts import wait_until
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.ledger import parallel

ITEMS = list(range(60))


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})


def mapped(function):
    return parallel.in_order(function, ITEMS, lambda _: parallel.BATCH_BYTES // 2)


def test_results_of_any_size_come_in_order_from_other_processes():
    def work(item):
        time.sleep(0.05 * (item == 0))
        return item, "x" * (100_000 * (item % 7)), os.getpid()

    results = list(mapped(work))
    assert [(item, len(text)) for item, text, _ in results] == [(n, n % 7 * 10**5) for n in ITEMS]
    assert os.getpid() not in {process for _, _, process in results}


def test_workers_stay_a_bounded_way_ahead_and_end_with_the_reader(tmp_path):
    results = mapped(lambda item: (tmp_path / f"{item}.done").touch())
    next(results)
    wait_until(lambda: len(list(tmp_path.glob("*.done"))) >= 48)
    time.sleep(0.1)
    results.close()
    assert len(list(tmp_path.glob("*.done"))) == 48
    assert multiprocessing.active_children() == []


def test_work_that_nobody_waits_for_is_not_finished(tmp_path):
    results = mapped(lambda item: item == 2 and (time.sleep(5), (tmp_path / "late").touch()))
    next(results)
    results.close()
    assert not (tmp_path / "late").exists()


def test_a_killed_worker_is_named():
    parent = os.getpid()

    def work(item):
        if item == 41 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return item

    with pytest.raises(UserError, match="was killed"):
        list(mapped(work))


def test_an_error_is_the_callers():
    with pytest.raises(ZeroDivisionError):
        list(mapped(lambda item: 1 / (item - 30)))


def test_on_one_core_the_work_is_done_here(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    assert list(mapped(lambda item: (item, os.getpid()))) == [(n, os.getpid()) for n in ITEMS]


def test_a_full_disk_is_an_error_and_no_result(monkeypatch):
    monkeypatch.setattr(parallel, "TemporaryFile", partial(open, "/dev/full", "r+b"))
    with pytest.raises(OSError, match="No space left"):
        next(mapped(str))


def test_no_worker_outlives_a_killed_parent():
    code = (
        "import os, time; from tokeneconomizer.ledger.parallel import in_order\n"
        "os.sched_getaffinity = lambda _: {0, 1}\n"
        "def work(_): os.write(1, b'%d\\n' % os.getpid()); time.sleep(90)\n"
        "list(in_order(work, [1, 2], lambda _: 10**9))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        parent.kill()

    def has_ended(worker):
        try:
            return ") Z " in Path(f"/proc/{worker}/stat").read_text()
        except OSError:
            return True

    try:
        wait_until(lambda: all(map(has_ended, workers)))
    finally:
        for worker in workers:
            if not has_ended(worker):
                os.kill(worker, signal.SIGKILL)

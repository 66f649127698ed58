"""Mapping a function over many transcripts on several cores, in order."""

import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import TypeVar

from tokeneconomizer.base.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")
BATCH_BYTES = 4_000_000
_MOST_WORKERS = 4
_BATCHES_AHEAD = 24  # two steps of an import, so that the workers go on while one is written
_work: Callable[[int], None]  # in a worker: what the fork handed over, so nothing is pickled


def in_order(
    function: Callable[[Item], Result], items: list[Item], size_of: Callable[[Item], int]
) -> Generator[Result, None, None]:
    """Like `map`, but in worker processes that stay a bounded way ahead of the reader."""
    batches: dict[int, list[Item]] = {}
    size = 0
    for item in items:
        batches.setdefault(size // BATCH_BYTES, []).append(item)
        size += size_of(item)
    # Only on Linux is it safe to fork without starting a new program.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    if (workers := min(cores, _MOST_WORKERS, len(batches))) > 1:
        yield from _pooled(function, list(batches.values()), workers)
    else:
        yield from map(function, items)


def _pooled(
    function: Callable[[Item], Result], batches: list[list[Item]], workers: int
) -> Generator[Result, None, None]:
    import multiprocessing  # a report with little that is new is spared these
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    def work(number: int) -> None:
        with open(slots[number % len(slots)], "wb", closefd=False) as slot:
            slot.seek(0)
            pickle.dump([function(item) for item in batches[number]], slot)

    fork, ahead = multiprocessing.get_context("fork"), deque[Future[None]]()
    others = set(multiprocessing.active_children())
    with ExitStack() as stack, ProcessPoolExecutor(workers, fork, _begin, (work,)) as pool:
        # The pool hangs if a worker dies halfway through a long reply, so results go by files.
        slots = [stack.enter_context(TemporaryFile()).fileno() for _ in range(_BATCHES_AHEAD)]
        try:
            for number in range(len(batches)):
                later = range(number + len(ahead), min(number + len(slots), len(batches)))
                ahead.extend(pool.submit(_run, each) for each in later)
                ahead.popleft().result()
                slot = slots[number % len(slots)]
                yield from pickle.loads(os.pread(slot, os.fstat(slot).st_size, 0))
        except BrokenExecutor:
            raise UserError(
                "a process that read transcripts was killed, perhaps for lack of memory; try again"
            ) from None
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()  # or the pool would finish work that nobody waits for


def _begin(work: Callable[[int], None]) -> None:
    from multiprocessing import parent_process

    def end_with_parent() -> None:
        parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(number: int) -> None:
    _work(number)

"""Mapping a function over many transcripts on several cores, in order."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
BATCH_BYTES = 4_000_000
_MOST_WORKERS, _BATCHES_AHEAD = 4, 12
_work: Callable[[int], None]  # in a worker: what the fork handed over, so nothing is pickled


def in_order(
    function: Callable[[Item], Result], items: list[Item], size_of: Callable[[Item], int]
) -> Generator[Result, None, None]:
    """Like `map`, a bounded way ahead. What a worker fails to do is done again in this process."""
    batches: dict[int, list[Item]] = {}
    size = 0
    for item in items:
        batches.setdefault(size // BATCH_BYTES, []).append(item)
        size += size_of(item)
    # Only on Linux is it safe to fork without starting a new program.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    left, workers = deque(batches.values()), min(cores, _MOST_WORKERS, len(batches))
    if workers > 1:
        with suppress(Exception):
            yield from _pooled(function, left, workers)
    for batch in left:
        yield from map(function, batch)


def _pooled(
    function: Callable[[Item], Result], left: deque[list[Item]], workers: int
) -> Generator[Result, None, None]:
    """Takes each batch off `left` once its results are in."""
    batches, others = list(left), set(multiprocessing.active_children())

    def work(number: int) -> None:
        results = pickle.dumps([function(item) for item in batches[number]])
        if os.pwrite(slots[number % len(slots)], results, 0) < len(results):
            raise OSError("the disk is full")

    fork, ahead = multiprocessing.get_context("fork"), deque[Future[None]]()
    with ExitStack() as stack, ProcessPoolExecutor(workers, fork, _begin, (work,)) as pool:
        # The pool hangs if a worker dies halfway through a long reply, so results go by files.
        slots = [stack.enter_context(TemporaryFile()).fileno() for _ in range(_BATCHES_AHEAD)]
        try:
            for number in range(len(batches)):
                later = range(number + len(ahead), min(number + len(slots), len(batches)))
                ahead.extend(pool.submit(_run, each) for each in later)
                ahead.popleft().result()
                slot = slots[number % len(slots)]
                results = pickle.loads(os.pread(slot, os.fstat(slot).st_size, 0))
                left.popleft()
                yield from results
        finally:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()  # or the pool would finish work that nobody waits for


def _begin(work: Callable[[int], None]) -> None:
    def end_with_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _run(number: int) -> None:
    _work(number)

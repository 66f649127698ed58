"""Scanning many transcripts, on several cores where there is much to read."""

from __future__ import annotations

import marshal
import os
import sys

from tokeneconomizer.base import jsonl
from tokeneconomizer.transcript.scan import Scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator, Iterator
    from typing import BinaryIO

    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.transcript.find import Found

    # A file, and where its last scan stopped.
    Task = tuple[Found, Json | None]
    # The file, Scan.findings (None if it cannot be opened), the bytes read, and whether it ended.
    Part = tuple[Found, Json | None, int, bool]

PART_BYTES = 8_000_000
PARALLEL_BYTES = 40_000_000
_MOST_WORKERS = 4
_PIPE_BYTES = 1 << 20  # room for a worker to run ahead while the index is written


def parts(tasks: list[Task], size: int) -> Generator[Part, None, None]:
    """The tasks' findings, in order. A long file comes in several parts, which bounds memory."""
    parse = jsonl.parser(size)
    # Only on Linux is it safe to fork without starting a new program.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1
    workers = min(cores, _MOST_WORKERS, len(tasks))
    if size < PARALLEL_BYTES or workers < 2:
        yield from _scan(tasks, parse)
        return
    pipes: list[BinaryIO] = []
    children = []
    try:
        for number in range(workers):
            children.append(_start_worker(tasks[number::workers], parse, pipes))
        for number, task in enumerate(tasks):
            yield from _receive(pipes[number % workers], task, parse)
    finally:
        for pipe in pipes:
            pipe.close()  # which ends its worker, as the death of this process would
        for child in children:
            os.waitpid(child, 0)


def _scan(tasks: list[Task], parse: jsonl.Parser) -> Iterator[Part]:
    for file, place in tasks:
        finished = False
        while not finished:
            scan, start = Scan(file[0], place), place["offset"] if place else 0
            try:
                finished = scan.read(parse, PART_BYTES)
            except OSError:
                yield file, None, 0, True
                break
            findings = scan.findings()
            yield file, findings, max(scan.place["offset"] - start, 0), finished
            if not finished:
                place = parse(findings["place"])  # a copy: this part may not be kept yet


def _start_worker(tasks: list[Task], parse: jsonl.Parser, pipes: list[BinaryIO]) -> int:
    """Fork a process that scans the tasks into a new pipe, which is added to `pipes`."""
    import fcntl

    source, sink = os.pipe()
    pipes.append(open(source, "rb"))  # noqa: SIM115
    with open(sink, "wb") as out:
        try:
            fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        except OSError:
            pass  # only speed is lost
        if child := os.fork():
            return child
        try:
            for pipe in pipes:
                pipe.close()
            for part in _scan(tasks, parse):
                data = marshal.dumps(part)
                out.write(len(data).to_bytes(8) + data)
            out.flush()
        finally:
            os._exit(0)


def _receive(pipe: BinaryIO, task: Task, parse: jsonl.Parser) -> Iterator[Part]:
    finished = False
    while not finished:
        try:
            part: Part = marshal.loads(pipe.read(int.from_bytes(pipe.read(8))))
        except (EOFError, ValueError):  # the worker died, so its work is done here
            yield from _scan([task], parse)
            return
        finished = part[3]
        yield part

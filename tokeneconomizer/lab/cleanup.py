"""Ending processes and removing folders, also after `kill -9`, when we cannot do it ourselves.

A watcher is told of each one through a pipe, and acts when the pipe closes. It is this file, run
as a script, so only the standard library is imported.
"""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

GRACE_SECONDS = 3.0  # in which the host ends its own shells and writes out its transcript
GROUP, VARIABLE, FOLDER, SPARED = "group", "variable", "folder", "spared"

_pipes: list[IO[bytes]] = []


@contextmanager
def watched() -> Iterator[None]:
    """Within this, what is `noted` ends with this process, however that ends."""
    with subprocess.Popen(
        [sys.executable, "-I", "-S", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # out of reach of a signal to our own group
    ) as watcher:
        _pipes.extend(filter(None, [watcher.stdin]))
        try:
            yield
        finally:
            _pipes.pop()


@contextmanager
def noted(kind: str, value: object) -> Iterator[None]:
    """A GROUP's id, a VARIABLE as NAME=value, a FOLDER, or a path in one that is to be SPARED."""
    _tell([True, kind, str(value)])
    try:
        yield
    finally:
        _tell([False, kind, str(value)])


def end_those_with(name: str, value: str) -> None:
    """End the descendants that left their group, known by a variable that only they were given.

    The host starts each shell in a session of its own. Needs Linux's /proc.
    """
    entry = os.fsencode(f"{name}={value}")
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if entry in path.read_bytes().split(b"\0"):
                os.kill(int(path.parent.name), signal.SIGKILL)


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave folders read-only
        for parent, names, _ in os.walk(folder):
            for path in (os.path.join(parent, name) for name in names):
                if not os.path.islink(path):
                    with suppress(OSError):
                        os.chmod(path, stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)


def _tell(message: list[Any]) -> None:
    for pipe in _pipes:
        with suppress(BrokenPipeError):
            pipe.write(json.dumps(message).encode() + b"\n")


def _watch() -> None:
    left: dict[str, set[str]] = {kind: set() for kind in (GROUP, VARIABLE, FOLDER, SPARED)}
    for there, kind, value in map(json.loads, sys.stdin):
        (left[kind].add if there else left[kind].discard)(value)
    groups, deadline = _signal(list(left[GROUP]), signal.SIGTERM), time.monotonic() + GRACE_SECONDS
    while (groups := _signal(groups, 0)) and time.monotonic() < deadline:
        time.sleep(0.05)
    _signal(groups, signal.SIGKILL)
    for entry in left[VARIABLE]:
        end_those_with(*entry.split("=", 1))
    for folder in left[FOLDER]:
        _remove_all_but(Path(folder), [Path(path) for path in left[SPARED]])


def _signal(groups: Sequence[str], number: int) -> list[str]:
    """Returns the groups that are still there."""
    reached = []
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(int(group), number)
            reached.append(group)
    return reached


def _remove_all_but(path: Path, spared: Sequence[Path]) -> None:
    if path in spared:
        return
    with suppress(OSError):
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif not any(kept.is_relative_to(path) for kept in spared):
            remove(path)
        else:
            for inner in path.iterdir():
                _remove_all_but(inner, spared)


if __name__ == "__main__":
    _watch()

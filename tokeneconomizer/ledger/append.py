"""Appending records to the ledger. Every hook call does this, so it imports next to nothing."""

from __future__ import annotations

import os
import sys
import time

from tokeneconomizer.base import files, jsonlite, paths
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.ledger import schema

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


LOCK_WAIT_SECONDS = 0.25
# On Windows an append is a seek and then a write, so two writers with no lock cannot share a file.
UNLOCKED_FILE = f"unlocked-{os.getpid()}.jsonl" if sys.platform == "win32" else "unlocked.jsonl"


def new_record(kind: str, **fields: object) -> Json:
    """A record with a fresh id and the time now, unless `fields` has its own `id` or `ts`."""
    version, now = schema.kind(kind).version, round(time.time(), 3)
    return {"v": version, "kind": kind, "id": os.urandom(10).hex(), "ts": now, **fields}


def lock_file() -> str:
    return os.path.join(paths.ledger_dir(), ".lock")


def write(records: list[Json]) -> bool:
    """Append the records, and a fault for each that has a kind or a field that the schema lacks."""
    faults = [
        new_record("fault", session=record.get("session"), name="internal_error", detail=detail)
        for record in records
        if (detail := schema.undeclared(record["kind"], record))
    ]
    return append(records + faults)


def append(records: Iterable[Json]) -> bool:
    return append_lines("".join(jsonlite.dumps(record) + "\n" for record in records).encode())


def append_lines(lines: bytes) -> bool:
    """Append whole lines to this month's file, or raise OSError.

    Where the lock is stuck they go to a file of their own, in one write, and the result is False.
    """
    folder = paths.ledger_dir()
    files.make_private_dir(folder)
    release = _lock()
    name = time.strftime("%Y-%m.jsonl", time.gmtime()) if release else UNLOCKED_FILE
    try:
        _write(os.path.join(folder, name), lines)
    finally:
        if release:
            release()
    return release is not None


def _write(path: str, lines: bytes) -> None:
    flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
    descriptor = os.open(path, flags, 0o600)
    try:
        if os.fstat(descriptor).st_size:
            os.lseek(descriptor, -1, os.SEEK_END)
            if os.read(descriptor, 1) != b"\n":  # a torn line must not swallow the next record
                lines = b"\n" + lines
        while lines:
            lines = lines[os.write(descriptor, lines) :]
    finally:
        os.close(descriptor)


def _lock() -> Callable[[], None] | None:
    """Take the ledger's lock and return what releases it, or None after LOCK_WAIT_SECONDS."""
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < give_up:
        # As a file, it is also closed when an alarm interrupts a hook, which frees the lock.
        file = os.fdopen(os.open(lock_file(), os.O_RDWR | os.O_CREAT, 0o600), "rb", 0)
        try:
            _take(file.fileno())
            if os.fstat(file.fileno()).st_nlink:  # else its last holder deleted it meanwhile
                return file.close
        except (BlockingIOError, PermissionError):  # another process holds it
            time.sleep(0.002)
        except OSError:  # this file system has no locks, so O_APPEND alone keeps lines whole
            return file.close
        file.close()
    return None


def _take(descriptor: int) -> None:
    """The same lock that filelock takes, whose import costs several interpreter starts."""
    if sys.platform == "win32":
        import msvcrt

        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # whatever the cause, O_APPEND alone would not keep lines whole here
            raise BlockingIOError from None
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

"""The index: the ledger in SQLite, with each request once. Deleting it loses nothing."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable

from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import text
from tokeneconomizer.ledger import append, database, indexing, lines, reconcile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO, TypeVar

    Result = TypeVar("Result")

NO_DEADLINE = float("inf")
_STEP_BYTES = 1_000_000  # of ledger in one transaction, so that hooks get their turn
_LONGEST_WAIT_SECONDS = 20.0
_RETRY_SECONDS = 0.005


class Unusable(Fault):
    """The index cannot be opened or written."""

    def __init__(self, cause: str) -> None:
        super().__init__("index_unusable", f"the ledger's index is unusable: {cause}")


class Busy(Unusable):
    def __init__(self) -> None:
        super().__init__("another process keeps it locked")


class Index:
    """`deadline` is on the monotonic clock. An index that is not `lasting` writes no ledger."""

    def __init__(
        self, db: sqlite3.Connection, folder: str | None, deadline: float, *, lasting: bool
    ) -> None:
        self.db = db
        self.folder = folder
        self.deadline = deadline
        self.lasting = lasting
        self._seen: set[str] = set()  # the sessions of the write under way
        self._touched: set[str] = set()  # those whose unlisted usage may have changed

    def out_of_time(self) -> bool:
        return time.monotonic() >= self.deadline

    def sync(self) -> bool:
        """Take in what the ledger has gained. False if the deadline came first."""
        try:
            while self._on_disk() != self._indexed():
                if self.out_of_time():
                    return False
                if self.write(self._follow_ledger):
                    break
        except Busy:
            if self.deadline == NO_DEADLINE:
                raise
            return False
        return True

    def bytes_behind(self) -> int:
        (indexed,) = self.db.execute("SELECT total(offset) FROM ledger_files").fetchone()
        return sum(size for size, _, _ in self._on_disk().values()) - int(indexed)

    def write(self, change: Callable[[], Result]) -> Result:
        """Run `change` as the only writer, and keep all of it or nothing."""
        _retry_while_busy(lambda: self.db.execute("BEGIN IMMEDIATE"), self.deadline)
        try:
            with self.db:
                result = change()
                indexing.note_odd_sessions(self.db, self._seen | self._touched)
                reconcile.update(self.db, self._touched)
                changed = [[session] for session in self._seen | self._touched]
                self.db.executemany("DELETE FROM receipted WHERE session = ?", changed)
                return result
        finally:
            self._seen.clear()
            self._touched.clear()

    def snapshot(self) -> sqlite3.Connection:
        """For `with`: every figure inside is from one moment, while hooks go on writing."""
        return self.db.execute("BEGIN").connection

    def add(self, usage: list[Json], others: list[Json]) -> int:
        """Inside `write`: append to the ledger what it lacks of these, and say how many."""
        while not self._follow_ledger():
            pass
        changed_usage = self._add_usage(usage)
        unique = {(record["kind"], record["id"]): record for record in others}
        others = [record for record in unique.values() if not indexing.has_record(self.db, record)]
        if not self.lasting:
            for record in others:
                self._add_record(record, "", 0)
        elif changed_usage or others:
            indexed = jsonl.encode([indexing.as_record(usage) for usage in changed_usage])
            append.append_lines(indexed + jsonl.encode(others))
            self._follow_ledger(indexed)
        return len(changed_usage) + len(others)

    def fact(self, name: str) -> float | None:
        row = self.db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
        return float(row[0]) if row else None

    def set_fact(self, name: str, value: float) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (name, value))

    def clear(self) -> None:
        """Inside `write`: forget everything, so that the ledger and transcripts are read again."""
        for table in database.TABLES:
            self.db.execute(f"DELETE FROM {table}")

    def _add_usage(self, usage: list[Json]) -> list[Json]:
        changed_usage = indexing.add_usage(self.db, usage)
        self._touched.update(response["session"] for response in changed_usage)
        return changed_usage

    def _add_record(self, record: Json, file: str, offset: int) -> None:
        indexing.add_record(self.db, record, file, offset)
        sessions = self._touched if record["kind"] == "cost_state" else self._seen
        sessions.add(text(record.get("session")))

    def _on_disk(self) -> dict[str, tuple[int, int, str]]:
        found = {}
        for path in lines.files(self.folder) if self.folder else ():
            status = os.stat(path)
            found[os.path.basename(path)] = status.st_size, status.st_mtime_ns, str(status.st_ino)
        return found

    def _indexed(self) -> dict[str, tuple[int, int, str]]:
        rows = self.db.execute("SELECT name, size, changed, inode FROM ledger_files")
        return {name: (size, changed, inode) for name, size, changed, inode in rows}

    def _follow_ledger(self, indexed: bytes = b"") -> bool:
        """Index one more step of the ledger, but for the lines `indexed`. True at its end."""
        on_disk, known = self._on_disk(), self._indexed()
        if known.keys() - on_disk.keys():
            self.clear()
            return False
        for name, status in on_disk.items():
            if known.get(name) != status:
                with open(os.path.join(self.folder or "", name), "rb", jsonl.BUFFER_BYTES) as file:
                    if not self._follow_file(file, name, status, indexed):
                        return False
        return True

    def _follow_file(
        self, file: BinaryIO, name: str, status: tuple[int, int, str], indexed: bytes
    ) -> bool:
        size, changed, inode = status
        query = "SELECT offset, size, inode, seal, damaged, newer FROM ledger_files WHERE name = ?"
        row = self.db.execute(query, [name]).fetchone() or (0, None, inode, 0, 0, 0)
        offset, old_size, old_inode, seal, damaged, newer = row
        if inode != old_inode or jsonl.seal(file, offset) != seal or 0 < offset == size == old_size:
            self.clear()  # it was edited, not appended to
            return False
        file.seek(offset)
        if indexed and file.read(len(indexed)) == indexed:
            offset += len(indexed)
        file.seek(offset)
        parse, stop, usage = jsonl.parser(size - offset), offset + _STEP_BYTES, []
        for line, length in jsonl.lines(file):
            if offset >= min(size, stop):
                break
            record = parse(line)
            if record is None and not line.endswith(b"\n"):
                break  # torn, or being written: the next append ends the line either way
            record, problem, _ = lines.current(record)
            damaged += problem == lines.DAMAGED and not jsonl.is_blank(line)
            newer += problem == lines.NEWER
            if record and record["kind"] == "usage":
                usage.append(indexing.as_usage(record))
            elif record:
                self._add_record(record, name, offset)
            offset += length
        self._add_usage(usage)
        finished = offset < stop or offset >= size
        seen = (size, changed) if finished else (None, None)
        row = name, offset, *seen, inode, jsonl.seal(file, offset), damaged, newer
        self.db.execute("REPLACE INTO ledger_files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
        return finished


def use(work: Callable[[Index], Result], deadline: float = NO_DEADLINE) -> Result:
    """Run `work` on the index on disk. If that proves corrupt, run it again on a new one."""
    try:
        try:
            return _use_once(work, deadline)
        except sqlite3.DatabaseError as error:
            if not database.is_corrupt(error):
                raise
        database.delete()
        return _use_once(work, deadline)
    except sqlite3.DatabaseError as error:
        raise Unusable(str(error)) from error


def if_at_hand(work: Callable[[Index], Result], seconds: float) -> Result | None:
    """For a hook that can do without: None where there is no index yet, or it stays busy."""
    try:
        return use(work, time.monotonic() + seconds) if os.path.exists(database.path()) else None
    except Busy:
        return None


def consult(work: Callable[[Index], Result], deadline: float = NO_DEADLINE) -> Result:
    """Like `use`, but where nothing can be written, `work` gets a temporary index."""
    try:
        return use(work, deadline)
    except (OSError, Unusable):
        return _use_temporary(work, database.temporary_copy(), paths.ledger_dir(), deadline)


def temporary(work: Callable[[Index], Result], folder: str | None) -> Result:
    """Run `work` on a new index of the ledger in `folder`, or of none, that leaves no trace."""
    return _use_temporary(work, database.temporary(), folder, NO_DEADLINE)


def _use_temporary(
    work: Callable[[Index], Result], db: sqlite3.Connection, folder: str | None, deadline: float
) -> Result:
    try:
        return work(Index(db, folder, deadline, lasting=False))
    except sqlite3.OperationalError as error:
        raise Unusable(str(error)) from error
    finally:
        db.close()


def _use_once(work: Callable[[Index], Result], deadline: float) -> Result:
    db = _retry_while_busy(lambda: database.connect(_RETRY_SECONDS), deadline)
    try:
        return work(Index(db, paths.ledger_dir(), deadline, lasting=True))
    finally:
        db.close()


def _retry_while_busy(action: Callable[[], Result], deadline: float) -> Result:
    """Wait here and not inside SQLite, where neither Ctrl-C nor a hook's alarm gets through."""
    give_up = min(deadline, time.monotonic() + _LONGEST_WAIT_SECONDS)
    while True:
        try:
            return action()
        except sqlite3.OperationalError as error:
            if not database.is_busy(error):
                raise
            if time.monotonic() >= give_up:
                raise Busy from None
            time.sleep(_RETRY_SECONDS)

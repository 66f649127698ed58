"""What the cost model derived from each transcript, kept in the index until that changes.

Values are pickled. The index is private to its user, and each stamp names the code that wrote them.
"""

import os
import pickle
import sqlite3
import zlib
from collections.abc import Callable
from typing import Any, Literal, Protocol

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.find import Found
from tokeneconomizer.ledger.index import Index

# A path, its stamp, and what is kept for it, packed: its summary and trace, or its share and
# whether that has each scenario.
Derived = tuple[str, str, list[bytes | bool]]


class Deriver(Protocol):
    """Traces one transcript from the lines that an import reads anyway."""

    def take_line(self, line: bytes, length: int) -> Json | None: ...

    def finish(self) -> Derived: ...


Tracing = Callable[[Found], Deriver | None]  # None for a transcript whose trace is not wanted


def pack(value: object) -> bytes:
    return zlib.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), 1)


def unpack(data: bytes) -> Any:
    try:
        return pickle.loads(zlib.decompress(data))
    except (zlib.error, TypeError) as error:  # its checksum shows damage that SQLite does not see
        raise sqlite3.DatabaseError("a trace is damaged") from error


def stamps(ledger: Index) -> dict[str, str]:
    """By path, what each was derived from."""
    rows = ledger.db.execute("SELECT path, stamp FROM traces")
    return {os.fsdecode(path): stamp for path, stamp in rows}


def read(
    ledger: Index, path: str, stamp: str, what: Literal["summary", "trace", "share"]
) -> bytes | None:
    table = "shares" if what == "share" else "traces"
    query = f"SELECT {what} FROM {table} WHERE path = ? AND stamp = ?"
    row = ledger.db.execute(query, [os.fsencode(path), stamp]).fetchone()
    return row[0] if row else None


def keep(ledger: Index, table: Literal["traces", "shares"], derived: list[Derived]) -> None:
    if rows := [(os.fsencode(path), stamp, *packed) for path, stamp, packed in derived]:
        query = f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})"
        ledger.write(lambda: ledger.db.executemany(query, rows))

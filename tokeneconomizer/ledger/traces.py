"""What the cost model derived from each transcript, kept in the index until that changes.

Values are pickled. The index is private to its user, and each stamp names the code that wrote them.
"""

import os
import pickle
import sqlite3
import zlib
from typing import Any, Literal

from tokeneconomizer.ledger.index import Index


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


def read(ledger: Index, path: str, stamp: str, what: Literal["summary", "trace"]) -> bytes | None:
    query = f"SELECT {what} FROM traces WHERE path = ? AND stamp = ?"
    row = ledger.db.execute(query, [os.fsencode(path), stamp]).fetchone()
    return row[0] if row else None


def keep(ledger: Index, derived: list[tuple[str, str, bytes, bytes]]) -> None:
    """Each is a path, its stamp, and its summary and trace, packed."""
    rows = [(os.fsencode(path), *rest) for path, *rest in derived]
    ledger.write(lambda: ledger.db.executemany("REPLACE INTO traces VALUES (?, ?, ?, ?)", rows))


def share(ledger: Index, path: str, stamp: str) -> bytes | None:
    query = "SELECT share FROM shares WHERE path = ? AND stamp = ?"
    row = ledger.db.execute(query, [os.fsencode(path), stamp]).fetchone()
    return row[0] if row else None


def keep_shares(ledger: Index, derived: list[tuple[str, str, bytes]]) -> None:
    rows = [(os.fsencode(path), *rest) for path, *rest in derived]
    ledger.write(lambda: ledger.db.executemany("REPLACE INTO shares VALUES (?, ?, ?)", rows))

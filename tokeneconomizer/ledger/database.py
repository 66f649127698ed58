"""The SQLite file under the index. It holds nothing that cannot be read again."""

import os
import sqlite3
import time
from collections.abc import Iterable
from zlib import crc32

from tokeneconomizer.base import files, paths, state
from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.counts import NAMES, PLACEHOLDER
from tokeneconomizer.ledger import schema

# Raise it where the same tables come to be filled differently. See `path` for all other changes.
VERSION = 3

sqlite3.register_adapter(bool, int)  # or sqlite3 searches for one at each value

# Every zone's day begins on a quarter of an hour, so quarters can be summed into any of them.
QUARTER_SECONDS = 900
_GROUP = ("session", "project", "branch", "agent", "model", "source", "premium")
_SUMS = (*NAMES, "unknown", "placeholders", "n")
_KEY = ", ".join(("ts", *_GROUP, "size"))

# The usage table's columns with their types, and the columns that other kinds ask for.
USAGE = schema.KINDS["usage"].fields.copy()
del USAGE["v"], USAGE["kind"], USAGE["overhead"]
_INDEXED = dict.fromkeys(name for kind in schema.KINDS.values() for name in kind.indexed)


def quoted(columns: Iterable[str]) -> str:
    return ", ".join(f"[{name}]" for name in columns)


def size_of(steps: Iterable[int], row: str = "") -> str:
    """SQL for a size that passes the same steps as a request's input does.

    Unlisted usage passes none, since it may stand for several smaller requests.
    """
    whole = " + ".join(f"ifnull({row}{name}, 0)" for name in NAMES if name != "output")
    cases = (f"WHEN {whole} > {n:d} THEN {n + 1}" for n in sorted(steps, reverse=True))
    return f"(CASE WHEN {row}source = '{schema.UNLISTED}' THEN 0 {' '.join(cases)} ELSE 0 END)"


# A table that begins with `path` loses a transcript's rows when the transcript is gone.
TABLES = {
    # How far each ledger file is indexed.
    "ledger_files": "name TEXT PRIMARY KEY, offset, size, changed, inode, seal, damaged, newer",
    # How far each transcript is read. `size` is null until the end was reached.
    "transcripts": "path BLOB PRIMARY KEY, size, changed, torn",
    "places": "path BLOB PRIMARY KEY, place",
    "traces": "path BLOB PRIMARY KEY, stamp, summary, trace",  # see traces.py
    "shares": "path BLOB, stamp, share, with_range, PRIMARY KEY (path, with_range)",
    "usage": f"{quoted(USAGE)}, extra",
    # The sums of `usage` for each quarter of an hour, kept by triggers.
    "quarters": f"{_KEY}, {', '.join(_SUMS)}, PRIMARY KEY ({_KEY})",
    # Every other record: where it stands, and the fields that reports sum.
    "records": f"kind, id, file, offset, overhead, {quoted(_INDEXED)}, UNIQUE (id, kind)",
    "cost_states": (
        "id TEXT PRIMARY KEY, ts, session TEXT, started, opened, body, unreconciled, usd"
    ),
    # The sessions in which a hook ran, and from when.
    "active": "session TEXT PRIMARY KEY, since",
    # The sessions whose id is neither a UUID nor its first 8 digits.
    "odd_sessions": "session TEXT PRIMARY KEY",
    # See receipts.py. A session leaves `receipted` when it gains a record.
    "receipts": "session TEXT, ts, mechanism, times, likely, worse, better",
    "receipted": "session TEXT PRIMARY KEY, stamp",
    "facts": "name TEXT PRIMARY KEY, value",
}
_INDEXES = {
    "usage_by_message": "usage (message, ts)",
    "usage_by_session": "usage (session, ts)",
    "records_by_time": "records (kind, ts)",
    "records_by_session": "records (session, ts)",
    "receipts_by_session": "receipts (session)",
    "receipts_by_time": "receipts (ts)",
    "records_with_overhead": "records (ts) WHERE overhead IS NOT NULL",
    "cost_states_by_session": "cost_states (session)",
    "cost_states_by_start": "cost_states (started)",
}


def path() -> str:
    """Named for the tables and the schema, so that copies that differ in them never share one."""
    kinds = {name: vars(k) | {"migrations": [*k.migrations]} for name, k in schema.KINDS.items()}
    layout = crc32(repr((TABLES, _INDEXES, kinds, sorted(models.DEARER_SIZES))).encode())
    return os.path.join(paths.state_dir(), f"index-{VERSION}-{layout:08x}.sqlite")


def delete_abandoned() -> None:
    """Delete the indexes of other layouts that no copy of the plugin writes or holds any more."""
    for entry in os.scandir(paths.state_dir()):
        is_index = entry.name.startswith("index-") and entry.name.endswith(".sqlite")
        idle = is_index and not os.path.exists(entry.path + "-wal")
        if idle and entry.stat().st_mtime < time.time() - state.KEEP_SECONDS:
            files.remove(entry.path)


def connect(wait: float) -> sqlite3.Connection:
    files.make_private_dir(paths.state_dir())
    if not os.path.exists(path()):  # SQLite gives its side files this file's mode
        os.close(os.open(path(), os.O_CREAT | os.O_WRONLY, 0o600))
    return _prepared(sqlite3.connect(path(), timeout=wait, isolation_level=None))


def temporary() -> sqlite3.Connection:
    """An empty database that vanishes when it is closed."""
    return _prepared(sqlite3.connect("", isolation_level=None))


def temporary_copy() -> sqlite3.Connection:
    """Like `temporary`, but with what the index holds, where that can be read and is intact."""
    from contextlib import closing
    from pathlib import Path

    # Without a log beside it nobody has it open, and a plain reader would have to create one.
    mode = "mode=ro" if os.path.exists(path() + "-wal") else "immutable=1"
    copy = sqlite3.connect("", isolation_level=None)
    try:
        with closing(
            sqlite3.connect(f"{Path(path()).as_uri()}?{mode}", timeout=0, uri=True)
        ) as source:
            source.execute("BEGIN")
            source.execute("SELECT count(*) FROM facts")  # fails on a lock, where backup waits
            source.backup(copy)
        if copy.execute("PRAGMA quick_check(1)").fetchone() == ("ok",):
            return _prepared(copy)
    except sqlite3.Error:
        pass
    copy.close()
    return temporary()


def delete() -> None:
    for suffix in ("-wal", "-shm", ""):
        files.remove(path() + suffix)


def is_busy(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)


def is_corrupt(error: sqlite3.Error) -> bool:
    """The plain error is that of a missing table or column."""
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


def _code(error: sqlite3.Error) -> int:
    # Python raises an error without a code for stored text that is not UTF-8.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def _prepared(db: sqlite3.Connection) -> sqlite3.Connection:
    try:
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")
        db.execute("PRAGMA wal_autocheckpoint = 2000")
        if db.execute("PRAGMA user_version").fetchone()[0] != VERSION:
            db.execute("PRAGMA page_size = 16384")  # an import then writes far fewer pages
            db.execute("PRAGMA journal_mode = WAL")  # readers never wait for the import
            db.execute("BEGIN IMMEDIATE")
            for name, columns in TABLES.items():
                db.execute(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
            for name, columns in _INDEXES.items():
                db.execute(f"CREATE INDEX IF NOT EXISTS {name} ON {columns}")
            for statement in _summing():
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {VERSION}")
            db.execute("COMMIT")
    except BaseException:
        db.close()
        raise
    return db


def _summing() -> list[str]:
    """The triggers that keep `quarters`, and `singles`: the usage rows in the same form."""

    def terms(row: str, sign: str) -> list[str]:
        counts = [f"{row}.{name}" for name in NAMES]
        sums = [
            *(f"ifnull({count}, 0)" for count in counts),
            f"({' + '.join(counts)} IS NULL)",
            f"({row}.output_state = '{PLACEHOLDER}' AND {row}.output IS NOT NULL)",
            "1",
        ]
        group = [*(f"{row}.{name}" for name in _GROUP), size_of(models.DEARER_SIZES, f"{row}.")]
        return [*group, *(sign + term for term in sums)]

    def book(row: str, sign: str) -> str:
        quarter = f"CAST({row}.ts / {QUARTER_SECONDS} AS INTEGER) * {QUARTER_SECONDS}"
        added = ", ".join(f"{name} = {name} + excluded.{name}" for name in _SUMS)
        return (
            f"INSERT INTO quarters VALUES ({quarter}, {', '.join(terms(row, sign))})"
            f" ON CONFLICT ({_KEY}) DO UPDATE SET {added};"
        )

    add, remove = book("new", ""), book("old", "-")
    return [
        *(
            f"CREATE TRIGGER IF NOT EXISTS on_{change} AFTER {change} ON usage BEGIN {body} END"
            for change, body in (("insert", add), ("delete", remove), ("update", remove + add))
        ),
        f"CREATE VIEW IF NOT EXISTS singles (number, {_KEY}, {', '.join(_SUMS)})"
        f" AS SELECT rowid, ts, {', '.join(terms('usage', ''))} FROM usage",
    ]

"""Putting records into the index's tables, each once."""

from __future__ import annotations

from operator import itemgetter

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.values import text
from tokeneconomizer.ledger import lines
from tokeneconomizer.transcript import counts, identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from tokeneconomizer.base.jsonlite import Json

USAGE_COLUMNS = (
    *("id", "ts", "session", "project", "branch", "agent", "model", "source"),
    *counts.NAMES,
    *("message", "request", "ref", "copied", "reused"),
)
# Kinds that show no working hook: they come from transcripts, or say that a hook failed.
_NO_SIGN_OF_ACTIVITY = (*lines.FROM_TRANSCRIPTS, "fault")
_OWNER = ("session", "project", "branch", "agent", "copied")
_LONGEST_RESPONSE_SECONDS = 3600
_NAMES_PER_QUERY = 500

_values = itemgetter(*USAGE_COLUMNS)
_COLUMNS, _BLANKS = ", ".join(USAGE_COLUMNS), ", ".join("?" * len(USAGE_COLUMNS))
_SELECT = f"SELECT rowid, {_COLUMNS} FROM usage WHERE message = ?"


def as_usage(record: Json) -> Json:
    """A sound usage record from the ledger, with every column, and `extra` for other fields."""
    usage: Json = {name: counts.count(record.get(name)) for name in counts.NAMES}
    for name in ("id", "session", "project", "agent", *lines.USAGE_TEXTS):
        usage[name] = text(record.get(name))
    usage["ts"] = record["ts"]
    usage["message"] = usage["message"] or usage["id"]
    usage["source"] = usage["source"] or "response"
    usage["copied"], usage["reused"] = bool(record.get("copied")), bool(record.get("reused"))
    if others := record.keys() - usage.keys() - {"v", "kind"}:
        usage["extra"] = jsonlite.dumps({name: record[name] for name in sorted(others)})
    return usage


def add_usage(db: Connection, sightings: list[Json]) -> list[Json]:
    """Count each response once. Returns those that are new or have changed, as they now stand."""
    known = _known_messages(db, [seen["message"] for seen in sightings])
    first: list[Json] = []
    again: list[Json] = []
    for seen in sightings:
        (again if seen["message"] in known else first).append(seen)
        known.add(seen["message"])
    insert_usage(db, first)
    if not again:
        return first
    news = {usage["id"]: usage for usage in first}
    for seen in again:
        if changed := _add_again(db, seen):
            news[changed["id"]] = changed
    return list(news.values())


def insert_usage(db: Connection, rows: list[Json]) -> None:
    values = ((*_values(usage), usage.get("extra")) for usage in rows)
    db.executemany(f"INSERT INTO usage ({_COLUMNS}, extra) VALUES ({_BLANKS}, ?)", values)


def _known_messages(db: Connection, messages: list[str]) -> set[str]:
    known: set[str] = set()
    for start in range(0, len(messages), _NAMES_PER_QUERY):
        some = messages[start : start + _NAMES_PER_QUERY]
        query = f"SELECT DISTINCT message FROM usage WHERE message IN ({','.join('?' * len(some))})"
        known.update(message for (message,) in db.execute(query, some))
    return known


def _add_again(db: Connection, seen: Json) -> Json | None:
    rows = db.execute(f"{_SELECT} LIMIT 2", [seen["message"]]).fetchall()
    reused = len(rows) > 1 or seen["reused"]
    if reused:
        rows = db.execute(
            f"{_SELECT} AND ts BETWEEN ?2 - ?3 AND ?2 + ?3"
            " AND (id = ?4 OR ts = ?2 OR request = ?5 OR ref = ?6) ORDER BY id = ?4 DESC",
            [
                *(seen["message"], seen["ts"], _LONGEST_RESPONSE_SECONDS, seen["id"]),
                *(seen["request"] or None, seen["ref"] or None),
            ],
        ).fetchall()
    for rowid, *values in rows:
        kept = dict(zip(USAGE_COLUMNS, values, strict=True))
        if identity.same_response(kept, seen, id_is_reused=reused):
            if not _improve(kept, seen):
                return None
            update = f"UPDATE usage SET ({_COLUMNS}) = ({_BLANKS}) WHERE rowid = ?"
            db.execute(update, [*_values(kept), rowid])
            return kept | {"copied": bool(kept["copied"]), "reused": bool(kept["reused"])}
    insert_usage(db, [seen])
    return seen


def _improve(kept: Json, seen: Json) -> bool:
    """Take the larger counts. An original takes the response over from a fork or an aside."""
    rose = counts.keep_largest(kept, seen)
    if (seen["copied"], bool(seen["agent"])) < (kept["copied"], bool(kept["agent"])):
        kept.update({name: seen[name] for name in _OWNER})
        return True
    return rose


def add_record(db: Connection, record: Json, file: str, offset: int) -> None:
    """Index a sound record of any kind but usage."""
    kind, name, time = text(record["kind"]), text(record["id"]), record["ts"]
    session, overhead = text(record.get("session")), record.get("overhead")
    db.execute(
        "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(kind, name, time, session, text(record.get("project")), text(record.get("agent"))),
            *(file, offset, text(record.get("outcome")), text(record.get("reason"))),
            *(counts.count(record.get(field)) for field in ("host_bytes", "sent_bytes")),
            *(bool(record.get(field)) for field in ("eligible", "intercepted", "readback")),
            jsonlite.dumps(overhead) if overhead else None,
        ),
    )
    if kind == "cost_state":
        values = name, time, session, record["started"], jsonlite.dumps(record)
        db.execute("INSERT OR IGNORE INTO cost_states VALUES (?, ?, ?, ?, ?, 0)", values)
    elif kind not in _NO_SIGN_OF_ACTIVITY and record.get("reason") != "fault":
        db.execute(
            "INSERT INTO active VALUES (?1, ?2)"
            " ON CONFLICT (session) DO UPDATE SET since = ?2 WHERE ?2 < since",
            (session, time),
        )


def note_odd_sessions(db: Connection, sessions: set[str]) -> None:
    odd = [[session] for session in sessions if not is_real_session(session)]
    db.executemany("INSERT OR IGNORE INTO odd_sessions VALUES (?)", odd)


def is_real_session(session: str) -> bool:
    """A UUID, or its first 8 hex digits."""
    lengths = [len(part) for part in session.split("-")]
    return lengths in ([8], [8, 4, 4, 4, 12]) and not session.strip("0123456789abcdefABCDEF-")


def has_record(db: Connection, record: Json) -> bool:
    query = "SELECT 1 FROM records WHERE id = ? AND kind = ?"
    return bool(db.execute(query, (text(record["id"]), text(record["kind"]))).fetchone())

"""Putting records into the index's tables, each once."""

from collections.abc import Callable, Iterable
from operator import itemgetter
from sqlite3 import Connection

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import text
from tokeneconomizer.claude.transcript import counts, identity
from tokeneconomizer.ledger import schema
from tokeneconomizer.ledger.database import USAGE, quoted

# How a value of each type goes into a column, where not as it is.
_STORED: dict[str, Callable[[object], object]] = {
    "counts": lambda value: jsonlite.dumps(value or {}),
    "count": counts.count,
    "flag": bool,
}
_STORED |= dict.fromkeys(("name", "text", "text_or_null"), text)
_OWNER = ("session", "project", "branch", "agent", "copied")
_LONGEST_RESPONSE_SECONDS = 3600

_values = itemgetter(*USAGE)
_COLUMNS, _BLANKS = f"{quoted(USAGE)}, extra", ", ".join("?" * (len(USAGE) + 1))
_ASKED_AT_ONCE = 500  # an old SQLite takes up to 999 values
_LACKS_COST = "json_extract(body, '$.cost_usd') IS NULL"
_SELECT = f"SELECT rowid, {_COLUMNS} FROM usage WHERE message = ?"


def _stored(record: Json, types: dict[str, str]) -> Json:
    return {n: _STORED.get(form, lambda v: v)(record.get(n)) for n, form in types.items()}


def as_usage(record: Json) -> Json:
    """A sound usage record from the ledger, with every column, and `extra` for other fields."""
    usage = _stored(record, USAGE)
    usage["message"] = usage["message"] or usage["id"]
    usage["source"] = usage["source"] or "response"
    if others := record.keys() - usage.keys() - {"v", "kind"}:
        usage["extra"] = jsonlite.dumps({name: record[name] for name in sorted(others)})
    return usage


def as_record(usage: Json) -> Json:
    """The reverse of `as_usage`."""
    record = {"v": schema.KINDS["usage"].version, "kind": "usage", **usage}
    if extra := record.pop("extra", None):
        record |= jsonlite.loads(extra)
    return record


def add_usage(db: Connection, sightings: list[Json]) -> list[Json]:
    """Count each response once. Returns those that are new or have changed, as they now stand."""
    first: dict[str, Json] = {}  # by message id
    again: list[Json] = []
    known = _known(db, [seen["message"] for seen in sightings])
    for seen in sightings:
        message = seen["message"]
        if message in first or message in known:
            again.append(seen)
        else:
            first[message] = seen
    insert_usage(db, first.values())
    newest = {usage["id"]: usage for usage in first.values()}
    for seen in again:
        if changed := _add_again(db, seen):
            newest[changed["id"]] = changed
    return list(newest.values())


def _known(db: Connection, messages: list[str]) -> set[str]:
    known: set[str] = set()
    for start in range(0, len(messages), _ASKED_AT_ONCE):
        some = messages[start : start + _ASKED_AT_ONCE]
        query = f"SELECT message FROM usage WHERE message IN ({', '.join('?' * len(some))})"
        known.update(message for (message,) in db.execute(query, some))
    return known


def insert_usage(db: Connection, rows: Iterable[Json]) -> None:
    values = ((*_values(usage), usage.get("extra", "")) for usage in rows)
    # A failure undoes the whole transaction, so OR FAIL spares a journal for each row's trigger.
    db.executemany(f"INSERT OR FAIL INTO usage ({_COLUMNS}) VALUES ({_BLANKS})", values)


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
    for rowid, *values, extra in rows:
        kept = _stored(dict(zip(USAGE, values, strict=True)), USAGE) | {"extra": extra}
        if identity.same_response(kept, seen, id_is_reused=reused):
            state = kept["output_state"]
            has_changed = _improve(kept, seen)
            if has_changed or state != kept["output_state"]:
                update = f"UPDATE usage SET ({_COLUMNS}) = ({_BLANKS}) WHERE rowid = ?"
                db.execute(update, [*_values(kept), kept["extra"], rowid])
            return kept if has_changed else None
    insert_usage(db, [seen])
    return seen


def _improve(kept: Json, seen: Json) -> bool:
    """Take the larger counts. An original takes the response over from a fork or an aside."""
    rose = _improve_counts(kept, seen)
    if len(seen["premium"]) > len(kept["premium"]):
        kept["premium"], rose = seen["premium"], True
    if seen.get("extra"):  # fields of a later release are kept, whichever line holds them
        had = jsonlite.loads(kept["extra"] or "{}")
        if len(both := jsonlite.loads(seen["extra"]) | had) > len(had):
            kept["extra"], rose = jsonlite.dumps(both), True
    if (seen["copied"], bool(seen["agent"])) < (kept["copied"], bool(kept["agent"])):
        kept.update({name: seen[name] for name in _OWNER})
        return True
    return rose


def _improve_counts(kept: Json, seen: Json) -> bool:
    """Says whether a figure changed. Older records have no `output_state`."""
    had, state, output = kept["output_state"], seen["output_state"], kept["output"]
    if bool(had) != bool(state) and kept["id"] == seen["id"] and identity.lack_input(kept, seen):
        # A record with no state may hold the count of another response with the same message id.
        kept["output"] = output if had else seen["output"]
        rose = bool(kept["output"] != output)
    else:
        rose = counts.keep_largest(kept, seen)
    if state == counts.FINAL or (not had and seen["output"] == kept["output"]):
        kept["output_state"] = state
    return rose or (had == counts.PLACEHOLDER) != (kept["output_state"] == counts.PLACEHOLDER)


def add_record(db: Connection, record: Json, file: str, offset: int) -> None:
    """Index a sound record of any kind but usage."""
    kind, name, time = text(record["kind"]), text(record["id"]), record["ts"]
    declared, overhead = schema.kind(kind), record.get("overhead")
    row = _stored(record, {field: declared.fields[field] for field in declared.indexed})
    row.update(kind=kind, id=name, file=file, offset=offset)
    row["overhead"], session = jsonlite.dumps(overhead) if overhead else None, row["session"]
    blanks = ", ".join("?" * len(row))
    db.execute(f"INSERT OR IGNORE INTO records ({quoted(row)}) VALUES ({blanks})", [*row.values()])
    if kind == "cost_state":
        values = name, time, session, record["started"], record["opened"], jsonlite.dumps(record)
        db.execute(
            "INSERT INTO cost_states VALUES (?, ?, ?, ?, ?, ?, 0, NULL)"
            f" ON CONFLICT (id) DO UPDATE SET body = excluded.body WHERE {_LACKS_COST}",
            values,
        )
    elif not declared.from_transcripts and "fault" not in (kind, record.get("reason")):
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
    """A cost state that was stored without the host's estimate is stored again with it."""
    if record["kind"] == "cost_state" and record.get("cost_usd") is not None:
        query = f"SELECT 1 FROM cost_states WHERE id = ? AND NOT {_LACKS_COST}"
        return bool(db.execute(query, [text(record["id"])]).fetchone())
    query = "SELECT 1 FROM records WHERE id = ? AND kind = ?"
    return bool(db.execute(query, (text(record["id"]), text(record["kind"]))).fetchone())

"""Usage that no transcript row lists: summaries, `/btw` and the host's own side requests.

When a session is left, the host writes its running totals as a cost state. They run on across
resumes and into forks, which all keep one start time. What a cost state adds to the one before it,
less the requests listed between the two, is unlisted. It is worked out here and never stored in
the ledger, so a transcript that is read later corrects it. Where in doubt, less is counted.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import text
from tokeneconomizer.ledger import indexing
from tokeneconomizer.ledger.lines import COST_STATE_COUNTS
from tokeneconomizer.ledger.schema import PING

UNLISTED = "unlisted"
_BILLED = ("input", "cache_read", "cache_write", "output")


def update(db: Connection, sessions: Iterable[str]) -> None:
    """Work out the unlisted usage again, for these sessions and all that share their totals."""
    query = "SELECT started FROM cost_states WHERE session = ?"
    starts = {started for session in sessions for (started,) in db.execute(query, [session])}
    for started in starts:
        rows = db.execute("SELECT body FROM cost_states WHERE started = ?", [started])
        states = sorted((jsonlite.loads(body) for (body,) in rows), key=_order)
        family = f"{UNLISTED}:{float(started)}"
        db.execute("DELETE FROM usage WHERE message = ?", [family])
        latest: dict[str, Json] = {}
        for state in states:
            session = state["session"] = text(state.get("session"))
            if session in latest:
                latest[session]["next_run"] = state["opened"] or latest[session]["ts"]
            latest[session] = state
        for number, state in enumerate(states):
            before = _predecessor(state, states[:number])
            state["last_mark"] = state["marks"][-1:] or (before["last_mark"] if before else [])
            # A fork's first totals hold its parent's, which cannot be told apart without them.
            orphan = before is None and 0 < started <= state["copied_until"]
            mark = "UPDATE cost_states SET unreconciled = ? WHERE id = ?"
            db.execute(mark, (orphan, text(state["id"])))
            if not orphan:
                indexing.insert_usage(db, _unlisted(db, state, before, family))


def _total(state: Json, name: str) -> int:
    return sum(int(used[name]) for used in state["models"].values())


def _order(state: Json) -> tuple[float, int, int, str]:
    return state["ts"], sum(_total(state, name) for name in _BILLED), state["duration"], state["id"]


def _predecessor(state: Json, earlier: list[Json]) -> Json | None:
    """The cost state from which this one counted on: the session's own last, or its parent's."""
    lower = [e for e in earlier if all(_total(e, n) <= _total(state, n) for n in _BILLED)]
    for other in reversed(lower):
        if other["models"] == state["models"] and other["last_mark"] == state["marks"][-1:]:
            return other  # a copy of it
    if own := [other for other in earlier if other["session"] == state["session"]]:
        return own[-1]
    marks = set(state["marks"])
    parents = [other for other in lower if marks.intersection(other["last_mark"])]
    if not parents:
        return None
    # A fork from an earlier message still starts from its parent's latest totals.
    parent = parents[-1]
    later = [o for o in lower if o["session"] == parent["session"] and o["ts"] < state["began"]]
    return max([parent, *later], key=_order)


def _unlisted(db: Connection, state: Json, before: Json | None, family: str) -> list[Json]:
    left: dict[str, dict[str, int]] = {}

    def add(model: str, values: Iterable[int], sign: int) -> None:
        # The totals name a model with its context size, as in "opus[1m]"; responses do not.
        used = left.setdefault(text(model).partition("[")[0], dict.fromkeys(COST_STATE_COUNTS, 0))
        for name, value in zip(COST_STATE_COUNTS, values, strict=True):
            used[name] += sign * int(value)

    for source, sign in ((state, 1), (before, -1)):
        for model, used in source["models"].items() if source else ():
            add(model, (used[name] for name in COST_STATE_COUNTS), sign)
    for model, *values in _listed(db, state, before):
        add(model, values, -1)

    # Where two processes share a session, rows can precede the cost state that holds them.
    owed = before.get("owed", {}) if before and before["session"] == state["session"] else {}
    state["owed"] = {}
    for name in COST_STATE_COUNTS:
        # A gateway may answer under another model's name, so only the sum over models is trusted.
        balance = sum(used[name] for used in left.values()) - owed.get(name, 0)
        room, state["owed"][name] = max(balance, 0), max(-balance, 0)
        for used in sorted(left.values(), key=lambda used: -used[name]):
            used[name] = min(max(used[name], 0), room)
            room -= used[name]

    after = before["ts"] if before else 0
    shared = {
        "ts": state["compacted_at"] if state["compacted_at"] > after else state["ts"],
        "source": UNLISTED,
        "message": family,
        **{name: state.get(name) for name in ("session", "project", "branch")},
    }
    rows = []
    for model, used in left.items():
        used["cache_write_1h"] = min(used["cache_write_1h"], used["cache_write"])
        used["cache_write_5m"] = used.pop("cache_write") - used["cache_write_1h"]
        if any(used.values()):
            name = f"{state['id']}:{model}"
            rows.append(indexing.as_usage({"id": name, "model": model, **shared, **used}))
    return rows


def _listed(db: Connection, state: Json, before: Json | None) -> list[tuple[str, int]]:
    """The model and COST_STATE_COUNTS of each request between the two cost states."""
    session = state["session"]
    if before and before["session"] == session:
        after, agents_from = before["ts"], before["next_run"]
    else:
        started = state["started"] - 0.001 if state["started"] <= state["ts"] else 0
        after = agents_from = max(before["ts"] if before else started, state["copied_until"])
    # A background subagent or a ping can outlast the main transcript, but not the process.
    agents_until = state.get("next_run") or _next_response(db, session, state["ts"])
    select = (
        "SELECT rowid, model, ifnull(input, 0), ifnull(cache_read, 0),"
        " ifnull(cache_write_5m, 0) + ifnull(cache_write_1h, 0), ifnull(output, 0),"
        f" ifnull(cache_write_1h, 0) FROM usage WHERE source != '{UNLISTED}' AND "
    )
    rows = db.execute(
        select + "session = ?1 AND ts > ?2 AND ts <= max(?3, ?5)"
        f" AND CASE WHEN agent = '' AND source != '{PING}' THEN ts <= ?3 ELSE ts >= ?4 END",
        (session, after, state["ts"], agents_from, agents_until),
    ).fetchall()
    # A fork that was read first may hold this session's responses under its own name.
    for mark in state["marks"]:
        rows += db.execute(
            select + "message BETWEEN ?1 AND ?1 || '#9' AND ts > ?2 AND ts <= ?3"
            " AND (message = ?1 OR source = 'advisor') AND NOT reused",
            (text(mark), after, state["ts"]),
        )
    return [row[1:] for row in set(rows)]


def _next_response(db: Connection, session: str, after: float) -> float:
    query = "SELECT min(ts) FROM usage WHERE session = ? AND ts > ? AND agent = ''"
    query += " AND source NOT IN (?, ?)"
    (time,) = db.execute(query, (session, after, UNLISTED, PING)).fetchone()
    return float("inf") if time is None else float(time)

"""Usage that no transcript row lists: summaries, `/btw` and the host's own side requests.

When a session is left, the host writes its running totals as a cost state. They run on across
resumes and into forks, which all keep one start time. What a cost state adds to the one before it,
less the requests listed between the two, is unlisted. It is worked out here and never stored in
the ledger, so a transcript that is read later corrects it. Where in doubt, less is counted.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import text
from tokeneconomizer.claude.transcript.counts import PLACEHOLDER
from tokeneconomizer.ledger import indexing
from tokeneconomizer.ledger.lines import COST_STATE_COUNTS
from tokeneconomizer.ledger.schema import PING, UNLISTED

_SUMMARY_OUTPUT = 6_000  # tokens, in a usual one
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
            mark = "UPDATE cost_states SET unreconciled = ?, usd = ? WHERE id = ?"
            db.execute(mark, (orphan, None if orphan else _usd(state, before), text(state["id"])))
            if not orphan:
                indexing.insert_usage(db, _unlisted(db, state, before, family))


def _usd(state: Json, before: Json | None) -> float | None:
    """What the host's own estimate rose by in this run."""
    now, earlier = state.get("cost_usd"), before.get("cost_usd") if before else 0
    return None if now is None or earlier is None else float(max(now - earlier, 0))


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
    premiums: dict[str, str] = {}  # of each model's last request
    uncounted: dict[str, Counter[str]] = {}  # by model and agent, the placeholder counts
    for _, model, agent, premium, is_placeholder, *values in _listed(db, state, before):
        add(model, values, -1)
        premiums[model] = premium
        if is_placeholder:
            uncounted.setdefault(model, Counter())[agent] += 1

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
    has_summary = state["compacted_at"] > after
    shared = {
        "ts": state["compacted_at"] if has_summary else state["ts"],
        "source": UNLISTED,
        "message": family,
        **{name: state.get(name) for name in ("session", "project", "branch")},
    }
    rows = []
    for model, used in left.items():
        used["cache_write_1h"] = min(used["cache_write_1h"], used["cache_write"])
        used["cache_write_5m"] = used.pop("cache_write") - used["cache_write_1h"]
        own = shared | {"model": model, "premium": premiums.get(model)}
        spare = used["output"] - _SUMMARY_OUTPUT * has_summary
        for agent, output in _agents_output(spare, uncounted.get(model, Counter())):
            used["output"] -= output
            fields = {"id": f"{state['id']}:{model}:{agent}", "agent": agent, "output": output}
            rows.append(indexing.as_usage(own | dict.fromkeys(used, 0) | fields))
        if any(used.values()):
            rows.append(indexing.as_usage({"id": f"{state['id']}:{model}", **own, **used}))
    return rows


def _agents_output(output: int, placeholders: Counter[str]) -> Iterator[tuple[str, int]]:
    """The totals make up for placeholder counts, so each subagent has a part by its number."""
    for agent, count in sorted(placeholders.items()):
        if agent and (own := output * count // placeholders.total()) > 0:
            yield agent, own


def _listed(db: Connection, state: Json, before: Json | None) -> list[tuple[Any, ...]]:
    """The requests between the two cost states, in order. Each row ends in COST_STATE_COUNTS."""
    session = state["session"]
    if before and before["session"] == session:
        after, agents_from = before["ts"], before["next_run"]
    else:
        started = state["started"] - 0.001 if state["started"] <= state["ts"] else 0
        after = agents_from = max(before["ts"] if before else started, state["copied_until"])
    # A background subagent or a ping can outlast the main transcript, but not the process.
    agents_until = state.get("next_run") or _next_response(db, session, state["ts"])
    select = (
        f"SELECT rowid, model, agent, premium, output_state IS '{PLACEHOLDER}',"
        " ifnull(input, 0), ifnull(cache_read, 0),"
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
    return sorted(set(rows))


def _next_response(db: Connection, session: str, after: float) -> float:
    query = "SELECT min(ts) FROM usage WHERE session = ? AND ts > ? AND agent = ''"
    query += " AND source NOT IN (?, ?)"
    (time,) = db.execute(query, (session, after, UNLISTED, PING)).fetchone()
    return float("inf") if time is None else float(time)

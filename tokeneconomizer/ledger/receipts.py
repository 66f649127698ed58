"""Each session's receipt, by quarter of an hour. It is kept until the session gains a record."""

from collections.abc import Iterable

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.ledger import database
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.sums import Selection

# The start of a quarter, a mechanism, how often it acted, and the tokens avoided in each scenario.
Row = tuple[int, str, int, float, float, float]
_EVENT = (
    *("kind", "ts", "agent", "tool", "outcome", "reason", "mechanism", "action"),
    *("cause", "at", "method"),
    *("host_bytes", "sent_bytes", "intercepted", "readback", "by", "tokens", "tools", "overhead"),
)


def due(ledger: Index, selection: Selection, stamp: str) -> list[str]:
    """The period's sessions with the plugin active, and no receipt worked out under this stamp."""
    unpriced = "SELECT session FROM active LEFT JOIN receipted USING (session) WHERE stamp IS NOT ?"
    recorded = f"SELECT 1 FROM records WHERE session = due.session AND {selection.in_time}"
    query = f"SELECT session FROM ({unpriced}) AS due WHERE {selection.of_sessions}"
    rows = ledger.db.execute(f"{query} AND EXISTS ({recorded})", [stamp])
    return [session for (session,) in rows]


def events(ledger: Index, session: str) -> list[Json]:
    """What the hooks recorded of the session, in order."""
    return _select(ledger, "session = ?", session)


def changes(ledger: Index, session: str, agent: str) -> list[Json]:
    """The guards and deferrals of one agent's conversation, in order."""
    own = "session = ? AND ifnull(agent, '') = ? AND +kind IN ('guard', 'deferral')"
    return _select(ledger, own, session, agent)


def _select(ledger: Index, where: str, *values: str) -> list[Json]:
    query = f"SELECT {database.quoted(_EVENT)} FROM records WHERE {where} ORDER BY ts, rowid"
    found = [dict(zip(_EVENT, row, strict=True)) for row in ledger.db.execute(query, values)]
    for event in found:
        for name in ("tools", "overhead"):
            event[name] = jsonlite.loads(event[name]) if event[name] else {}
    return found


def is_recall(event: Json) -> bool:
    """By the model. What a person recalls is never sent."""
    return bool(event["kind"] == "recall" and event["by"] == "model")


def keep(ledger: Index, session: str, stamp: str, rows: Iterable[Row]) -> None:
    """Inside `write`."""
    ledger.db.execute("DELETE FROM receipts WHERE session = ?", [session])
    insert = "INSERT INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)"
    ledger.db.executemany(insert, ((session, *row) for row in rows))
    ledger.db.execute("REPLACE INTO receipted VALUES (?, ?)", (session, stamp))


def sums(
    ledger: Index, selection: Selection, session: str | None = None
) -> dict[str, tuple[int, float, float, float]]:
    """By mechanism: the count, and the tokens avoided in each scenario."""
    source = f"receipts WHERE {selection.where} AND (?1 IS NULL OR session = ?1)"
    columns = "mechanism, sum(times), total(likely), total(worse), total(better)"
    rows = ledger.db.execute(f"SELECT {columns} FROM {source} GROUP BY mechanism", [session])
    return {row[0]: row[1:] for row in rows}

"""Each session's receipt, by quarter of an hour. It is kept until the session gains a record."""

from collections.abc import Iterable
from zlib import crc32

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.counts import NAMES
from tokeneconomizer.ledger import database
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.sums import Selection

# The start of a quarter, a mechanism, how often it acted, and the tokens avoided in each scenario.
Row = tuple[int, str, int, float, float, float]
# In a mechanism's place, a row can say what the quarter's figures rest on. A window's is WINDOW,
# its source and its point, with spaces between.
WINDOW, ASSUMED_REREADING, FAILED_SUMMARY = "window", "assumed_rereading", "failed_summary"
_EVENT = (
    *("kind", "ts", "agent", "tool", "outcome", "reason", "mechanism", "action"),
    *("session", "project", "model", "cause", "at", "method", "before", "unsent"),
    *("since", "share", "used", "requests", "parent"),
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


def of_windows(ledger: Index) -> list[Json]:
    """Every session's records that tell where the host compacts, in order."""
    return _select(ledger, "kind IN ('window', 'compaction')")


def windows_stamp(ledger: Index) -> str:
    """Changes when the host has reported a window that it had not before."""
    query = "SELECT DISTINCT model, ifnull(tokens, 0) FROM records WHERE kind = 'window'"
    return f"{crc32(ascii(sorted(ledger.db.execute(query))).encode()):08x}"


def largest_requests(ledger: Index) -> list[tuple[str, str, str, float, int]]:
    """For each session's main agent and model: the session, project, model, time and context."""
    context = " + ".join(f"ifnull({name}, 0)" for name in NAMES if name != "output")
    query = f"SELECT session, project, model, ts, max({context}) FROM usage"
    query += " WHERE agent = '' AND source = 'response' GROUP BY session, model"
    return ledger.db.execute(query).fetchall()


def _select(ledger: Index, where: str, *values: str) -> list[Json]:
    query = f"SELECT {database.quoted(_EVENT)} FROM records WHERE {where} ORDER BY ts, rowid"
    found = [dict(zip(_EVENT, row, strict=True)) for row in ledger.db.execute(query, values)]
    for event in found:
        for name in ("tools", "overhead", "used"):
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


def sums(ledger: Index, selection: Selection) -> dict[str, tuple[int, float, float, float]]:
    """By mechanism: the count, and the tokens avoided in each scenario."""
    source = f"receipts WHERE {selection.where}"
    columns = "mechanism, sum(times), total(likely), total(worse), total(better)"
    rows = ledger.db.execute(f"SELECT {columns} FROM {source} GROUP BY mechanism")
    return {row[0]: row[1:] for row in rows}


def resting_on(ledger: Index, selection: Selection) -> dict[str, int]:
    """How many sessions have each row that says what their figures rest on."""
    where = f"{selection.where} AND (mechanism LIKE '{WINDOW} %' OR mechanism IN (?, ?))"
    query = f"SELECT mechanism, count(DISTINCT session) FROM receipts WHERE {where} GROUP BY 1"
    return dict(ledger.db.execute(query, [ASSUMED_REREADING, FAILED_SUMMARY]))

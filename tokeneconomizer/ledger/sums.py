"""The sums that reports, the status line and the budget take from the index."""

from __future__ import annotations

import time
from collections.abc import Collection

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.outcomes import CONTINUATION, DIRECT_SKIP
from tokeneconomizer.base.values import moment
from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.claude.transcript.counts import NAMES, PLACEHOLDER
from tokeneconomizer.ledger.database import QUARTER_SECONDS, size_of
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.tokens import OVERHEAD, Tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Key = tuple[Any, ...]


REAL_SESSION = "session NOT IN (SELECT session FROM odd_sessions)"
# What can be grouped by, besides a table's columns.
GROUPS = {
    "quarter": f"CAST(ts / {QUARTER_SECONDS} AS INTEGER) * {QUARTER_SECONDS}",
    "in_subagent": "(agent != '')",
}
# What a request's price depends on, in the order in which models.weight takes it.
TARIFF = ("model", "premium", "size")
_TOKENS = (
    "sum(input), sum(cache_read), sum(cache_write_5m), sum(cache_write_1h), sum(output),"
    " sum(n * (source != 'unlisted')), sum(unknown), sum(placeholders)"
)

# The prompts that went to Claude, in the sessions that have no usage and no transcript.
_UNSEEN = f"""
SELECT * FROM records WHERE +kind = 'prompt' AND outcome IN ('{CONTINUATION}', '{DIRECT_SKIP}')
AND session IN (SELECT session FROM active
WHERE NOT EXISTS (SELECT 1 FROM usage WHERE session = active.session)
AND NOT EXISTS (SELECT 1 FROM transcripts WHERE instr(path, CAST(active.session AS BLOB))))"""
_UNMARKED = "substr(?, number + 1, 1) = x'00'"  # given a byte for each request, by its number
_IN_FLIGHT_SECONDS = 120  # from a request's start to its first row, at most in the usual case


class Selection:
    """The records from `since` up to but not including `until`, in epoch seconds.

    With `sessions`, only theirs. With `folders`, only the requests that were made there.
    """

    def __init__(
        self,
        since: float | None = None,
        until: float | None = None,
        *,
        all_sessions: bool = False,
        folders: Collection[str] | None = None,
        sessions: Collection[str] | None = None,
    ) -> None:
        self.since, self.until, self.all_sessions = since, until, all_sessions
        self.in_folders = "1" if folders is None else _among("project", folders)
        self.of_sessions = "1" if all_sessions else REAL_SESSION
        if sessions is not None:
            self.of_sessions = _among("session", sessions)

    @property
    def in_time(self) -> str:
        limits = (("ts >=", self.since), ("ts <", self.until))
        return " AND ".join(f"{test} {float(t)!r}" for test, t in limits if t is not None) or "1"

    @property
    def where(self) -> str:
        return f"{self.in_time} AND {self.of_sessions}"

    @property
    def of_requests(self) -> str:
        return f"{self.where} AND {self.in_folders}"

    @property
    def usage(self) -> str:
        """What follows FROM in a sum of tokens. Whole days can be taken from the quarters."""
        whole = not any((limit or 0) % QUARTER_SECONDS for limit in (self.since, self.until))
        return f"{'quarters' if whole else 'singles'} WHERE n AND {self.of_requests}"


def _among(column: str, values: Collection[str]) -> str:
    literals = (f"CAST(x'{value.encode().hex()}' AS TEXT)" for value in sorted(values))
    return f"{column} IN ({', '.join(literals)})"


def today() -> Selection:
    """Today in the local zone."""
    year, month, day = time.localtime()[:3]
    start, end = (time.mktime((year, month, d, 0, 0, 0, 0, 0, -1)) for d in (day, day + 1))
    return Selection(start, end)


def usage(ledger: Index, selection: Selection, *by: str) -> list[tuple[Key, Tokens]]:
    """Tokens for each value of `by`: GROUPS, or columns that the table `quarters` has."""
    rows = _grouped(ledger, _TOKENS, selection.usage, by)
    return [(key, Tokens(*values)) for key, values in rows]


def usage_by_size(
    ledger: Index, selection: Selection, steps: set[int], *by: str
) -> list[tuple[Key, Tokens]]:
    """Like `usage`, for prices that rise with a request's input. Each key ends in its size."""
    rows = _grouped(
        ledger, _TOKENS, f"singles WHERE {selection.of_requests}", (*by, size_of(steps))
    )
    return [(key, Tokens(*values)) for key, values in rows]


class Overhead:
    """The plugin's own tokens by name. `unknown` counts the records that lack a figure."""

    def __init__(self) -> None:
        self.tokens = dict.fromkeys(OVERHEAD, 0)
        self.unknown = dict.fromkeys(OVERHEAD, 0)

    def known(self, name: str) -> int | None:
        """The sum, or None where all that there is to sum is unknown."""
        return self.tokens[name] or (None if self.unknown[name] else 0)

    def add(self, other: Overhead) -> None:
        for name in OVERHEAD:
            self.tokens[name] += other.tokens[name]
            self.unknown[name] += other.unknown[name]


def overhead(ledger: Index, selection: Selection, *by: str) -> list[tuple[Key, Overhead]]:
    source = f"records WHERE overhead IS NOT NULL AND {selection.where}"
    sums: dict[Key, Overhead] = {}
    for (*key, stored), (records,) in _grouped(ledger, "count(*)", source, (*by, "overhead")):
        total = sums.setdefault(tuple(key), Overhead())
        for name, count in jsonlite.loads(stored).items():
            if name in OVERHEAD:
                total.tokens[name] += records * int(count or 0)
                total.unknown[name] += records * (count is None)
    return list(sums.items())


def by_model(ledger: Index, selection: Selection) -> tuple[dict[str, Tokens], Overhead]:
    """All that was used, in the form that effective tokens need."""
    used = {model: tokens for (model,), tokens in usage(ledger, selection, "model")}
    return used, dict(overhead(ledger, selection)).get((), Overhead())


class ToolBytes:
    """Bytes of tool output, as the host would have sent it. Sizes are of `results` - `unknown`."""

    def __init__(self, *values: int) -> None:
        self.results, self.unknown, self.all, self.eligible, self.intercepted = values[:5]
        self.removed, self.read_back = values[5:]

    @property
    def avoided(self) -> int:
        return self.removed - self.read_back


def tool_bytes(ledger: Index, selection: Selection) -> ToolBytes:
    sums = (
        "1",
        "host_bytes IS NULL",
        "host_bytes",
        "host_bytes * (eligible OR intercepted)",
        "host_bytes * intercepted",
        "host_bytes - sent_bytes",
        "sent_bytes * readback",
    )
    columns = ", ".join(f"ifnull(sum({term}), 0)" for term in sums)
    query = f"SELECT {columns} FROM records WHERE kind = 'tool_output' AND {selection.where}"
    return ToolBytes(*ledger.db.execute(query).fetchone())


def prompts(ledger: Index, selection: Selection) -> dict[Key, int]:
    """The number of prompts for each outcome and reason."""
    source = f"records WHERE kind = 'prompt' AND {selection.where}"
    return {key: n for key, (n,) in _grouped(ledger, "count(*)", source, ("outcome", "reason"))}


def left_out(ledger: Index, selection: Selection) -> int:
    """The records in the period that belong to no real session."""
    if selection.of_sessions != REAL_SESSION or not _count(ledger, "odd_sessions"):
        return 0
    where = f"{selection.in_time} AND NOT {REAL_SESSION}"
    counted = "(kind IN ('prompt', 'tool_output') OR overhead IS NOT NULL)"
    every = Selection(selection.since, selection.until, all_sessions=True)
    requests = dict(usage(ledger, every, f"({REAL_SESSION})")).get((False,), Tokens()).requests
    return requests + _count(ledger, f"records WHERE {counted} AND {where}")


def unreadable_rows(ledger: Index, selection: Selection) -> int:
    return _count(ledger, f"records WHERE kind = 'unreadable' AND {selection.in_time}")


def unreconciled(ledger: Index, selection: Selection) -> int:
    return _count(ledger, f"cost_states WHERE unreconciled AND {selection.where}")


def hosts_estimate(ledger: Index, selection: Selection) -> tuple[float, int]:
    """Claude Code's own estimate in US dollars, and the number of sessions that it is of.

    It comes for a whole run, so a session is left out if the period or the project cuts one.
    """
    since, until = float(selection.since or 0), float(selection.until or 2**40)
    began = "coalesce(nullif(opened, 0), ts)"
    elsewhere = f"SELECT session FROM quarters WHERE n AND NOT {selection.in_folders}"
    runs = f"cost_states WHERE ts >= {since} AND {began} < {until} AND {selection.of_sessions}"
    whole = f"count(usd) = count(*) AND min({began}) >= {since} AND max(ts) < {until}"
    own = f"SELECT total(usd) AS usd FROM {runs} AND session NOT IN ({elsewhere})"
    query = f"SELECT total(usd), count(*) FROM ({own} GROUP BY session HAVING {whole})"
    usd, count = ledger.db.execute(query).fetchone()
    return float(usd), int(count)


def last_premium(ledger: Index, selection: Selection) -> str:
    """Of the main agent's latest request."""
    own = f"usage WHERE agent = '' AND source = 'response' AND {selection.of_requests}"
    return str(ledger.db.execute(f"SELECT premium, max(ts) FROM {own}").fetchone()[0] or "")


def unseen(ledger: Index, selection: Selection, *by: str) -> list[tuple[Key, Tokens]]:
    """Like `usage`, for the sessions that left no transcript: a prompt is one unknown request."""
    rows = _grouped(ledger, "count(*)", f"({_UNSEEN}) WHERE {selection.of_requests}", by)
    return [(key, Tokens(unknown=count)) for key, (count,) in rows]


def has_unseen(ledger: Index, selection: Selection) -> bool:
    """Quicker than `unseen` for a short period, since that looks at every session."""
    unused = "NOT EXISTS (SELECT 1 FROM usage WHERE session = records.session)"
    source = f"records WHERE kind = 'prompt' AND {selection.in_time} AND {unused}"
    return bool(_count(ledger, source) and unseen(ledger, selection))


def made_up_for(ledger: Index, selection: Selection, *by: str) -> list[tuple[Key, Key]]:
    """How many placeholder counts there are whose true output the host's totals have told."""
    totalled = "SELECT max(ts) FROM cost_states WHERE session = own.session AND NOT unreconciled"
    source = f"(SELECT * FROM {selection.usage} AND placeholders) AS own WHERE ts <= ({totalled})"
    return _grouped(ledger, "sum(placeholders)", source, by)


def beginnings(ledger: Index) -> dict[str, float]:
    """By session, the quarter of an hour in which it began."""
    both = f"SELECT session, ts FROM quarters WHERE n UNION ALL SELECT session, ts FROM ({_UNSEEN})"
    return dict(ledger.db.execute(f"SELECT session, min(ts) FROM ({both}) GROUP BY session"))


def agents_seen(ledger: Index) -> dict[str, int]:
    """By session, how many subagents have usage."""
    query = "SELECT session, count(DISTINCT agent) FROM quarters WHERE n AND agent != ''"
    return dict(ledger.db.execute(f"{query} GROUP BY session"))


def folders(ledger: Index) -> set[str]:
    """Every folder in which a request was made."""
    query = f"SELECT project FROM quarters WHERE n UNION SELECT project FROM ({_UNSEEN})"
    return {name for (name,) in ledger.db.execute(query) if name}


def sessions(ledger: Index, selection: Selection) -> dict[str, tuple[str, str]]:
    """For each session with usage, its project and whether the plugin ran in it.

    That is "active", "inactive", or "partly" where requests were made before it first did.
    """
    rows = ledger.db.execute(
        "SELECT session, CASE WHEN since IS NULL THEN 'inactive' WHEN EXISTS (SELECT 1 FROM usage"
        " WHERE session = used.session AND ts < since AND NOT copied) THEN 'partly'"
        " ELSE 'active' END, project FROM (SELECT session, project, min(ts)"
        f" FROM {selection.usage} GROUP BY session) AS used LEFT JOIN active USING (session)"
    )
    return {session: (plugin, project) for session, plugin, project in rows}


def with_plugin(ledger: Index) -> set[str]:
    """The sessions in which a hook ran."""
    return {session for (session,) in ledger.db.execute("SELECT session FROM active")}


def requests_without_plugin(ledger: Index, selection: Selection) -> int:
    source = f"{selection.usage} AND session NOT IN (SELECT session FROM active)"
    return sum(Tokens(*values).requests for _, values in _grouped(ledger, _TOKENS, source, ()))


def requests_with_plugin(ledger: Index) -> int:
    query = "SELECT total(n) FROM quarters WHERE session IN (SELECT session FROM active)"
    return int(ledger.db.execute(query).fetchone()[0])


def folders_in_git(ledger: Index) -> set[str]:
    """The projects in which a request had a branch. Outside git, the host names none or HEAD."""
    query = "SELECT DISTINCT project FROM quarters WHERE n AND branch NOT IN ('', 'HEAD')"
    return {project for (project,) in ledger.db.execute(query)}


def busy_hours(ledger: Index, selection: Selection) -> list[int]:
    """The start of every hour with a request, in the period or before it."""
    source = Selection(None, selection.until, all_sessions=selection.all_sessions).usage
    query = f"SELECT DISTINCT CAST(ts / 3600 AS INTEGER) * 3600 FROM {source}"
    return [hour for (hour,) in ledger.db.execute(query)]


def last_request(ledger: Index) -> int:
    """The highest number that `requests` gives."""
    return int(ledger.db.execute("SELECT ifnull(max(rowid), 0) FROM usage").fetchone()[0])


def latest_sessions(ledger: Index, selection: Selection) -> list[str]:
    """Every session that asked Claude, by its last request. Those whose id is no UUID come last."""
    order = f"{REAL_SESSION} DESC, max(ts) DESC"
    asked = f"SELECT session, project, ts FROM ({_UNSEEN})"
    both = f"SELECT session, project, ts FROM usage UNION ALL {asked}"
    source = f"({both}) WHERE {selection.of_requests}"
    rows = ledger.db.execute(f"SELECT session FROM {source} GROUP BY session ORDER BY {order}")
    return [session for (session,) in rows if session]


def requests(
    ledger: Index, selection: Selection, session: str, *, responses: bool = True
) -> list[tuple[Key, Tokens]]:
    """All of a session's, in order. A key has the columns below, and whether it is selected."""
    counts = ", ".join(f"ifnull({name}, 0)" for name in NAMES)
    columns = (
        f"ts, model, rowid, agent, source, message, premium, {selection.of_requests}, {counts}"
    )
    columns += f", 0, 0, output_state IS '{PLACEHOLDER}'"
    where = "session = ?" if responses else "session = ? AND source != 'response'"
    query = f"SELECT {columns} FROM usage WHERE {where} ORDER BY ts, rowid"
    return [(row[:8], Tokens(*row[8:])) for row in ledger.db.execute(query, [session])]


def unmarked_in_agents(
    ledger: Index, selection: Selection, marks: bytearray
) -> list[tuple[Key, Tokens]]:
    """By TARIFF, the subagents' responses that are unmarked."""
    where = f"agent != '' AND source = 'response' AND {_UNMARKED} AND {selection.of_requests}"
    by = ", ".join(TARIFF)
    query = f"SELECT {by}, {_TOKENS} FROM singles WHERE {where} GROUP BY {by}"
    return [(row[:3], Tokens(*row[3:])) for row in ledger.db.execute(query, [marks])]


def unmarked_sessions(ledger: Index, selection: Selection, marks: bytearray) -> list[Key]:
    """Those with any other unmarked request, each with whether a response is among them."""
    where = f"(agent = '' OR source != 'response') AND {_UNMARKED} AND {selection.of_requests}"
    query = f"SELECT session, max(source = 'response') FROM singles WHERE {where} GROUP BY +session"
    return ledger.db.execute(query, [marks]).fetchall()


def tools_called(ledger: Index) -> set[str]:
    rows = ledger.db.execute("SELECT DISTINCT tool FROM records WHERE kind = 'tool_output'")
    return {tool for (tool,) in rows if tool}


def stood_down(ledger: Index, selection: Selection) -> int:
    """The results that passed whole because another hook ran on them."""
    source = f"records WHERE kind = 'tool_output' AND reason = 'other_hook' AND {selection.where}"
    return _count(ledger, source)


def removed_bytes(ledger: Index, session: str) -> dict[str, int]:
    """By call, what the plugin took out of the session's results."""
    removed = "ifnull(host_bytes - sent_bytes, 0)"
    query = f"SELECT tool_use_id, {removed} FROM records WHERE session = ? AND intercepted"
    return dict(ledger.db.execute(query, [session]))


def _count(ledger: Index, source: str) -> int:
    return int(ledger.db.execute(f"SELECT count(*) FROM {source}").fetchone()[0])


def _grouped(ledger: Index, sums: str, source: str, by: tuple[str, ...]) -> list[tuple[Key, Key]]:
    columns = ", ".join(f"+{GROUPS.get(column, column)}" for column in by) or "NULL"
    rows = ledger.db.execute(f"SELECT {columns}, {sums} FROM {source} GROUP BY {columns}")
    return [(row[: len(by)], row[len(by) or 1 :]) for row in rows]


def limit_readings(ledger: Index, selection: Selection) -> list[Reading]:
    """The readings of a subscription's limits in the period, the oldest first."""
    rows = ledger.db.execute(
        "SELECT [window], percent, resets_at, ts, session FROM records WHERE kind = 'limit'"
        f" AND percent IS NOT NULL AND {selection.where} ORDER BY ts, rowid"
    )
    found = (
        Reading(kind=kind, percent_used=used, resets_at=moment(reset), read_at=ts, session=session)
        for kind, used, reset, ts, session in rows
    )
    return [each for each in found if each.is_plausible]


def latest_limit_statuses(ledger: Index) -> list[Key]:
    """For each limit, its last record's window, status, resets_at, ts, session and agent."""
    columns = "[window], status, resets_at, max(ts), session, agent"
    source = f"records WHERE kind = 'limit_status' AND {Selection().where}"
    return ledger.db.execute(f"SELECT {columns} FROM {source} GROUP BY [window]").fetchall()


def models_served_after(ledger: Index, at: float, session: str = "", agent: str = "") -> set[str]:
    """The models that answered a request which began after `at`.

    A row is written some time after its request began. So one soon after `at` counts only in the
    loop that is named, which was then waiting for none, or in a session that had no earlier one.
    """
    earlier = "SELECT 1 FROM usage WHERE session = later.session AND ts <= ?1 AND NOT copied"
    rows = ledger.db.execute(
        "SELECT DISTINCT model FROM usage AS later WHERE ts > ?1 AND NOT copied"
        f" AND source != 'unlisted' AND {REAL_SESSION} AND (ts > ?1 + {_IN_FLIGHT_SECONDS}"
        f" OR (session = ?2 AND agent = ?3) OR NOT EXISTS ({earlier}))",
        [at, session, agent],
    )
    return {model for (model,) in rows}

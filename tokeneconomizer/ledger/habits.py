"""What the index knows of the latest sessions: their tools, their sizes and their pauses."""

import math
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from tokeneconomizer.claude.transcript.prefix import TOOL
from tokeneconomizer.ledger import schema, traces
from tokeneconomizer.ledger.index import Index

SESSIONS = 100
_SIZES = """
SELECT session, sum(n), sum(input + cache_read + cache_write_5m + cache_write_1h) FROM quarters
WHERE session IN (SELECT session FROM active ORDER BY since DESC LIMIT ?)
AND ifnull(agent, '') = '' AND source = 'response' GROUP BY session HAVING sum(n)"""
_CALLED = """
SELECT DISTINCT session, tool FROM records WHERE kind = 'tool_output' AND ifnull(agent, '') = ''
AND ts >= (SELECT min(since) FROM (SELECT since FROM active ORDER BY since DESC LIMIT ?))"""
_REQUESTS = f"""
SELECT session, ts, source = '{schema.PING}' FROM usage WHERE agent = ''
AND source IN ('response', '{schema.PING}') AND session IN
(SELECT session FROM quarters GROUP BY session ORDER BY max(ts) DESC LIMIT ?)
ORDER BY session, ts"""
_SUMMARIES = """
SELECT summary FROM traces LEFT JOIN transcripts USING (path)
WHERE NOT instr(path, CAST('subagents' AS BLOB)) ORDER BY changed DESC LIMIT ?"""


class Habits(NamedTuple):
    """What a history shows. `used` counts, by tool, the sessions that called it."""

    sessions: int = 0
    used: Mapping[str, int] = {}
    requests: float = 50  # in a mean session
    context: float = 90_000  # tokens in a mean request


def read(ledger: Index) -> tuple[Habits, dict[str, float]]:
    """The habits, and the tokens of each tool's schema where a report has measured them."""
    sizes = {session: size for session, *size in ledger.db.execute(_SIZES, [SESSIONS])}
    called: defaultdict[str, set[str]] = defaultdict(set)
    for session, tool in ledger.db.execute(_CALLED, [SESSIONS]):
        called[session].add(tool)
    schemas: dict[str, float] = {}
    for summary in _summaries(ledger):
        sizes.setdefault(summary.session, [summary.requests, summary.context])
        called[summary.session].update(used.name for used in summary.used if used.kind == TOOL)
        schemas = summary.schema_tokens | schemas
    if not sizes:
        return Habits(), schemas
    requests, context = map(sum, zip(*sizes.values(), strict=True))
    used = Counter(tool for session in sizes for tool in called[session])
    return Habits(len(sizes), used, requests / len(sizes), context / requests), schemas


def pauses(ledger: Index, current: str) -> list[float]:
    """The seconds between the main agent's requests, in the latest sessions.

    Only a ping shows that a session stood open after its end. Such a pause is `math.inf`.
    """
    found: list[float] = []
    for session, rows in groupby(ledger.db.execute(_REQUESTS, [SESSIONS]), key=itemgetter(0)):
        requests = [(time, is_ping) for _, time, is_ping in rows]
        times = (time for time, is_ping in requests if not is_ping)
        found += (later - earlier for earlier, later in pairwise(times))
        if requests[-1][1] and session != current:
            found.append(math.inf)
    return found


def _summaries(ledger: Index) -> Iterator[Any]:
    """Those that `te audit` and `te tune` left (cost/summary.py), newest first."""
    for (packed,) in ledger.db.execute(_SUMMARIES, [SESSIONS]).fetchall():
        try:
            summary = traces.unpack(packed)
        except (sqlite3.DatabaseError, AttributeError, ImportError):
            continue  # written by another version
        if summary.requests and not summary.agent:
            yield summary

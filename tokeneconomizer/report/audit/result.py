"""The audit of one period: ranked parts that add up to the effective tokens of `te usage`."""

import math
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from itertools import takewhile

from tokeneconomizer import settings
from tokeneconomizer.ledger import reader, sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.ledger.tokens import Tokens, effective
from tokeneconomizer.report.audit import advice, tally
from tokeneconomizer.report.audit.replay import Replay
from tokeneconomizer.report.audit.requests import Requests
from tokeneconomizer.report.audit.tally import Tally
from tokeneconomizer.report.audit.walk import Walk
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.rate import Rate
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings.sections.cold_cache import ColdCache
from tokeneconomizer.settings.sections.weights import Weights

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]
_FLOAT_NOISE = 1e-6


@dataclass
class Line:
    kind: str
    name: str
    tokens: int
    count: int
    action: str


@dataclass
class Part:
    """Its lines add up to it. All figures are whole, but the remainder has the total's fraction."""

    key: str
    about: advice.About
    tokens: float
    lines: list[Line] = field(default_factory=list)


class Audit:
    def __init__(
        self,
        ledger: Index,
        coverage: Coverage,
        period: Period,
        *,
        top: int,
        deadline: float,
        progress: Progress,
    ) -> None:
        weights = settings.get(Weights)
        self.period, self.top = period, top
        self._tally = Tally(weights, settings.get(ColdCache))
        self.hold = self._tally.hold
        self.usage = UsageReport(ledger, period, coverage, view=None, weights=weights, prices=None)
        chosen = sums.Selection(period.since, period.until)
        self.replay = Replay(_intercepted(ledger, chosen, deadline), top)
        projects = {session: project for session, (_, project) in self.usage.sessions.items()}
        with ledger.snapshot():
            used, own = sums.totals(ledger, chosen)
            walk = Walk(Requests(ledger, chosen), self._tally, self.replay, projects, deadline)
            with progress(walk.size) as advance:
                walk.run(advance)
        self._tally.book((tally.OVERHEAD, "", ""), effective(Tokens(), weights, own.tokens))
        self.total = round(effective(used, weights, own.tokens), 2)
        self.requests = used.requests
        self.read_all = walk.complete
        self.partial = not (walk.complete and coverage.complete)
        self.unknown_requests = self._tally.counts[tally.UNKNOWN, "", ""]
        self.parts = sorted(self._parts(), key=lambda part: -part.tokens)
        rest = round(self.total - sum(part.tokens for part in self.parts), 2)
        self.remainder = Part(tally.REMAINDER, advice.PARTS[tally.REMAINDER], rest)

    @property
    def known_total(self) -> float | None:
        return self.usage.total.tokens.known(self.total)

    def share(self, tokens: float) -> Rate:
        return Rate(tokens, self.total, self.requests)

    def _parts(self) -> list[Part]:
        by_part = defaultdict(list)
        for account, tokens in sorted(self._tally.tokens.items(), key=lambda i: (-i[1], i[0])):
            by_part[account[0]].append((account, tokens))
        parts, shortened = [], set(self.replay.avoidable)
        hold_helps = self.hold.prompts > 0 and not self.hold.on
        for key, about in advice.PARTS.items():
            if key == tally.UNKNOWN and not self.read_all:
                about = about._replace(action=advice.UNREAD)
            part, exact, whole = Part(key, about, 0), 0.0, 0
            for account, tokens in by_part[key]:
                # Rounding the running sum down loses less than a token for the whole part.
                exact += tokens
                before, whole = whole, math.floor(exact + _FLOAT_NOISE)
                if account[1]:
                    action = advice.for_line(account, self._tally.used, shortened)
                    action = about.action if action == advice.HOLD and not hold_helps else action
                    count = self._tally.counts[account]
                    part.lines.append(Line(*account[1:], whole - before, count, action))
            part.tokens = whole
            part.lines.sort(key=lambda line: -line.tokens)
            if part.lines and key in (tally.REWRITES, tally.SIDE):  # their causes differ
                part.about = about._replace(action=part.lines[0].action)
            parts += [part] * (key != tally.REMAINDER)
        return parts


def _intercepted(ledger: Index, chosen: sums.Selection, deadline: float) -> set[str]:
    """The calls whose output was compressed. A result is recorded after its request."""
    since = sums.Selection(chosen.since)
    records = reader.Reading(ledger, ["tool_output"], since, ledger.folder or "")
    in_time = takewhile(lambda _: time.monotonic() < deadline, records)
    return {record.get("tool_use_id") for record in in_time if record.get("intercepted")}

"""The audit of one period: ranked parts that add up to the effective tokens of `te usage`."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice, pairwise
from typing import NamedTuple

from tokeneconomizer.cost import trace
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.cost.tally import PINGS
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report.audit import advice
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.table import Rate
from tokeneconomizer.report.usage import UsageReport

_FLOAT_NOISE = 1e-6


class PartInfo(NamedTuple):
    title: str
    estimate: bool
    counts: str  # what a line's count is of
    action: str = advice.NOTHING


PARTS = {
    trace.PREFIX: PartInfo("Fixed prefix", True, "Requests"),
    trace.REWRITES: PartInfo("Cache rewrites", True, "Times"),
    trace.TOOL_OUTPUT: PartInfo("Tool output", True, "Results"),
    trace.READS: PartInfo("Repeated reads", True, "Times"),
    trace.LOOPS: PartInfo("Failure loops", True, "Repeats"),
    trace.SUBAGENTS: PartInfo("Subagents", False, "Requests"),
    trace.OUTPUT: PartInfo("Writing the output", False, "Requests"),
    trace.INPUTS: PartInfo("Carrying tool inputs", True, "Calls"),
    trace.THINKING: PartInfo("Carrying thinking", True, ""),
    trace.REPLIES: PartInfo("Carrying replies", True, ""),
    trace.PROMPTS: PartInfo("Prompts", True, "Times"),
    trace.COMPACTIONS: PartInfo("Compactions", True, "Times"),
    trace.SIDE: PartInfo("Side requests", False, "Times"),
    PINGS: PartInfo("Pings", False, "Requests"),
    trace.OVERHEAD: PartInfo("Plugin overhead", False, ""),
    trace.UNKNOWN: PartInfo("Unknown context", False, "Requests"),
    trace.REMAINDER: PartInfo("Remainder", True, ""),
}


@dataclass
class AuditLine:
    kind: str
    name: str
    tokens: int
    count: int
    action: str


@dataclass
class Part:
    """Its lines add up to it. All figures are whole, but the remainder has the total's fraction."""

    key: str
    about: PartInfo
    tokens: float
    lines: list[AuditLine] = field(default_factory=list)


class AgentType(NamedTuple):
    """Whole tokens, so that all types add up to the part for subagents."""

    name: str  # empty where the host did not tell
    first_requests: list[int]
    start: int
    results: int
    output: int

    @property
    def tokens(self) -> int:
        return self.start + self.results + self.output


class Audit:
    def __init__(
        self,
        ledger: Index,
        coverage: Coverage,
        period: Period,
        top: int,
        deadline: float,
        progress: Progress,
        *,
        with_range: bool = False,
    ) -> None:
        chosen = sums.Selection(period.since, period.until)
        self.period, self.top = period, top
        self.usage = UsageReport(ledger, period, coverage)
        history = History(ledger, chosen, deadline)
        history.refresh(progress)
        self.bill = bill = Bill(ledger, chosen, history, top=top, with_range=with_range)
        self.total, self.requests = bill.total, bill.used.requests
        self.hold, self.replay = bill.tally.hold, bill.outputs
        self.read_all = history.complete
        self.partial = not (history.complete and coverage.complete)
        self.unknown_requests = bill.tally.counts[trace.UNKNOWN, "", ""]
        self.advice = advice.ranked(ledger, chosen, bill, deadline, progress)
        self.parts = sorted(self._parts(), key=lambda part: -part.tokens)
        rest = round(self.total - sum(part.tokens for part in self.parts), 2)
        self.remainder = Part(trace.REMAINDER, PARTS[trace.REMAINDER], rest)
        self.agent_types = self._agent_types()
        self.subagents = next(part for part in self.parts if part.key == trace.SUBAGENTS)
        # What subagents used that no transcript of theirs shows.
        self.of_unseen_agents = self.subagents.tokens - sum(t.tokens for t in self.agent_types)

    @property
    def known_total(self) -> float | None:
        return self.usage.total.tokens.known(self.total)

    def share(self, tokens: float) -> Rate:
        return Rate(tokens, self.total, self.requests)

    def _parts(self) -> list[Part]:
        tally, by_part = self.bill.tally, defaultdict(list)
        for account in sorted(tally.tokens, key=lambda each: (-tally.tokens[each], each)):
            by_part[account[0]].append(account)
        parts = []
        for key, about in PARTS.items():
            figures = [*_rounded(tally.tokens[account] for account in by_part[key])]
            lines = [
                AuditLine(*each[1:], tokens, tally.counts[each], advice.action(self.advice, each))
                for each, tokens in zip(by_part[key], figures, strict=True)
                if each[1]
            ]
            lines.sort(key=lambda line: -line.tokens)
            actions = (line.action for line in lines if line.action != advice.NOTHING)
            action = next(actions, advice.action(self.advice, (key, "", "")))
            if key == trace.UNKNOWN and not self.read_all:
                action = advice.UNREAD
            if key != trace.REMAINDER:
                parts.append(Part(key, about._replace(action=action), sum(figures), lines))
        return parts

    def _agent_types(self) -> list[AgentType]:
        ranked = sorted(self.bill.agent_types.items(), key=lambda each: (-each[1].whole, each[0]))
        figures = _rounded(chain(*((c.start, c.results, c.output) for _, c in ranked)))
        return [AgentType(name, c.first_requests, *islice(figures, 3)) for name, c in ranked]


def _rounded(figures: Iterable[float]) -> Iterator[int]:
    """Rounding the running sum down loses less than a token for all of them together."""
    sums = (math.floor(exact + _FLOAT_NOISE) for exact in accumulate(figures, initial=0.0))
    return (after - before for before, after in pairwise(sums))

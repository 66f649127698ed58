"""The audit of one period: ranked parts that add up to the effective tokens of `te usage`."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tokeneconomizer.cost import trace
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.history import History, Progress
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

    @property
    def known_total(self) -> float | None:
        return self.usage.total.tokens.known(self.total)

    def share(self, tokens: float) -> Rate:
        return Rate(tokens, self.total, self.requests)

    def _parts(self) -> list[Part]:
        tally, by_part = self.bill.tally, defaultdict(list)
        for account, tokens in sorted(tally.tokens.items(), key=lambda i: (-i[1], i[0])):
            by_part[account[0]].append((account, tokens))
        parts = []
        for key, about in PARTS.items():
            exact, whole, lines = 0.0, 0, []
            for account, tokens in by_part[key]:
                # Rounding the running sum down loses less than a token for the whole part.
                exact += tokens
                before, whole = whole, math.floor(exact + _FLOAT_NOISE)
                if account[1]:
                    action = advice.action(self.advice, account)
                    lines.append(
                        AuditLine(*account[1:], whole - before, tally.counts[account], action)
                    )
            lines.sort(key=lambda line: -line.tokens)
            actions = (line.action for line in lines if line.action != advice.NOTHING)
            action = next(actions, advice.action(self.advice, (key, "", "")))
            if key == trace.UNKNOWN and not self.read_all:
                action = advice.UNREAD
            if key != trace.REMAINDER:
                parts.append(Part(key, about._replace(action=action), whole, lines))
        return parts

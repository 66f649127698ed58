"""A bill as ranked parts that add up to it, for the audit and for one session."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from tokeneconomizer.base.text import rounded
from tokeneconomizer.claude import models
from tokeneconomizer.cost import trace
from tokeneconomizer.cost.bill import Bill
from tokeneconomizer.cost.tally import PINGS
from tokeneconomizer.report import projects, usage_text
from tokeneconomizer.report.document import Chart
from tokeneconomizer.report.table import UNKNOWN, DataTable, Rate, percent
from tokeneconomizer.report.usage import UsageLine

_FLOAT_NOISE = 1e-6
_FROM_TRANSCRIPTS = (trace.PREFIX, trace.TOOL_OUTPUT, trace.READS, trace.LOOPS)
_WITH_OUTPUT = (trace.OUTPUT, trace.SUBAGENTS)  # Placeholder counts leave these too low.


class PartInfo(NamedTuple):
    title: str
    estimate: bool
    counts: str  # what a line's count is of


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
class Line:
    account: trace.Account
    tokens: int
    count: int
    weighted: float

    @property
    def label(self) -> str:
        return label(*self.account[1:])


@dataclass
class Part:
    """Its lines add up to it. All figures are whole, but the remainder has the total's fraction."""

    key: str
    tokens: float
    weighted: float
    lines: list[Line] = field(default_factory=list)

    @property
    def about(self) -> PartInfo:
        return PARTS[self.key]


class Parts:
    """`used` is the total of the same requests as `te usage` has it."""

    def __init__(self, bill: Bill, used: UsageLine) -> None:
        self._bill, self._used = bill, used
        self.unknown_requests = bill.tally.counts[trace.UNKNOWN, "", ""]
        self.ranked = sorted(_parts(bill), key=lambda part: (-part.weighted, -part.tokens))
        rest = round(bill.total - sum(part.tokens for part in self.ranked), 2)
        weighted = bill.weighted_total - sum(part.weighted for part in self.ranked)
        self.remainder = Part(trace.REMAINDER, rest, max(weighted, 0.0))

    def share(self, weighted: float) -> Rate:
        """Of the cost. Where all models weigh the same, its part and whole are plain tokens."""
        bill = self._bill
        part = round(weighted * bill.total / (bill.weighted_total or 1), 2)
        return Rate(part, bill.total, bill.used.requests)

    def is_unknown(self, part: Part) -> bool:
        """No usage was reported, or none was found where not everything could be looked at."""
        if self._used.tokens.known(self._bill.total) is None:
            return True
        if part.key == trace.SUBAGENTS:
            return not part.tokens and self._bill.unseen_agents > 0
        return part.key in _FROM_TRANSCRIPTS and not part.tokens and self.unknown_requests > 0

    def chart(self, top: int | None = None, *, with_lines: bool = True) -> Chart:
        """The `top` parts, one row for the others, and what is unknown."""
        footer = ["Total", usage_text.effective(self._used), "", ""]
        headers = ["Where tokens went", "Effective", "Share", "Most of it"]
        chart = Chart(DataTable(headers, [], footer, cut=[3]), [])

        def add(name: str, figure: str, weighted: float, most: str = "") -> None:
            share = self.share(weighted).value
            cells = "" if share is None else percent(share), most if with_lines else ""
            chart.add(weighted, name, figure, *cells)

        parts = [part for part in self.ranked if part.tokens]
        top = len(parts) if top is None or len(parts) == top + 1 else top
        for part in parts[:top]:
            add(part.about.title, self._figure(part), part.weighted, _most_of(part))
        if rest := parts[top:]:
            tokens, weighted = sum(p.tokens for p in rest), sum(p.weighted for p in rest)
            add(f"{len(rest)} smaller parts", figure(tokens), weighted, rest[0].about.title.lower())
        if self.remainder.tokens >= 1:
            add(self.remainder.about.title, figure(self.remainder.tokens), self.remainder.weighted)
        for part in self.ranked if self._bill.total else ():
            if self.is_unknown(part) and part.key not in (trace.READS, trace.LOOPS):
                chart.add(0, part.about.title, UNKNOWN, "", "")
        chart.table.drop_empty_columns()
        return chart

    def to_json(self, part: Part) -> dict[str, Any]:
        unknown = self.is_unknown(part)
        return {
            "part": part.key,
            "name": part.about.title,
            "tokens": part.tokens,
            "weighted": round(part.weighted, 2),
            "estimate": part.about.estimate,
            "unknown": unknown,
            "share": None if unknown else self.share(part.weighted).to_json(),
        }

    def notes(self) -> Iterator[str]:
        return usage_text.unseen_agents(self._bill.unseen_agents)

    def _figure(self, part: Part) -> str:
        is_short = part.key in _WITH_OUTPUT and self._used.falls_short
        if is_short or (part.key == trace.SUBAGENTS and self._bill.unseen_agents):
            return f"≥{rounded(part.tokens)}"
        return figure(part.tokens, estimate=part.about.estimate)


def figure(tokens: float, *, estimate: bool = True) -> str:
    return "~" * (estimate and tokens > 0) + rounded(tokens)


def label(kind: str, name: str) -> str:
    return f"Bash: {name}" if kind == trace.COMMAND else projects.without_home(name) or UNKNOWN


def whole_numbers(figures: Iterable[float]) -> Iterator[int]:
    """Rounding the running sum down loses less than a token for all of them together."""
    sums = (math.floor(exact + _FLOAT_NOISE) for exact in accumulate(figures, initial=0.0))
    return (after - before for before, after in pairwise(sums))


def _most_of(part: Part) -> str:
    if not part.lines or part.lines[0].account[1:] == trace.NOT_ITEMISED or part.key == PINGS:
        return ""
    first = part.lines[0]
    name = models.short_name(first.label) if first.account[1] == "model" else first.label
    return (
        f"{first.weighted / part.weighted:.0%} {name}" if part.lines[1:] and part.weighted else name
    )


def _parts(bill: Bill) -> Iterator[Part]:
    tally, by_part = bill.tally, defaultdict(list)
    for account in sorted(tally.tokens, key=lambda each: (-tally.tokens[each], each)):
        by_part[account[0]].append(account)
    for key in PARTS:
        figures = whole_numbers(tally.tokens[account] for account in by_part[key])
        lines = [
            Line(each, tokens, tally.counts[each], bill.weighted.get(each, 0.0))
            for each, tokens in zip(by_part[key], figures, strict=True)
        ]
        named = sorted((line for line in lines if line.account[1]), key=lambda n: -n.weighted)
        if key != trace.REMAINDER:
            yield Part(key, sum(n.tokens for n in lines), sum(n.weighted for n in lines), named)

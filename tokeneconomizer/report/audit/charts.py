"""The charts that only the page has."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from tokeneconomizer.claude.rate_limits import SECONDS, Reading
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.guards.pace import FULL
from tokeneconomizer.ledger.tokens import Tokens, effective
from tokeneconomizer.ledger.weights import for_model
from tokeneconomizer.report import usage_text
from tokeneconomizer.report.document import Chart, Columns, Group, Paragraph
from tokeneconomizer.report.levels import Levels
from tokeneconomizer.report.periods import Zone
from tokeneconomizer.report.session import text as session_text
from tokeneconomizer.report.table import DataTable
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.report.usage_text import at_least

_KINDS = ("Cache read", "Cache write", "Input", "Output", "Overhead")
_MOST_DAYS = 180
_SLOTS = 400  # of time, in a limit's chart


def session(cost: SessionCost, usage: UsageReport) -> Group:
    line = usage.lines[cost.id]
    title = session_text.name(cost, line.details["project"], usage.period.zone)
    used = f"{at_least(line.effective, line.is_lower_bound)} effective tokens"
    if usage.prices:
        used += f" · {usage_text.cost(line)} {usage.prices.currency}"
    return Group("card", [session_text.chart(cost, title), Paragraph(used, style="muted")])


def limits(readings: Sequence[Reading], zone: Zone) -> Iterator[Levels]:
    """One for each kind of window. `readings` are in the order of their times."""
    for kind in sorted({each.kind for each in readings}, key=lambda k: (k not in SECONDS, k)):
        own = [each for each in readings if each.kind == kind]
        start, end, peak = own[0].read_at, own[-1].read_at, max(r.percent_used for r in own)
        values = _in_slots(own, start, end) if end > start else [peak]
        first, final = (f"{zone.at(moment):%Y-%m-%d %H:%M}" for moment in (start, end))
        title = f"{own[0].name.capitalize()} limit: at most {peak:g}% used"
        full = [slot for slot, value in enumerate(values) if value >= FULL]
        yield Levels(title, values, (first, final), {"used up": full}, FULL, "%")


def _in_slots(readings: list[Reading], start: float, end: float) -> list[float]:
    """The highest reading in each. One holds until the next, or until its window resets."""

    def slot(moment: float) -> int:
        return min(int((moment - start) / (end - start) * _SLOTS), _SLOTS - 1)

    values = [0.0] * _SLOTS
    for each, later in zip(readings, [*(r.read_at for r in readings[1:]), end], strict=True):
        until = max(min(later, each.resets_at or later), each.read_at)
        for at in range(slot(each.read_at), slot(until) + 1):
            values[at] = max(values[at], each.percent_used)
    return values


def by(report: UsageReport, top: int) -> Chart:
    """With prices, the cost stands in the place of the requests."""
    second = report.prices.currency if report.prices else "Requests"
    chart = Chart(DataTable([f"By {report.view}", second, "Effective"]), [])
    rows = [(name, [line]) for name, line in report.lines.items()]
    if rest := [*report.lines.values()][top:]:
        rows[top:] = [(f"{len(rest):,} more", rest)]
    for name, lines in rows:
        used = sum((line.tokens for line in lines), Tokens())
        tokens = sum(line.effective for line in lines)
        figure = usage_text.cost(*lines) if report.prices else used.requests
        chart.table.add(name, figure, at_least(tokens, used.is_lower_bound))
        chart.values.append(tokens)
    return chart


def days(report: UsageReport) -> Columns:
    last = date.fromisoformat(max(report.lines))
    span = (last - date.fromisoformat(min(report.lines))).days + 1
    days = [str(last - timedelta(days=n)) for n in reversed(range(min(span, _MOST_DAYS)))]
    title = "Effective tokens by day" + f", the last {_MOST_DAYS}" * (span > _MOST_DAYS)
    return Columns(title, "Effective tokens", _KINDS, {day: _stack(report, day) for day in days})


def _stack(report: UsageReport, day: str) -> list[float]:
    """The day's effective tokens, by _KINDS."""
    if day not in report.lines:
        return [0.0] * len(_KINDS)
    line, weights = report.lines[day], report.weights
    used = line.tokens
    kinds = (
        Tokens(cache_write_5m=used.cache_write_5m, cache_write_1h=used.cache_write_1h),
        Tokens(input=used.input),
        Tokens(output=used.output),
    )
    overhead = effective(Tokens(), weights, line.overhead.tokens)
    reads = sum(for_model(weights, m).cache_read * n.cache_read for m, n in line.by_model.items())
    return [reads, *(effective(kind, weights) for kind in kinds), overhead]

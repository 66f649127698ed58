"""`te report`: the audit and the usage behind it, laid out for one page."""

from datetime import date, timedelta

from tokeneconomizer.ledger.tokens import Tokens, effective
from tokeneconomizer.ledger.weights import for_model
from tokeneconomizer.report import page
from tokeneconomizer.report.audit import views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import (
    Chart,
    Columns,
    Document,
    Group,
    Heading,
    Paragraph,
    Title,
)
from tokeneconomizer.report.table import Table
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.report.usage_text import at_least, scope

VIEWS = ("day", "project", "branch", "model")

_KINDS = ("Cache read", "Cache write", "Input", "Output", "Overhead")
_MOST_DAYS = 180


def render(audit: Audit, usage: dict[str, UsageReport]) -> str:
    """`usage` has a report for each of VIEWS."""
    document = Document()
    document.add(Paragraph(f"TokenEconomizer · {views.title(audit)}", style="muted"))
    if audit.total or audit.requests:
        document.add(Title(f"{views.total(audit)} effective tokens"))
        document.add(Paragraph(f"{scope(audit.usage)}. ~ marks an estimate.", style="muted"))
        document.add(views.ranking(audit))
        advice = *views.what_to_do(audit), Paragraph(views.compression(audit))
        helped = Group("card", [Heading("What would have helped"), *advice])
        days = [_days(usage["day"])] if usage["day"].lines else []
        document.add(Group("halves", [*days, helped]))
        document.add(*views.details(audit), views.largest(audit))
        document.add(Group("thirds", [_by(usage[view], audit.top) for view in VIEWS[1:]]))
    else:
        document.add(Title("No usage in this period"))
    document.notes(views.notes(audit))
    return page.render(document, views.title(audit))


def _by(report: UsageReport, top: int) -> Chart:
    chart = Chart(Table([f"By {report.view}", "Requests", "Effective"]), [])
    rows = [(name, line.tokens, line.effective) for name, line in report.lines.items()]
    if rest := rows[top:]:
        used = sum((row[1] for row in rest), Tokens())
        rows[top:] = [(f"{len(rest):,} more", used, sum(row[2] for row in rest))]
    for name, used, tokens in rows:
        chart.table.add(name, used.requests, at_least(tokens, used.is_lower_bound))
        chart.values.append(tokens)
    return chart


def _days(report: UsageReport) -> Columns:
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

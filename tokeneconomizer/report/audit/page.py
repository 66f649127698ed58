"""`te report`: the audit and the usage behind it, laid out for one page."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from tokeneconomizer.base.text import plural
from tokeneconomizer.claude.rate_limits import FULL, SECONDS, Reading
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.tokens import Tokens, effective
from tokeneconomizer.ledger.weights import for_model
from tokeneconomizer.report import page, projects, tuning, usage_rows, usage_text
from tokeneconomizer.report.audit import views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import (
    Block,
    Chart,
    Columns,
    Group,
    Heading,
    Levels,
    Paragraph,
    ReportDocument,
    Title,
)
from tokeneconomizer.report.periods import Zone
from tokeneconomizer.report.prices import PriceList
from tokeneconomizer.report.session import text as session_text
from tokeneconomizer.report.table import DataTable, percent, top_rows
from tokeneconomizer.report.usage import UsageReport

_VIEWS = ("session", "project", "branch", "model")
_FORECAST_COLUMNS = 6  # no more fit a card
_MOST_IN_A_CARD = 4  # columns, in one that has a neighbour
_KINDS = ("Cache read", "Cache write", "Input", "Output", "Overhead")
_MOST_DAYS = 180
_SLOTS = 400  # of time, in a limit's chart


def render(ledger: Index, audit: Audit, prices: PriceList | None, deadline: float) -> str:
    """`audit` was made with a range, which the forecast needs."""
    period, coverage = audit.period, audit.usage.coverage
    chosen = audit.usage.selection
    by_day = UsageReport(ledger, period, coverage, "day", prices, with_receipt=True)
    by_session, *others = (UsageReport(ledger, period, coverage, view, prices) for view in _VIEWS)
    readings = sums.limit_readings(ledger, sums.Selection(period.since, period.until))
    shown, notes = ReportDocument(), views.all_notes(audit)
    shown.add(Paragraph(f"TokenEconomizer · {views.title(audit)}", style="muted"))
    if audit.is_empty:
        shown.add(Title("No usage in this period"))
        shown.add(*_limits(audit, readings))
        shown.notes(notes)
        return page.render(shown, views.title(audit))
    shown.add(Title(f"{usage_text.effective(audit.usage.total)} effective tokens"))
    is_new = by_day.is_before_the_plugin(ledger) and not audit.partial
    said = [tuning.worth(audit.bill)] * is_new + [usage_text.by_model(by_day.total)]
    shown.add(*map(Paragraph, filter(None, said)), Group("tiles", [*_tiles(audit, by_day)]))
    advice = Group("card", [Heading("What to change"), *views.what_to_do(audit)])
    days = [_day_chart(by_day)] if by_day.lines else []
    shown.add(
        Group("halves", [audit.parts.chart(with_lines=False), Group("stack", [*days, advice])])
    )
    forecast = tuning.document(audit.bill, audit.usage, complete=not audit.partial, whole=True)
    shown.add(Heading("What the plugin does for you"), *_effects(audit, by_day, forecast))
    notes += forecast.json["notes"] if tuning.recommended(audit.bill) else []
    shown.add(*_limits(audit, readings))
    costliest = list(by_session.lines)[: audit.top]
    history = History(ledger, chosen, deadline, only=costliest)  # The audit has traced them.
    sessions = (SessionCost(ledger, chosen, each, history, by_day.weights) for each in costliest)
    names = projects.names_by_folder(ledger)
    if drawn := [_session_card(each, by_session, names) for each in sessions if each.requests]:
        lead = "The main agent's context in tokens. te session ID shows what it held."
        shown.add(*_section("Costliest sessions", lead, drawn))
    shown.add(Heading("In detail"))
    shown.add(Group("thirds", [_view_chart(each, audit.top) for each in others]))
    compression = Group("card", [Heading("Filters"), Paragraph(views.compression(audit))])
    charts = [*views.details(audit), views.agent_models(audit), views.largest(audit)]
    if wide := [chart for chart in charts if len(chart.table.headers) > _MOST_IN_A_CARD]:
        shown.add(Group("halves", wide))
    narrow = (chart for chart in charts if len(chart.table.headers) <= _MOST_IN_A_CARD)
    shown.add(Group("flow", [*narrow, compression]))
    told = {by_day.receipt and by_day.receipt.caveat, *usage_text.warnings(by_day)}
    notes += (note for note in usage_text.notes(by_day) if note not in told)
    shown.heading("How to read this")
    shown.notes(dict.fromkeys(notes))
    return page.render(shown, views.title(audit))


def _tiles(audit: Audit, usage: UsageReport) -> Iterator[Group]:
    def tile(name: str, figure: str, remark: str) -> Group:
        lines = (name, "muted"), (figure, "large"), (remark, "muted")
        return Group("card", [Paragraph(text, style=style) for text, style in lines])

    if usage.prices:
        yield tile("Cost", usage_text.cost(usage.total), f"{usage.prices.currency}, at your prices")
    pings, where = usage.pings.tokens.requests, f"in {plural(len(usage.sessions), 'session')}"
    remark = f"and {plural(pings, 'ping')}, {where}" if pings else where
    yield tile("Requests", f"{audit.requests - pings:,}", remark)
    if usage.sessions_with_usd:
        remark = f"for {plural(usage.sessions_with_usd, 'session')} that you left"
        yield tile("Claude Code's own estimate", usage_text.hosts_usd(usage), remark)
    largest = audit.parts.ranked[0]
    if share := audit.parts.share(largest.weighted).value:
        yield tile(
            "Largest part", f"{'~' * largest.about.estimate}{share:.0%}", largest.about.title
        )
    if usage.receipt and any(usage.receipt.total):
        *_, net, least, most = usage.receipt.table().cells()[-1]
        yield tile("Estimated avoided", net, f"net; {least} to {most}")


def _effects(audit: Audit, usage: UsageReport, forecast: ReportDocument) -> Iterator[Block]:
    """With nothing avoided, the receipt is a sentence and no card."""
    cards = [_forecast(audit, forecast)]
    if receipt := usage.receipt:
        opening = usage_text.opening(usage, receipt)
        if any(receipt.total):
            lines = Paragraph(opening), receipt.table(), Paragraph(receipt.caveat, style="muted")
            cards.insert(0, Group("card", [Heading("So far"), *lines]))
        else:
            yield Paragraph(opening, style="muted")
    yield Group("halves", cards)


def _forecast(audit: Audit, forecast: ReportDocument) -> Group:
    """The forecast as `te tune` shows it. Its closing notes go with the page's own."""
    blocks = forecast.blocks()[:-1] if tuning.recommended(audit.bill) else forecast.blocks()
    for table in (block.table for block in blocks if isinstance(block, Chart)):
        table.keep_columns(range(_FORECAST_COLUMNS))
    return Group("card", [Heading("Under each profile, by a replay"), *blocks])


def _limits(audit: Audit, readings: Sequence[Reading]) -> list[Block]:
    lead = "Claude Code's readings. Use on other machines shows only with the next one here."
    drawn = [*limit_charts(readings, audit.period.zone)]
    return _section("Your plan's limits", lead, drawn) if drawn else []


def _section(title: str, lead: str, cards: Sequence[Block]) -> list[Block]:
    return [Heading(title), Paragraph(lead, style="muted"), Group("halves", cards)]


def _session_card(cost: SessionCost, usage: UsageReport, names: dict[str, str]) -> Group:
    line = usage.lines[cost.id]
    title = session_text.name(cost, names.get(line.details["project"], ""), usage.period.zone)
    used = f"{usage_text.effective(line)} effective tokens"
    used += f" · {percent(usage.share(line))} of the cost"
    if usage.prices:
        used += f" · {usage_text.cost(line)} {usage.prices.currency}"
    return Group("card", [session_text.chart(cost, title), Paragraph(used, style="muted")])


def limit_charts(readings: Sequence[Reading], zone: Zone) -> Iterator[Levels]:
    """One chart for each kind of window. `readings` are in the order of their times."""
    for kind in sorted({each.kind for each in readings}, key=lambda k: (k not in SECONDS, k)):
        own = [each for each in readings if each.kind == kind]
        start, end, peak = own[0].read_at, own[-1].read_at, max(r.percent_used for r in own)
        values = _in_slots(own, start, end) if end > start else [peak]
        first, final = (f"{zone.at(moment):%Y-%m-%d %H:%M}" for moment in (start, end))
        title = f"{own[0].name.capitalize()} limit: at most {peak:g}% used"
        full = [slot for slot, value in enumerate(values) if value >= FULL]
        yield Levels(title, values, (first, final), {"used up": full}, FULL, "%", ("Time", "Used"))


def _in_slots(readings: list[Reading], start: float, end: float) -> list[float]:
    """The highest reading in each slot. One holds until the next, or until its window resets."""

    def slot(moment: float) -> int:
        return min(int((moment - start) / (end - start) * _SLOTS), _SLOTS - 1)

    values = [0.0] * _SLOTS
    for each, later in zip(readings, [*(r.read_at for r in readings[1:]), end], strict=True):
        until = max(min(later, each.resets_at or later), each.read_at)
        for at in range(slot(each.read_at), slot(until) + 1):
            values[at] = max(values[at], each.percent_used)
    return values


def _view_chart(report: UsageReport, top: int) -> Chart:
    priced = [report.prices.currency] if report.prices else []
    chart = Chart(DataTable([f"By {report.view}", *priced, "Effective", "Share"]), [])
    labels = usage_rows.labels(report)
    for name, lines in top_rows([(labels[name], n) for name, n in report.lines.items()], top):
        cost = [usage_text.cost(*lines)] * bool(report.prices)
        figures = *cost, usage_text.briefly(*lines), percent(report.share(*lines))
        chart.add(sum(line.weighted for line in lines), name, *figures)
    return chart


def _day_chart(report: UsageReport) -> Columns:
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

"""`te report`: the audit and the usage behind it, laid out for one page."""

from collections.abc import Iterator, Sequence

from tokeneconomizer.base.text import plural
from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.cost.session import SessionCost
from tokeneconomizer.report import page, tuning, usage_text
from tokeneconomizer.report.audit import charts, views
from tokeneconomizer.report.audit.result import Audit
from tokeneconomizer.report.document import (
    Block,
    Chart,
    Group,
    Heading,
    Paragraph,
    ReportDocument,
    Title,
)
from tokeneconomizer.report.receipt import CAVEAT
from tokeneconomizer.report.usage import UsageReport

VIEWS = ("day", "project", "branch", "model")
_FORECAST_COLUMNS = 6  # no more fit a card


def render(
    audit: Audit,
    usage: dict[str, UsageReport],
    sessions: Sequence[SessionCost] = (),
    readings: Sequence[Reading] = (),
) -> str:
    """`usage` has a report for each of VIEWS, and one by "session" if there are `sessions`.

    The receipt and the cost are those of the report by day. An audit without a range, which
    a forecast needs, shows nothing of the plugin's effect.
    """
    shown, by_day, notes = ReportDocument(), usage["day"], [*views.notes(audit)]
    shown.add(Paragraph(f"TokenEconomizer · {views.title(audit)}", style="muted"))
    if not (audit.total or audit.requests):
        shown.add(Title("No usage in this period"))
        shown.add(*_limits(audit, readings))
        shown.notes(notes)
        return page.render(shown, views.title(audit))
    shown.add(Title(f"{views.total(audit)} effective tokens"))
    shown.add(Group("tiles", [*_tiles(audit, by_day)]))
    advice = Group("card", [Heading("What would have helped"), *views.what_to_do(audit)])
    days = [charts.days(by_day)] if by_day.lines else []
    shown.add(Group("halves", [views.ranking(audit), Group("stack", [*days, advice])]))
    if audit.with_range:
        forecast = tuning.document(audit.bill, audit.usage, complete=not audit.partial)
        shown.add(Heading("What the plugin does for you"), *_effects(audit, by_day, forecast))
        notes += forecast.json["notes"] if tuning.recommended(audit.bill) else []
    shown.add(*_limits(audit, readings))
    if drawn := [charts.session(each, usage["session"]) for each in sessions if each.requests]:
        lead = "The main agent's context in tokens. te session ID shows what it held."
        shown.add(*_section("Costliest sessions", lead, drawn))
    shown.add(Heading("In detail"))
    shown.add(Group("thirds", [charts.by(usage[view], audit.top) for view in VIEWS[1:]]))
    compression = Group("card", [Heading("Filters"), Paragraph(views.compression(audit))])
    shown.add(Group("flow", [*views.details(audit), views.largest(audit), compression]))
    said = {CAVEAT, *usage_text.warnings(by_day)}
    notes += (note for note in usage_text.notes(by_day) if note not in said)
    shown.heading("How to read this")
    shown.notes(dict.fromkeys(notes))
    return page.render(shown, views.title(audit))


def _tiles(audit: Audit, usage: UsageReport) -> Iterator[Group]:
    def tile(name: str, figure: str, remark: str) -> Group:
        lines = (name, "muted"), (figure, "large"), (remark, "muted")
        return Group("card", [Paragraph(text, style=style) for text, style in lines])

    if usage.prices:
        yield tile("Cost", usage_text.cost(usage.total), f"{usage.prices.currency}, at your prices")
    yield tile("Requests", f"{audit.requests:,}", f"in {plural(len(usage.sessions), 'session')}")
    largest = audit.parts[0]
    if share := audit.share(largest.tokens).value:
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
            lines = Paragraph(opening), receipt.table(), Paragraph(CAVEAT, style="muted")
            cards.insert(0, Group("card", [Heading("So far"), *lines]))
        else:
            yield Paragraph(opening, style="muted")
    yield Group("halves", cards)


def _forecast(audit: Audit, forecast: ReportDocument) -> Group:
    """As `te tune` shows it, but for its last notes, which go with the page's."""
    blocks = forecast.blocks()[:-1] if tuning.recommended(audit.bill) else forecast.blocks()
    for table in (block.table for block in blocks if isinstance(block, Chart)):
        table.headers = table.headers[:_FORECAST_COLUMNS]
        table.rows = [row[:_FORECAST_COLUMNS] for row in table.rows]
    return Group("card", [Heading("Under each profile, by a replay"), *blocks])


def _limits(audit: Audit, readings: Sequence[Reading]) -> list[Block]:
    lead = "Claude Code's readings. Use on other machines shows only with the next one here."
    drawn = [*charts.limits(readings, audit.period.zone)]
    return _section("Your plan's limits", lead, drawn) if drawn else []


def _section(title: str, lead: str, cards: Sequence[Block]) -> list[Block]:
    return [Heading(title), Paragraph(lead, style="muted"), Group("halves", cards)]

"""`te limits` for people."""

import time
from collections.abc import Iterator

from tokeneconomizer.base import text
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import versions
from tokeneconomizer.guards.pace import FULL
from tokeneconomizer.ledger import weights
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument, Title
from tokeneconomizer.report.limits import LimitsReport, LimitWindow
from tokeneconomizer.report.projects import distinct_names, project_names
from tokeneconomizer.report.table import UNKNOWN, DataTable
from tokeneconomizer.report.usage_text import at_least

NO_READING = (
    "There is no reading of your limits yet: on a subscription, one comes with Claude's next "
    f"reply (from Claude Code {versions.name(versions.MODS)}), and an API key has no such limits."
)


def document(report: LimitsReport, top: int) -> ReportDocument:
    shown, now = ReportDocument(report.to_json()), report.now
    if not (report.windows or report.over):
        shown.json["note"] = NO_READING
        shown.say(NO_READING)
        return shown
    shown.add(Title(f"Limits, {time.strftime('%a %d %b %H:%M %Z', time.localtime(now))}"))
    for window in report.windows:
        shown.add(*_state(window, now))
    for reading in report.over:
        fate = "has no recent reading"
        if reading.resets_at:
            fate = f"reset at {text.moment(reading.resets_at, now)}, and has no reading since"
        shown.say(f"The {reading.name} limit {fate}.")
    for window in report.windows:
        if (start := window.reading.started_at) is not None:
            shown.add(*_use(window, text.moment(start, now), top))
    shown.notes(_notes(report))
    return shown


def _state(window: LimitWindow, now: float) -> Iterator[Block]:
    reading, pace = window.reading, window.pace
    used = f"{reading.name.capitalize()} limit: {reading.percent_used:g}% used"
    age = now - reading.read_at
    yield Paragraph(f"{used}, read {f'{text.span(age)} ago' if age >= 60 else 'just now'}")
    if not (reset := reading.resets_at):
        yield Paragraph("When it resets is unknown.", "  ")
        return
    yield Paragraph(f"It resets at {text.moment(reset, now)}, in {text.span(reset - now)}.", "  ")
    if reading.percent_used >= FULL:
        yield Paragraph("It is used up.", "  ", style="red")
    elif pace:
        hours, unit = (24, "a day") if reading.kind == "seven_day" else (1, "an hour")
        rate = f"At the pace so far, {pace.percent_per_hour * hours:.1f}% {unit}, it"
        if pace.runs_out_at is None:
            yield Paragraph(f"{rate} lasts until then.", "  ")
        else:
            end = text.moment(pace.runs_out_at, now)
            yield Paragraph(f"{rate} runs out at about {end}.", "  ", style="red")
    elif reading.started_at is not None:
        yield Paragraph("It is too early in the window to tell the pace.", "  ")


def _use(window: LimitWindow, since: str, top: int) -> Iterator[Block]:
    lead, total = f"In the {window.reading.name} window, since {since}", window.total
    if not total.by_model:
        yield Paragraph(f"{lead}, no request is known on this machine.")
        return
    yield Paragraph(f"{lead}, on this machine: {plural(total.tokens.requests, 'request')}")
    table = DataTable(["By", "Name", "Effective tokens", "Share"])
    for view, lines in window.used.items():
        labels, listed = _labels(window, view), list(lines.items())
        rows = [(labels[name], [line]) for name, line in listed[:top]]
        if rest := listed[top:]:
            rows.append((f"{len(rest):,} more", [line for _, line in rest]))
        for place, (label, parts) in enumerate(rows):
            tokens = sum(line.effective for line in parts)
            share = f"{tokens / total.effective:.0%}" if tokens else UNKNOWN
            figure = at_least(tokens, any(line.is_lower_bound for line in parts))
            table.add("" if place else view.removesuffix("s"), label, figure, share)
    yield table


def _labels(window: LimitWindow, view: str) -> dict[str, str]:
    if view == "models":
        return {name: name for name in window.used[view]}
    projects = project_names(window.used["projects"])
    if view == "projects":
        return projects
    sessions = distinct_names(window.used[view], lambda session: session[:8])
    return {
        name: f"{label} {projects[window.project_of[name]]}" for name, label in sessions.items()
    }


def _notes(report: LimitsReport) -> Iterator[str]:
    if report.windows:
        yield (
            "Use on other machines, and in Claude's apps, is unseen here. The percentages "
            "include it only up to their reading."
        )
    if report.by_model:
        yield "Shares are of effective tokens, and your plan may weigh models otherwise."
        yield f"Effective tokens = {weights.formula(report.weights, report.by_model)}."
    yield from report.coverage.warnings()

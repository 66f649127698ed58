"""`te limits` for people: the answer, each window, and what used it."""

import time
from collections.abc import Iterator

from tokeneconomizer import settings
from tokeneconomizer.base.text import moment, plural, span
from tokeneconomizer.claude import models, rate_limits, versions
from tokeneconomizer.claude.limit_status import LimitStatus
from tokeneconomizer.claude.transcript.refusals import OVERAGE_USED_UP
from tokeneconomizer.ledger import weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report import projects
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument, Title
from tokeneconomizer.report.limits import LimitsReport, LimitWindow
from tokeneconomizer.report.table import DataTable, cut, percent, top_rows
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.report.usage_text import briefly
from tokeneconomizer.settings.sections import Weights

NO_READING = (
    "There is no reading of your limits yet: on a subscription, one comes with Claude's next "
    f"reply (from Claude Code {versions.name(versions.MODS)}), and an API key has no such limits."
)
_UNSEEN = (
    "Use on other machines, and in Claude's apps, is unseen here. The percentages include it only "
    "up to their reading. A model's own limit shows only once it is used up."
)
_WIDEST_PROJECT = 16


def document(ledger: Index, coverage: Coverage, top: int) -> ReportDocument:
    report = LimitsReport(ledger, top, time.time())
    now, answer = report.now, " ".join(_answer(report))
    shown = ReportDocument(report.to_json() | {"partial": not coverage.complete, "answer": answer})
    is_bad = report.in_force or any(window.runs_out_at for window in report.windows)
    shown.add(Paragraph(answer, style="red" if is_bad else ""))
    if not (report.windows or report.expired):
        shown.json["note"] = NO_READING
        shown.notes(coverage.warnings())
        return shown
    shown.add(Title(f"Limits, {time.strftime('%a %d %b %H:%M %Z', time.localtime(now))}"))
    for window in report.windows:
        shown.add(*_state(window, now))
    for reading in report.expired:
        fate = "has no recent reading"
        if reading.resets_at:
            fate = f"reset at {moment(reading.resets_at, now)}, and has no reading since"
        shown.say(f"The {reading.name} limit {fate}.")
    for window in report.windows:
        if window.since is not None:
            shown.add(*_use(report, window, moment(window.since, now)))
            if window.total.by_model:
                shown.add(_sessions(report, window))
    shown.notes([*_notes(report), *coverage.warnings()])
    return shown


def _answer(report: LimitsReport) -> Iterator[str]:
    now, windows = report.now, report.windows
    yield from (_used_up(each, now) for each in report.in_force)
    if any(not each.model for each in report.in_force):
        return
    ending = sorted((w for w in windows if w.runs_out_at), key=lambda w: w.runs_out_at or 0)
    yield from (_running_out(window, now) for window in ending)
    if report.in_force or ending:
        return
    if lasting := [window.reading.name for window in windows if window.will_last]:
        limits = "limits last until they reset" if lasting[1:] else "limit lasts until it resets"
        yield f"At this pace, your {' and '.join(lasting)} {limits}."
    for reading in (window.reading for window in windows if not window.will_last):
        why = "unknown" if reading.started_at is None else "too early to tell"
        yield f"It is {why} whether your {reading.name} limit will last."
    if not windows:
        yield "There is no current reading of your limits." if report.expired else NO_READING


def _used_up(told: LimitStatus, now: float) -> str:
    who = f"{told.model.capitalize()} is" if told.model else "You are"
    limit = "its own weekly" if told.model else f"your {rate_limits.name_of(told.kind)}"
    why = f"{limit} limit is used up"
    if told.status == OVERAGE_USED_UP:
        is_named = told.kind not in ("", "overage")
        why = f"{why}, and so is your extra usage" if is_named else "your extra usage is used up"
    state = "locked out" if told.is_refusal else "on paid extra usage"
    if told.resets_at:
        return f"{who} {state} until {_when(told.resets_at, now)}: {why}."
    return f"{who} {state}, as of {moment(told.at, now)}: {why}. When that ends is unknown."


def _running_out(window: LimitWindow, now: float) -> str:
    name, reset = window.reading.name, window.reading.resets_at
    if not window.is_used_up:
        end = moment(window.runs_out_at or now, now)
        return f"At this pace, your {name} limit runs out at about {end}, before it resets."
    until = f" until {_when(reset, now)}" if reset else ""
    passed = " Later requests went through, so they may be paid extra usage." * window.was_passed
    return f"Your {name} limit is used up{until}.{passed}"


def _when(reset: float, now: float) -> str:
    return f"{moment(reset, now)} (in {span(reset - now)})"


def _state(window: LimitWindow, now: float) -> Iterator[Block]:
    reading, before, after = window.reading, window.counter.before_fall, window.counter.after_fall
    used = f"{reading.name.capitalize()} limit: {reading.percent_used:g}% used"
    age = now - reading.read_at
    yield Paragraph(f"{used}, read {f'{span(age)} ago' if age >= 60 else 'just now'}")
    if not (reset := reading.resets_at):
        yield Paragraph("When it resets is unknown.", "  ")
        return
    yield Paragraph(f"It resets at {_when(reset, now)}.", "  ")
    if before and after:
        fell = f"It fell from {before.percent_used:g}% to {after.percent_used:g}%"
        yield Paragraph(f"{fell} by {moment(after.read_at, now)}, so this counts from then.", "  ")
    if window.is_used_up:
        yield Paragraph("It is used up.", "  ", style="red")
    elif window.pace:
        hours, unit = (24, "a day") if reading.kind == "seven_day" else (1, "an hour")
        rate = f"{window.pace.percent_per_hour * hours:.1f}% {unit}"
        yield Paragraph(f"The pace so far is {rate}.", "  ")


def _use(report: LimitsReport, window: LimitWindow, since: str) -> Iterator[Block]:
    lead, total = f"In the {window.reading.name} window, since {since}", window.total
    if not total.by_model:
        yield Paragraph(f"{lead}, no request is known on this machine.")
        return
    yield Paragraph(f"{lead}, on this machine: {plural(total.tokens.requests, 'request')}")
    by_project = projects.project_names(window.used["projects"])
    by_model = projects.distinct_names(window.used["models"], models.short_name)
    table = DataTable(["By", "Name", "Effective", "Share"])
    for view, labels in (("projects", by_project), ("models", by_model)):
        named = [(labels[name], line) for name, line in window.used[view].items()]
        for place, (label, lines) in enumerate(top_rows(named, report.top)):
            table.add("" if place else view.removesuffix("s"), label, *_figures(window, lines))
    yield table


def _sessions(report: LimitsReport, window: LimitWindow) -> DataTable:
    by_project = projects.project_names(window.used["projects"])
    table = DataTable(["Session", "Date", "Project", "Title", "Effective", "Share"], cut=(2, 3))
    for place, (name, lines) in enumerate(top_rows([*window.used["sessions"].items()], report.top)):
        cells = [name, "", "", ""]
        if place < report.top:
            about, project = report.sessions[name], by_project[window.project_of[name]]
            cells = [about.short_id, about.date, cut(project, _WIDEST_PROJECT), about.title]
        table.add(*cells, *_figures(window, lines))
    return table


def _figures(window: LimitWindow, lines: list[UsageLine]) -> list[str]:
    return [briefly(*lines), percent(window.share(*lines))]


def _notes(report: LimitsReport) -> Iterator[str]:
    if report.windows:
        yield _UNSEEN
    if unseen := max((window.unseen for window in report.windows), default=0):
        yield f"The tables lack {plural(unseen, 'prompt')} in sessions that left no transcript."
    if by_model := report.total.by_model:
        if legend := report.total.legend:
            yield f"{legend} Your plan may weigh models otherwise."
        yield f"Effective tokens = {weights.formula(settings.get(Weights), by_model)}."

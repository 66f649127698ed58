"""`te limits`: each current window, its pace, and what used it on this machine."""

import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base.text import moment, plural, span
from tokeneconomizer.claude import versions
from tokeneconomizer.claude.rate_limits import SECONDS, Reading
from tokeneconomizer.guards import pace
from tokeneconomizer.guards.pace import FULL
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report import projects
from tokeneconomizer.report.document import Block, Paragraph, ReportDocument, Title
from tokeneconomizer.report.table import UNKNOWN, DataTable, top_rows
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.report.usage_text import effective
from tokeneconomizer.settings.sections import Weights

VERSION = 1
VIEWS = ("projects", "sessions", "models")
NO_READING = (
    "There is no reading of your limits yet: on a subscription, one comes with Claude's next "
    f"reply (from Claude Code {versions.name(versions.MODS)}), and an API key has no such limits."
)
_UNSEEN = (
    "Use on other machines, and in Claude's apps, is unseen here. The percentages include it only "
    "up to their reading."
)


class LimitWindow:
    def __init__(self, ledger: Index, reading: Reading, weighed: Weights, now: float) -> None:
        self.reading = reading
        self.pace = pace.of(reading.percent_used, reading.started_at, reading.resets_at, now)
        self.total = UsageLine(weighed)
        self.project_of: dict[str, str] = {}  # by session
        used: dict[str, dict[str, UsageLine]] = {
            view: defaultdict(lambda: UsageLine(weighed)) for view in VIEWS
        }
        if reading.started_at is not None:
            chosen = sums.Selection(reading.started_at, reading.resets_at)
            rows = sums.usage(ledger, chosen, "project", "session", *sums.TARIFF)
            in_git = sums.folders_in_git(ledger)
            folders = {key[0] for key, _ in rows}
            repositories = {f: projects.repository(f, in_git) or UNKNOWN for f in folders}
            for (folder, session, *tariff), tokens in rows:
                project, model = repositories[folder], tariff[0]
                self.project_of.setdefault(session, project)
                self.total.add(tariff, tokens)
                for view, name in zip(VIEWS, (project, session, model or UNKNOWN), strict=True):
                    used[view][name].add(tariff, tokens)
        self.used = {
            view: dict(sorted(lines.items(), key=lambda item: (-item[1].effective, item[0])))
            for view, lines in used.items()
        }

    def to_json(self, now: float) -> dict[str, Any]:
        reading, found, whole = self.reading, self.pace, self.total.effective

        def row(view: str, name: str, line: UsageLine) -> dict[str, Any]:
            share = line.effective / whole if whole else None
            return {view.removesuffix("s"): name, **line.summary(), "share": share}

        total = self.total.summary() | ({} if self.total.by_model else {"effective": 0})
        return {
            "kind": reading.kind,
            "percent_used": reading.percent_used,
            "started_at": _iso(reading.started_at),
            "resets_at": _iso(reading.resets_at),
            "read_at": _iso(reading.read_at),
            "age_seconds": max(round(now - reading.read_at), 0),
            "percent_per_hour": found and round(found.percent_per_hour, 3),
            "will_last": found and found.runs_out_at is None,
            "runs_out_at": _iso(found.runs_out_at) if found else None,
            "total": None if reading.started_at is None else total,
            **{view: [row(view, *each) for each in self.used[view].items()] for view in VIEWS},
        }


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC).isoformat()


def document(ledger: Index, coverage: Coverage, top: int) -> ReportDocument:
    weighed, now = settings.get(Weights), time.time()
    with ledger.snapshot():
        last = sorted(sums.latest_limits(ledger), key=lambda r: (r.kind not in SECONDS, r.kind))
        windows = [LimitWindow(ledger, each, weighed, now) for each in last if each.is_current(now)]
    over = [reading for reading in last if not reading.is_current(now)]
    # The window with the most use has all the other window's models.
    totals = (window.total for window in windows)
    by_model = max(totals, key=lambda total: total.effective, default=UsageLine(weighed)).by_model
    shown = ReportDocument(
        {
            "version": VERSION,
            "partial": not coverage.complete,
            "windows": [window.to_json(now) for window in windows],
            "expired": [{"kind": r.kind, "reset_at": _iso(r.resets_at)} for r in over],
            **weights.to_json(weighed, by_model),
        }
    )
    if not last:
        shown.json["note"] = NO_READING
        shown.say(NO_READING)
        return shown
    shown.add(Title(f"Limits, {time.strftime('%a %d %b %H:%M %Z', time.localtime(now))}"))
    for window in windows:
        shown.add(*_state(window, now))
    for reading in over:
        fate = "has no recent reading"
        if reading.resets_at:
            fate = f"reset at {moment(reading.resets_at, now)}, and has no reading since"
        shown.say(f"The {reading.name} limit {fate}.")
    for window in windows:
        if (start := window.reading.started_at) is not None:
            shown.add(*_use(window, moment(start, now), top))
    notes = [_UNSEEN] if windows else []
    if by_model:
        notes.append("Shares are of effective tokens, and your plan may weigh models otherwise.")
        notes.append(f"Effective tokens = {weights.formula(weighed, by_model)}.")
    shown.notes([*notes, *coverage.warnings()])
    return shown


def _state(window: LimitWindow, now: float) -> Iterator[Block]:
    reading, pace = window.reading, window.pace
    used = f"{reading.name.capitalize()} limit: {reading.percent_used:g}% used"
    age = now - reading.read_at
    yield Paragraph(f"{used}, read {f'{span(age)} ago' if age >= 60 else 'just now'}")
    if not (reset := reading.resets_at):
        yield Paragraph("When it resets is unknown.", "  ")
        return
    yield Paragraph(f"It resets at {moment(reset, now)}, in {span(reset - now)}.", "  ")
    if reading.percent_used >= FULL:
        yield Paragraph("It is used up.", "  ", style="red")
    elif pace:
        hours, unit = (24, "a day") if reading.kind == "seven_day" else (1, "an hour")
        rate = f"At the pace so far, {pace.percent_per_hour * hours:.1f}% {unit}, it"
        if pace.runs_out_at is None:
            yield Paragraph(f"{rate} lasts until then.", "  ")
        else:
            end = moment(pace.runs_out_at, now)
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
        labels = _labels(window, view)
        rows = top_rows([(labels[name], line) for name, line in lines.items()], top)
        for place, (label, parts) in enumerate(rows):
            tokens = sum(line.effective for line in parts)
            share = f"{tokens / total.effective:.0%}" if tokens else UNKNOWN
            table.add("" if place else view.removesuffix("s"), label, effective(*parts), share)
    yield table


def _labels(window: LimitWindow, view: str) -> dict[str, str]:
    if view == "models":
        return {name: name for name in window.used[view]}
    by_project = projects.project_names(window.used["projects"])
    if view == "projects":
        return by_project
    sessions = projects.distinct_names(window.used[view], lambda session: session[:8])
    return {
        name: f"{label} {by_project[window.project_of[name]]}" for name, label in sessions.items()
    }

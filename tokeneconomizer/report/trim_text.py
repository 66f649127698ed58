"""`te trim` for people, and as JSON."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

from tokeneconomizer.base.text import BYTES_PER_TOKEN, decode, plural, printable
from tokeneconomizer.claude import folders
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.claude.trim import trims
from tokeneconomizer.claude.trim.trims import Entry
from tokeneconomizer.cost.unused import ToolHistory, Unused, UnusedReport
from tokeneconomizer.report.document import Block, Listing, Notes, Paragraph, ReportDocument
from tokeneconomizer.report.table import DataTable, first_few

VERSION = 1
OUT_OF_REACH = (
    "Trims live in Claude Code's settings, so TE_DISABLE=1 does not switch them off, and "
    "`claude plugin uninstall` does not remove them."
)
_NAMES_SHOWN = 8


def too_little_history(history: ToolHistory, least: int) -> str:
    return (
        f"Too little history to tell what is unused: {plural(history.sessions, 'session')}, "
        f"and {least:,} are needed. {_one_offs(history)}Come back later, or lower --min-sessions."
    )


def _one_offs(history: ToolHistory) -> str:
    runs = f"One-off runs, such as claude -p, are not counted: {history.one_offs:,}. "
    return runs if history.one_offs else ""


def document(
    history: ToolHistory,
    found: UnusedReport,
    earlier: list[Entry],
    change: list[str],
    now: list[Entry] | None,
) -> ReportDocument:
    """`earlier` was in force before, and `now` is in force if the change was applied."""
    shown = ReportDocument()
    shown.add(_proposal(history, found))
    shown.notes(notes(history, found, earlier))
    shown.add(Listing(change, diff=True))
    if not any(unused.entries for unused in found.proposed):
        return shown
    if now is None:
        shown.say("Nothing was changed. Add --apply to write this, or --keep NAME to spare one.")
    else:
        shown.say("Applied. New sessions start without them; a hidden skill still runs as /name.")
        _add_undoing(shown, now)
    return shown


def _proposal(history: ToolHistory, found: UnusedReport) -> Block:
    title = f"Never used in {plural(history.sessions, 'session')}"
    if not found.proposed:
        if history.records_prefix:
            return Paragraph(f"Nothing to trim in {plural(history.sessions, 'session')}.")
        return Paragraph(
            "What is unused is unknown: these transcripts do not record the tools and skills "
            "on offer. A current Claude Code does; try again after some sessions with it."
        )
    total = sum(unused.bytes for unused in found.proposed)
    table = DataTable(
        [title, "Kind", "Sessions", "Bytes per request", "Tokens, estimated"],
        footer=["Total", "", "", total, f"~{_tokens(total):,}"],
    )
    for unused in found.proposed:
        kind, name = prefix.KIND_NAMES[unused.piece.kind], unused.piece.name
        table.add(name, kind, unused.sessions, unused.bytes, f"~{_tokens(unused.bytes):,}")
    return table


def notes(history: ToolHistory, found: UnusedReport, in_force: list[Entry]) -> Iterator[str]:
    if not history.complete:
        yield (
            "PARTIAL: there was no time to read all history, so something listed may be in use. "
            "Run te trim in a terminal."
        )
    if shortened := sum(unused.is_shortened for unused in found.too_small):
        yield f"The plugin already shortens the rest ({shortened:,}): a setting would gain little."
    if small := [unused for unused in found.too_small if not unused.is_shortened]:
        yield f"Unused, but too small to be worth a setting: {_names(small)}."
    if found.too_new:
        yield f"Unused so far, but too new or in too few sessions: {_names(found.too_new)}."
    for reason, spared in found.spared.items():
        yield f"Unused but left alone, as {reason}: {_names(spared)}."
    if history.one_offs:
        yield _one_offs(history).strip()
    if found.out_of_reach:
        size = sum(unused.bytes for unused in found.out_of_reach)
        yield (
            f"Unused too ({size:,} bytes), but no setting hides a plugin's skill: "
            f"{_names(found.out_of_reach)}. Disable a plugin that you do not need with /plugin."
        )
    if in_force:
        yield f"Entries of earlier trims in force: {len(in_force):,}. te trim --undo removes them."
    if history.unopened:
        yield unopened(history)
    if history.unreadable:
        yield f"Unreadable transcript rows left out: {history.unreadable:,}."
    if history.left_out:
        yield f"Sessions not counted, as their id is no UUID: {history.left_out:,}."


def unopened(history: ToolHistory) -> str:
    return (
        f"Transcripts that cannot be opened: {len(history.unopened):,}, such as "
        f"{history.unopened[0]}. What they used is unknown: check their permissions."
    )


def diff(before: str, after: str) -> list[str]:
    """It shows no lines of context, since the file's other lines may hold keys."""
    name = folders.user_settings()
    old, new = (decode(text.encode()).splitlines() for text in (before, after))
    lines = difflib.unified_diff(old, new, name, f"{name} (trimmed)", n=0, lineterm="")
    return [printable(line, lines=True) for line in lines]


def _add_undoing(shown: ReportDocument, entries: list[Entry]) -> None:
    shown.say(f"{OUT_OF_REACH} To undo them, run `te trim --undo` or `te uninstall`.")
    steps = []
    for place in (trims.DENY, trims.SKILLS, trims.SERVERS):
        if names := [json.dumps(e.name, ensure_ascii=False) for e in entries if e.place == place]:
            steps.append(f"from {place}, remove {', '.join(names)}")
    lead = Paragraph(f"To undo them by hand, edit {folders.user_settings()}:", wrap=False)
    shown.add(lead, Notes(steps))


def to_json(
    history: ToolHistory, found: UnusedReport, least: int, in_force: list[Entry]
) -> dict[str, Any]:
    return {
        "version": VERSION,
        "partial": not history.complete or bool(history.unopened),
        "sessions": history.sessions,
        "min_sessions": least,
        "enough_history": history.sessions >= least,
        "prefix_recorded": history.records_prefix,
        "proposed": list(map(_fields, found.proposed)),
        "too_new": list(map(_fields, found.too_new)),
        "out_of_reach": list(map(_fields, found.out_of_reach)),
        "too_small": list(map(_fields, found.too_small)),
        "spared": [
            {**_fields(unused), "reason": reason}
            for reason, some in found.spared.items()
            for unused in some
        ],
        "one_off_runs": history.one_offs,
        "settings": folders.user_settings(),
        "in_force": [entry._asdict() for entry in in_force],
    }


def _fields(unused: Unused) -> dict[str, Any]:
    return {
        **unused.piece._asdict(),
        "sessions": unused.sessions,
        "bytes": unused.bytes,
        "shortened": unused.is_shortened,
        "estimated_tokens": _tokens(unused.bytes),
        "entries": [entry._asdict() for entry in unused.entries],
    }


def _tokens(size: int) -> int:
    return round(size / BYTES_PER_TOKEN)


def _names(some: list[Unused]) -> str:
    return first_few([unused.piece.name for unused in some], _NAMES_SHOWN)

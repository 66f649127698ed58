"""Comparing two sessions that exist already."""

import os
from collections.abc import Iterable
from pathlib import Path

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.bench.ab import regression, regression_report, session
from tokeneconomizer.bench.ab.document import Document
from tokeneconomizer.host.transcripts import find
from tokeneconomizer.ledger import reader
from tokeneconomizer.ledger.records import Record, ToolOutput

SHORT_ID = 8


def report(first: str, second: str, name: str | None) -> Document:
    """The first is the one with the plugin, unless only the second shows signs of it."""
    paths = [_transcript(first), _transcript(second)]
    if paths[0] == paths[1]:
        raise UserError("that is one session twice; name two")
    sessions = [session.read([path]) for path in paths]
    for path, found in zip(paths, sessions, strict=True):
        if not found.turns:
            raise UserError(f"{path} holds no model response; name a session's transcript")
    records = by_tool_call(reader.read(["tool_output"]))
    active = [s.hooked or any(call.id in records for call in s.calls) for s in sessions]
    if active == [False, True]:
        paths.reverse()
        sessions.reverse()
    ids = [Path(path).stem for path in paths]
    compared = regression.compare(name or ids[0][:SHORT_ID], sessions[0], sessions[1], records)
    document = regression_report.build([compared], {})
    doubt = ""
    if active[0] == active[1]:
        doubt = (
            f" That is the order given: the plugin shows in {'both' if active[0] else 'neither'}."
        )
    document.say(f"With the plugin: {ids[0]}. Without: {ids[1]}.{doubt}")
    document.json["sessions"] = {"with": ids[0], "without": ids[1], "verified": not doubt}
    return document


def by_tool_call(records: Iterable[Record]) -> dict[str, ToolOutput]:
    return {r.tool_use_id: r for r in records if isinstance(r, ToolOutput) and r.tool_use_id}


def _transcript(given: str) -> str:
    """A transcript's path, from that or from the start of a session's id."""
    if os.path.isfile(given):
        return os.path.realpath(given)
    owners = ((path, *find.owner(path)[1:]) for path, _, _ in find.everywhere())
    found = [path for path, name, agent in owners if not agent and name.startswith(given.lower())]
    if len(found) > 1:
        raise UserError(
            f"{len(found):,} sessions start with {given}; give more of the id, or a path"
        )
    if not found:
        raise UserError(
            f"{given} is neither a transcript nor a session's id; see te usage --by session"
        )
    return found[0]

"""Comparing two sessions that exist already."""

import os
from pathlib import Path

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.lab.ab import evidence, regression, regression_report
from tokeneconomizer.ledger import reader
from tokeneconomizer.report.document import ReportDocument

SHORT_ID = 8
_KINDS = ("session", "prompt", "tool_output", "guard")
_HOOKS_AHEAD_SECONDS = 3600  # a session's start is recorded before its transcript's first row


def report(first: str, second: str, name: str | None) -> ReportDocument:
    """The first is the one with the plugin, unless only the second shows signs of it."""
    paths = [_transcript(first), _transcript(second)]
    if paths[0] == paths[1]:
        raise UserError("that is one session twice; name two")
    found = [_evidence(path) for path in paths]
    active = list(map(_shows_plugin, found))
    if active == [False, True]:
        paths.reverse()
        found.reverse()
    ids = [Path(path).stem for path in paths]
    compared = regression.compare(name or ids[0][:SHORT_ID], found[0], found[1].session)
    document = regression_report.build([compared], {})
    doubt = ""
    if active[0] == active[1]:
        where = "both" if active[0] else "neither"
        doubt = f" That is the order given: the plugin shows in {where}."
    document.say(f"With the plugin: {ids[0]}. Without: {ids[1]}.{doubt}")
    document.json["sessions"] = {"with": ids[0], "without": ids[1], "verified": not doubt}
    return document


def _evidence(path: str) -> evidence.Evidence:
    read = evidence.read_session([path])
    if not read.turns:
        raise UserError(f"{path} holds no model response; name a session's transcript")
    calls, name = {call.id for call in read.calls}, Path(path).stem
    records = reader.read(_KINDS, since=read.began and read.began - _HOOKS_AHEAD_SECONDS)
    return evidence.Evidence(
        read, [r for r in records if r.session == name or r.get("tool_use_id") in calls]
    )


def _shows_plugin(found: evidence.Evidence) -> bool:
    # No hook reports a shortened failure, but its text names the saved original.
    failures = (call.text for call in found.session.calls if call.failed)
    shortened = any("/tool-results/te-" in result for result in failures)
    return (
        bool(found.records or found.session.rewritten_results) or found.session.hooked or shortened
    )


def _transcript(given: str) -> str:
    """A transcript's path, from that or from the start of a session's id."""
    if os.path.isfile(given):
        if not (path := os.path.realpath(given)).endswith(find.SUFFIX):
            raise UserError(f"{given} is no transcript: its name must end in {find.SUFFIX}")
        return path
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

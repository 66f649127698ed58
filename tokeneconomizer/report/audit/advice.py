"""What each part of an audit is called, and the one thing to do about each line."""

from typing import NamedTuple

from tokeneconomizer.report.audit import replay, requests, tally
from tokeneconomizer.report.audit.carry import NOT_ITEMISED
from tokeneconomizer.report.audit.tally import Account
from tokeneconomizer.transcript import prefix
from tokeneconomizer.transcript.prefix import Piece
from tokeneconomizer.trim import trims

HOLD = "te config set cold_cache.hold true"
_FILTER = "add a filter: te filters"


class About(NamedTuple):
    title: str
    estimate: bool
    counts: str  # what a line's count is of
    action: str


PARTS = {
    tally.PREFIX: About("Fixed prefix", True, "Requests", "drop the unused: te trim"),
    tally.REWRITES: About("Cache rewrites", True, "Times", "/clear after a long break"),
    tally.TOOL_OUTPUT: About("Tool output", True, "Results", "/clear between tasks"),
    tally.READS: About("Repeated reads", True, "Times", "ask Claude not to reread"),
    tally.LOOPS: About("Failure loops", True, "Repeats", "te config set loops.stop true"),
    tally.SUBAGENTS: About("Subagents", False, "Requests", "delegate fewer, narrower tasks"),
    tally.OUTPUT: About("Claude's output", False, "Requests", "lower /effort for routine work"),
    tally.SIDE: About("Side requests", False, "Times", "/clear instead of compacting"),
    tally.OVERHEAD: About("Plugin overhead", False, "", "check what it did: te routing"),
    tally.UNKNOWN: About("Unknown context", False, "Requests", "raise cleanupPeriodDays"),
    tally.REMAINDER: About("Remainder", True, "", "/compact sooner"),
}
UNREAD = "run te audit in a terminal"

_FOR_CAUSE = {
    requests.IDLE: HOLD,
    requests.SWITCH: "switch models right after /clear",
    requests.OTHER: "change tools between sessions",
}
_FOR_TOOL = {
    "Read": "name the lines that matter",
    "Grep": "narrow the search",
    "Glob": "narrow the search",
    "Agent": "ask for a shorter report",
    "Task": "ask for a shorter report",
}
_FOR_REASON = {
    "compressed": "keep te on: a filter fits",
    "verbatim": "ask for a part of it",
    "compound": "run one command at a time",
    "readback": "grep the original",
    "no_filter": _FILTER,
    "unrecognised": _FILTER,
}
_ASK_FOR_LESS = "ask for less output"


def for_line(account: Account, used: set[Piece], shortened: set[str]) -> str:
    """`shortened`: the commands and tools of which today's filters would take some output."""
    part, kind, name = account
    if part == tally.PREFIX:
        return _for_piece(Piece(kind, name), used)
    if part == tally.REWRITES:
        return _FOR_CAUSE[name]
    if part == tally.TOOL_OUTPUT and name in shortened:
        return _FOR_REASON["compressed"]
    if part == tally.TOOL_OUTPUT:
        return _FOR_TOOL.get(name, _ASK_FOR_LESS)
    if part == tally.SIDE and name == "advisor":
        return "consult the advisor less"
    return PARTS[part].action


def for_output(output: replay.Output) -> str:
    return _FOR_REASON.get(output.reason) or _FOR_TOOL.get(output.name, _ASK_FOR_LESS)


def _for_piece(piece: Piece, used: set[Piece]) -> str:
    if piece == NOT_ITEMISED:
        return "see /context in a session"
    if piece.kind == prefix.MEMORY:
        return "shorten it"
    if piece.kind == prefix.SYSTEM or trims.is_core(piece):
        return "keep it: Claude needs it"
    if piece in used:
        return "keep it: it is in use"
    return "unused here: te trim" if trims.entries_for(piece) else "unused here: see /plugin"

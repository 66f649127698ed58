"""rustc's and clippy's diagnostics. An error keeps its whole block; lints are grouped by rule."""

import re
from itertools import pairwise

from tokeneconomizer.output.filters._findings import Findings

_START = re.compile(r"(warning|error)(?:\[\w+\])?: (.+)")
_ARROW = re.compile(r" *--> (.+)")
_MARKED = re.compile(r" +[|=](?!=)| *\d+ +[|+~-]|\.\.\.|(?:help|note): | *(?:-->|:::) ")
# An indented line with no mark is more of a note, or another program's. Its block is not moved.
_INSIDE = re.compile(rf"{_MARKED.pattern}|  +\S")
_RULE = re.compile(r"index\.html#(\w+)|`#\[(?:warn|deny)\((?:clippy::)?(\w+)\)\]`|`-D ([\w-]+)` i")
_ABOUT_THE_RULE = ("= help: for further information", "= help: to override", "= note: `")
_QUOTED = re.compile(r"`[^`]*`")
_UNDERLINE = re.compile(r"^(?:= |\.\.\.|\|)(?:[ |^_+~/-]*(?: |$))?")
_SOURCE = re.compile(r"\d+ +([|+~-])(.*)")


def condense(lines: list[str], *, tight: bool) -> tuple[list[str], bool]:
    """The lines with their diagnostics shortened, and whether they had any."""
    findings, at, found = Findings(), 0, False
    rule_of: dict[str, str] = {}  # rustc names a rule only the first time that it fires
    while at < len(lines):
        start = _START.fullmatch(lines[at])
        arrow = _ARROW.fullmatch(lines[at + 1]) if start and at + 1 < len(lines) else None
        if not start or not arrow:
            findings.other(lines[at])
            at += 1
            continue
        found, end = True, at + 2
        while end < len(lines) and _INSIDE.match(lines[end]):
            end += 1
        block = [line for line in lines[at + 2 : end] if line.strip(" |")]
        shape = _QUOTED.sub("", start[2])
        if named := _RULE.search("\n".join(block)):
            rule_of[shape] = (named[1] or named[2] or named[3]).replace("-", "_")
        is_whole = start[1] == "error" and shape not in rule_of and not tight
        if is_whole or not all(map(_MARKED.match, block)):
            for line in (lines[at], lines[at + 1], *block):
                findings.other(line)
        else:
            rule = f"{lines[at].partition(':')[0]} {rule_of.get(shape, '')}".rstrip()
            findings.add(rule, arrow[1], start[2])
            _add_details(findings, block, with_source=not tight)
        at = end
    return findings.lines(), found


def _add_details(findings: Findings, block: list[str], *, with_source: bool) -> None:
    """What the block says: its labels, help and notes, and the source if that is wanted."""
    in_help = False
    numbered = [bool(_SOURCE.fullmatch(line.lstrip())) for line in block]
    is_excerpt = any(map(all, pairwise(numbered)))  # of several lines, whose layout counts
    for line in block:
        text = line.lstrip()
        if text.startswith(_ABOUT_THE_RULE):
            continue
        in_help = in_help or text.startswith("help: ")
        if source := _SOURCE.fullmatch(text):
            code = source[2] if is_excerpt else f" {source[2].strip()}"
            if with_source or in_help:
                # A fix is right for its own place only, so findings with two fixes stay two.
                findings.detail(source[1] + code, example=not in_help)
        elif text.startswith(("|", "= ", "help: ", "note: ", "...")):
            if said := _UNDERLINE.sub("", text):
                findings.detail(said)
        else:
            findings.detail(line)

"""tsc: errors grouped by code, plain or with --pretty."""

import re

from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short

_ERROR = re.compile(r"(\S.{0,300}?(?:\(\d+,\d+\)|:\d+:\d+))(?::| -) (error TS\d+): (.+)")
_SOURCE = re.compile(r" *\d+ ")
# How tsc goes on to explain an error. Any other line may be the heading of the next package.
_REASON = re.compile(
    r"(?:  )+(?:(?:Types?|Property|Argument of type|The types|Index signature for type) .*'|"
    r"Overload \d+ of |The last overload |Object literal may |(?:Target|Source) (?:req|has|prov))"
)


def shorten(run: Run) -> Short | None:
    findings, inside, dropped = Findings(), False, False
    lines = run.lines
    excerpts = _excerpts(lines)
    for at, line in enumerate(lines):
        if found := _ERROR.fullmatch(line):
            if inside := not _has_unknown_detail(lines, at, excerpts):
                findings.add(found[2], found[1], found[3])
            else:
                findings.other(line)
        elif inside and at in excerpts:
            dropped = True
        elif inside and line.startswith(" "):
            findings.detail(line[2:])
        else:
            findings.other(line)
            inside = inside and not line
    return Short(findings.lines(), "source excerpts" if dropped else "") if findings else None


def _excerpts(lines: list[str]) -> set[int]:
    """The places of --pretty's numbered source lines, and of their underlines."""
    underlined = (at for at, line in enumerate(lines[1:]) if _is_underline(line))
    return {at + step for at in underlined if _SOURCE.match(lines[at]) for step in (0, 1)}


def _has_unknown_detail(lines: list[str], error: int, excerpts: set[int]) -> bool:
    """Then the error is not grouped, so that it stays right above that line."""
    for at in range(error + 1, len(lines)):
        if lines[at] and at not in excerpts and not _REASON.match(lines[at]):
            return lines[at].startswith(" ") and not _ERROR.fullmatch(lines[at])
    return False


def _is_underline(line: str) -> bool:
    return "~" in line and not line.strip(" ~")

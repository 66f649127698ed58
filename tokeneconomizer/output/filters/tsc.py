"""tsc: errors grouped by code, plain or with --pretty."""

import re

from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short

_ERROR = re.compile(r"(\S.{0,300}?(?:\(\d+,\d+\)|:\d+:\d+))(?::| -) (error TS\d+): (.+)")
_SOURCE = re.compile(r" *\d+ ")


def shorten(run: Run) -> Short | None:
    findings, inside, dropped = Findings(), False, False
    for line, following in zip(run.lines, [*run.lines[1:], ""], strict=True):
        if found := _ERROR.fullmatch(line):
            findings.add(found[2], found[1], found[3])
            inside = True
        elif inside and (_is_underline(line) or (_is_underline(following) and _SOURCE.match(line))):
            dropped = dropped or bool(line)
        elif inside and line.startswith(" "):
            findings.detail(line[2:] if line.startswith("  ") else line)
        elif line:
            findings.other(line)
            inside = False
    return Short(findings.lines(), "source excerpts" if dropped else "") if findings else None


def _is_underline(line: str) -> bool:
    return "~" in line and not line.strip(" ~")

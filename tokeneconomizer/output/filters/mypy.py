"""mypy: errors grouped by code, each with its notes."""

import re

from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short

_LINE = re.compile(r"([^\s:][^:]*\.pyi?(?::\d+){1,4}): (error|note): (.+)")
LAST = re.compile(r"Found \d+ errors? in \d+ files? \(")
_CODE = re.compile(r"  \[([a-z-]+)\]$")


def shorten(run: Run) -> Short | None:
    if any(line.strip() and not line.strip(" ^~") for line in run.lines):
        return None  # --pretty wraps its messages and was asked for
    findings, last_location = Findings(), None
    for line in run.lines:
        found = _LINE.fullmatch(line)
        if found and found[2] == "error" and (code := _CODE.search(found[3])):
            findings.add(f"error [{code[1]}]", found[1], found[3][: code.start()])
            last_location = found[1]
        elif found and found[1] == last_location:
            findings.detail(f"{found[2]}: {found[3]}")
        else:
            findings.other(line)
            last_location = None
    return Short(findings.lines()) if findings else None

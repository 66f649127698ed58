"""ruff check, in its full and concise formats."""

import re

from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short

_RULE = r"((?:[A-Z]{1,6}\d{1,4}|[a-z]+(?:-[a-z]+)+|SyntaxError):?(?: \[\*\])?) (.+)"
_HEADING = re.compile(_RULE)
_ONE_LINE = re.compile(rf"(\S[^:]*(?::cell \d+)?:\d+:\d+): {_RULE}")
LAST = re.compile(r"Found \d+ errors?\b")
_ARROW = re.compile(r" *--> (.+:\d+:\d+)")
_SOURCE = re.compile(r"(?: *\d+)? +[|+-](?: |$)| *\d+ *$|\.\.\.$| *:::")


def shorten(run: Run) -> Short | None:
    findings, inside, dropped = Findings(), False, False
    helped: set[str] = set()
    rule = ""
    for line, following in zip(run.lines, [*run.lines[1:], ""], strict=True):
        if (arrow := _ARROW.fullmatch(following)) and (heading := _HEADING.fullmatch(line)):
            rule, inside = heading[1].replace(":", ""), True
            findings.add(rule, arrow[1], heading[2])
        elif found := _ONE_LINE.fullmatch(line):
            rule, inside = found[2].replace(":", ""), False
            findings.add(rule, found[1], found[3])
        elif inside and (advice := line.lstrip(" =")).startswith(("help: ", "note: This is a")):
            dropped = True
            if rule not in helped and advice.startswith("help: "):  # one example is enough
                findings.detail(advice, example=True)
                helped.add(rule)
        elif inside and (_SOURCE.match(line) or _ARROW.fullmatch(line)):
            dropped = True
        else:
            inside = False
            findings.other(line)
            helped = set() if line else helped
    left_out = "source excerpts and repeated advice" if dropped else ""
    return Short(findings.lines(), left_out) if findings else None

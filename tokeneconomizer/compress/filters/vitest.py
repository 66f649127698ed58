"""vitest's default, verbose and dot reports."""

import re

from tokeneconomizer.compress.filters import _javascript
from tokeneconomizer.compress.run import Run, Short

_TOTAL = re.compile(r" +(?:Test Files|Tests|Errors)  (?:\d|no tests)")
# Passes go to stdout and errors to stderr, so a pass can arrive in the middle of the errors.
_PASSED = re.compile(r" ✓ .{0,300}?\.\w+ (?:> |\(\d+ tests?)")
_NOISE = re.compile(r" +(?:RUN  v\d|Start at  \d|Duration  \d)|·+$|⎯+(?:\[\d+/\d+\]⎯*)?$")


def shorten(run: Run) -> Short | None:
    totals = [line for line in run.lines if _TOTAL.match(line)]
    if not any("Test Files" in line for line in totals):
        return None
    kept: list[str] = []
    in_errors = failed = False
    for line in run.lines:
        if _TOTAL.match(line):
            kept.append(" ".join(line.split()))
            in_errors = False
        elif _NOISE.match(line) or _PASSED.match(line):
            continue
        elif line.startswith("⎯"):
            kept.append(f"= {line.strip('⎯ ')} =")
            in_errors = failed = True
        elif in_errors or not (line.startswith(" ") and line.lstrip().startswith("✓ ")):
            kept.append(line)
    passed = not failed and all("passed" in line and "failed" not in line for line in totals)
    return Short(_javascript.failures(kept), "passing tests, source context", all_passed=passed)

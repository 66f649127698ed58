"""vitest's default, verbose and dot reports."""

import re

from tokeneconomizer.output import causes
from tokeneconomizer.output.filters import _javascript
from tokeneconomizer.output.run import Run, Short, long_times
from tokeneconomizer.output.shell.command import Simple

_TOTAL = re.compile(r" +(?:Test Files|Tests|Errors)  (?:\d|no tests)")
# Passes go to stdout and errors to stderr, so a pass can arrive in the middle of the errors.
_PASSED = re.compile(r" ✓ .{0,300}?\.\w+ (?:> |\(\d+ tests?)")
_NOISE = re.compile(r" +(?:RUN  v\d|Start at  \d)|·+$|⎯+(?:\[\d+/\d+\]⎯*)?$")
_RUN = re.compile(r" +RUN  v\d")
_TICK = re.compile(r"   +✓ | ✓ .* \d+ms$| ✓ \S+ +\(\d+")
# More than a pass: skips in the file, a pass on a later try, and what --logHeapUsage asks for.
_REMARK = re.compile(r"\| \d+ (?:skipped|todo)|\((?:retry|repeat) x\d|MB heap used")
_FAILURE = re.compile(r" FAIL  |Test Files |= ")
LAST = re.compile(r" +Duration  \d")


def opening(_: Simple) -> re.Pattern[str]:
    return _RUN


def shorten(run: Run) -> Short | None:
    totals = [line for line in run.lines if _TOTAL.match(line)]
    if not any("Test Files" in line for line in totals):
        return None
    kept: list[str] = []
    in_errors = in_print = failed = False
    # What comes before vitest's own heading is another step's.
    start = next((n for n, line in enumerate(run.lines) if _RUN.match(line)), 0)
    for line in run.lines[start:]:
        in_print = line.startswith(("stdout | ", "stderr | ")) or (in_print and bool(line))
        if _TOTAL.match(line):
            kept.append(" ".join(line.split()))
            in_errors = False
        elif (in_print and not _PASSED.match(line)) or _REMARK.search(line):
            kept.append(line)
        elif LAST.match(line):
            kept.append(" ".join(line.split() if long_times(line) else line.split()[:2]))
        elif _NOISE.match(line) or _PASSED.match(line):
            continue
        elif line.startswith("⎯"):
            kept.append(f"= {line.strip('⎯ ')} =")
            in_errors = failed = True
        elif in_errors or not _TICK.match(line):
            kept.append(line)
    passed = not failed and all("passed" in line and "failed" not in line for line in totals)
    lines = [*run.lines[:start], *_javascript.failures(kept)]
    short = Short(lines, "passing tests, source context", all_passed=passed)
    return causes.merged(short, _FAILURE, _javascript.PLACE)

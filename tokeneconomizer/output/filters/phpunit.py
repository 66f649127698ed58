"""PHPUnit's progress and TestDox reports."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

LAST = re.compile(r"OK \(\d+ tests?, |Tests: \d+, Assertions: ")
_BANNER = re.compile(r"PHPUnit \d\S* .*by Sebastian Bergmann")
_NOISE = re.compile(r"\.+ +\d+ / \d+ \( *\d+%\)$| ✔ \S")


def shorten(run: Run) -> Short | None:
    totals = [line for line in run.lines if LAST.match(line)]
    if not totals:
        return None
    start = next((at for at, line in enumerate(run.lines) if _BANNER.match(line)), 0)
    kept = [*run.lines[:start], *without_noise(run.lines[start:], _NOISE.match)]
    return Short(kept, "passing tests", all_passed=all(line[:2] == "OK" for line in totals))

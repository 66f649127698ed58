"""mocha's spec and dot reports."""

import re

from tokeneconomizer.compress.filters import _javascript
from tokeneconomizer.compress.run import Run, Short

_PASSING = re.compile(r"  (\d+) passing \(\w+\)")
_FAILURE = re.compile(r"  \d+ failing$| +\d+\) ")


def shorten(run: Run) -> Short | None:
    totals = [(n, found[1]) for n, line in enumerate(run.lines) if (found := _PASSING.match(line))]
    if not totals:
        return None
    end = totals[-1][0]
    tree = [line for line in _javascript.without_passes(run.lines[:end]) if line.strip(" .․")]
    passed = all(count != "0" for _, count in totals) and not any(map(_FAILURE.match, run.lines))
    kept = [*tree, *_javascript.failures(run.lines[end:])]
    return Short(kept, "passing tests, library frames", all_passed=passed)

"""mocha's spec and dot reports."""

import re

from tokeneconomizer.output.filters import _javascript
from tokeneconomizer.output.run import Run, Short, without_noise

_PASSING = re.compile(r"  (\d{1,9}) passing \(\w+\)")
_DOTS = re.compile(r"  [.․]+")
_FAILURE = re.compile(r"  \d+ failing$| +\d+\) ")


def shorten(run: Run) -> Short | None:
    totals = [(n, found[1]) for n, line in enumerate(run.lines) if (found := _PASSING.match(line))]
    if not totals:
        return None
    end = totals[-1][0]
    counted, tree = sum(int(count) for _, count in totals), run.lines[:end]
    if ticks := sum(map(_javascript.is_tick, tree)):
        if ticks > counted:
            return None  # some ticks are not mocha's
        tree = _javascript.without_passes(tree)
    else:
        tree = without_noise(tree, _DOTS.fullmatch)
    passed = all(count != "0" for _, count in totals) and not any(map(_FAILURE.match, run.lines))
    kept = [*tree, *_javascript.failures(run.lines[end:])]
    return Short(kept, "passing tests, library frames", all_passed=passed)

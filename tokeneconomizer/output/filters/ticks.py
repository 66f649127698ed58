"""A project's own test script, which ticks each check and then counts them.

A tick may mean anything, so ticks go only where the script's count of passes is exactly theirs.
"""

import re
from collections import Counter
from itertools import groupby

from tokeneconomizer.output.run import Run, Short

_TICK = re.compile(r" *[✓✔✅√]\ufe0f? ")
_COUNT = re.compile(
    r"(?i)\W{0,8}(?:(?:tests? )?passed: *(\d{1,9})\b|"
    r"(?:(?:results?|tests|total|summary): *|all )?(\d{1,9})(?:/\d+)? (?:tests |checks )?passed\b)"
)
_SCRIPT = re.compile(r"> \S+@\S* \S")  # npm starts another
_FEWEST = 10


def shorten(run: Run) -> Short | None:
    kept: list[str] = []
    part: list[str] = []
    for line in run.lines:
        count = _COUNT.match(line)
        if count or _SCRIPT.match(line):
            kept += [*_folded(part, int(count[1] or count[2]) if count else 0), line]
            part = []
        else:
            part.append(line)
    kept += part
    return Short(kept, "passing checks") if len(kept) < len(run.lines) else None


def _folded(lines: list[str], passes: int) -> list[str]:
    """A heading may have a tick too, so the count may be that of one mark at one indent."""
    ticks = Counter(filter(None, map(_tick_of, lines)))
    counted = [tick for tick in ticks if passes in (ticks[tick], ticks.total())]
    if passes < _FEWEST or sum(ticks[tick] for tick in counted) != passes:
        return lines
    kept: list[str] = []
    for tick, group in groupby(lines, key=_tick_of):
        run = list(group)
        kept += [f"{tick}[{len(run):,} passed]"] if tick in counted and len(run) > 1 else run
    return kept


def _tick_of(line: str) -> str:
    found = _TICK.match(line)
    return found[0] if found else ""

"""RSpec's progress and documentation formats."""

import re
from itertools import groupby

from tokeneconomizer.output.run import Run, Short

LAST = re.compile(r"(\d+) examples?, (\d+) failures?(?:, (\d+) pending)?")
_DETAILS = ("Failures:", "Pending: ", "Finished in ")
_NOT_PASSED = re.compile(r" \((?:FAILED - \d+|PENDING: .*)\)$")
_FRAME = re.compile(r" +# \S+:\d+:in ")
_DOTS = re.compile(r"\.{20,}")
_FEWEST = 3


def shorten(run: Run) -> Short | None:
    totals = [found for line in run.lines if (found := LAST.match(line))]
    end = next((at for at, line in enumerate(run.lines) if line.startswith(_DETAILS)), None)
    if len(totals) != 1 or end is None:
        return None
    examples, failures, pending = (int(count or 0) for count in totals[0].groups())
    progress = _without_passes(run.lines[:end], examples - failures - pending)
    details = run.lines[end:]
    pairs = zip(["", *details], details, strict=False)
    kept = [*progress, *(line for before, line in pairs if not _is_gems_frame(line, before))]
    return Short(kept, "passing examples, gems' stack frames") if kept != run.lines else None


def _without_passes(lines: list[str], passes: int) -> list[str]:
    """A pass is a bare line, like one that a test prints, so their number must be exactly right."""
    indents = [len(line) - len(line.lstrip(" ")) for line in lines]
    # The indent of each line that may be a pass: one that is no heading and has no other verdict.
    leaves = [
        indent if 0 < indent >= below and not _NOT_PASSED.search(line) else 0
        for line, indent, below in zip(lines, indents, [*indents[1:], 0], strict=False)
    ]
    if sum(map(bool, leaves)) != passes:
        return [_counting_dots(line) for line in lines]
    kept: list[str] = []
    for indent, group in groupby(zip(leaves, lines, strict=True), key=lambda pair: pair[0]):
        run = [line for _, line in group]
        kept += [f"{' ' * indent}[{len(run):,} passed]"] if indent and len(run) >= _FEWEST else run
    return kept


def _counting_dots(line: str) -> str:
    if line.strip(".F*"):
        return line
    return _DOTS.sub(lambda dots: f"[{len(dots[0]):,} passed]", line)


def _is_gems_frame(line: str, before: str) -> bool:
    return "/gems/" in line and bool(_FRAME.match(line) and _FRAME.match(before))

"""Playwright's list and line reports."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

LAST = re.compile(r"  \d+ (?:passed \(|failed$|skipped$|flaky$|did not run$|interrupted$)")
_TEST = r"(?:\[[^\]]+\] › )?\S+:\d+:\d+ › "
# A pass on a retry stays: it is a flaky test.
_NOISE = re.compile(rf"  (?:✓|ok) +\d+ {_TEST}(?!.*\(retry #\d+\))|\[\d+/\d+\] {_TEST}| +─{{20,}}$")
_FAILING_SOURCE = re.compile(r" +> +(\d{1,9}) \|")
_SOURCE = re.compile(r" +(\d{1,9}) \|(?: |$)")
_BEFORE, _AFTER = 2, 3


def shorten(run: Run) -> Short | None:
    if not any(map(LAST.match, run.lines)):
        return None
    context = _source_context(run.lines)
    lines = [line for at, line in enumerate(run.lines) if at not in context]
    kept = without_noise(lines, _NOISE.match)
    kept = [line.rstrip("─ ") if line.endswith("───") else line for line in kept]
    totals = [line for line in kept if LAST.match(line)]
    passed = all(" passed (" in line for line in totals)
    return Short(kept, "passing tests, source context", all_passed=passed)


def _source_context(lines: list[str]) -> set[int]:
    """The lines around each failing line and its caret, known by their numbers."""
    places = set()
    for at, line in enumerate(lines):
        if failing := _FAILING_SOURCE.match(line):
            for step in range(-_BEFORE, _AFTER + 1):
                place = at + step + (step > 0)
                source = _SOURCE.match(lines[place]) if 0 <= place < len(lines) else None
                if source and int(source[1]) == int(failing[1]) + step:
                    places.add(place)
    return places

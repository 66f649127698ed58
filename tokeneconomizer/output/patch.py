"""Finding the hunks of a unified diff."""

import re

HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")


def hunk_end(lines: list[str], at: int) -> tuple[int, bool]:
    """Where the hunk that starts at `at` ends, and whether it has all the lines that it counts."""
    if not (found := HUNK.match(lines[at])):
        return at, False
    old, new, end = int(found[2] or 1), int(found[4] or 1), at + 1
    while end < len(lines) and (old > 0 or new > 0 or lines[end].startswith("\\")):
        mark = lines[end][:1] or " "
        if mark not in " +-\\":
            break
        old, new, end = old - (mark in " -"), new - (mark in " +"), end + 1
    return end, not (old or new)


def extents(lines: list[str]) -> list[tuple[int, int]]:
    """The start and end of each hunk, whole or not."""
    found, at = [], 0
    while at < len(lines):
        if (end := hunk_end(lines, at)[0]) > at:
            found.append((at, end))
        at = max(end, at + 1)
    return found

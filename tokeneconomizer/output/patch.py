"""Finding the hunks of a unified diff, and hiding them from filters that are not for diffs."""

import re

from tokeneconomizer.output.run import Short, split
from tokeneconomizer.output.terminal import without_escapes

HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@(.*)")
_STAND_IN = "\ue000"  # a private character, which starts no line that a filter knows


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


def _extents(lines: list[str]) -> list[tuple[int, int]]:
    """The start and end of each hunk, whole or not."""
    found, at = [], 0
    while at < len(lines):
        if (end := hunk_end(lines, at)[0]) > at:
            found.append((at, end))
        at = max(end, at + 1)
    return found


class HiddenPatches:
    """`text` has one line in place of each diff, in which every space and blank line counts."""

    def __init__(self, text: str) -> None:
        self.text, self._patches = text, {}
        if "@@ -" not in text:
            return
        lines, kept, at = split(text), [], 0
        for start, end in _extents(split(without_escapes(text))):
            stand_in = f"{_STAND_IN}{start}{_STAND_IN}"
            self._patches[stand_in] = "\n".join(lines[start:end])
            kept += [*lines[at:start], stand_in]
            at = end
        self.text = "\n".join([*kept, *lines[at:]])

    def put_back(self, short: Short) -> Short:
        lines = (self._patches.get(line, line) for line in short.text.split("\n"))
        return Short(lines, short.left_out, all_passed=short.all_passed)

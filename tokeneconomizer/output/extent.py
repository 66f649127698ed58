"""Keeping a filter within its own tool's output, where other steps print before and after it."""

import re
from collections.abc import Sequence

from tokeneconomizer.output import filters
from tokeneconomizer.output.run import Run, Short, split
from tokeneconomizer.output.terminal import without_escapes


def within_own(name: str, run: Run, *, exact: bool = False) -> Short | None:
    """The filter's result, with all before its first change and after its last as it was.

    A filter's module may have `LAST`: nothing below the last line that matches it is the tool's.
    With `exact`, the other steps' lines keep their colours too.
    """
    module, use = filters.load(name), filters.FILTERS[name]
    if use.patches or use.alone:
        return module.shorten(run)
    outside = split(run.raw) if exact else run.lines
    if len(outside) != len(run.lines):
        return None
    ends = _matching(getattr(module, "LAST", None), run.lines)
    end = ends[-1] + 1 if ends else len(outside)
    own = run if end == len(outside) else _part(run, run.lines[:end])
    if not (short := module.shorten(own)):
        return None
    old, new = own.lines, split(short.text) if short.text else []
    old_head, new_head = _same_start(old, new)
    old_tail, new_tail = _same_start(old[old_head:][::-1], new[new_head:][::-1])
    if ends:  # the report's last lines are the tool's, whether or not they have changed
        old_tail = new_tail = 0
    lines = [*outside[:old_head], *new[new_head : len(new) - new_tail], *outside[end - old_tail :]]
    return Short(lines, short.left_out, all_passed=short.all_passed)


def between_reads(name: str, run: Run, *, is_first: bool, is_last: bool) -> Short | None:
    """Beside a file's content, which may look like anything, only a whole report is shortened.

    The filter's module must have `opening(command)` and `LAST`. Each must match just once, and
    the report must stand at that end of the output where its step stands in the line.
    """
    module, raw = filters.load(name), split(run.raw)
    if not hasattr(module, "opening"):
        return None
    lines = split(without_escapes(run.raw))
    starts = _matching(module.opening(run.command), lines)
    ends = _matching(getattr(module, "LAST", None), lines)
    if len(starts) != 1 or len(ends) != 1 or starts[0] > ends[0]:
        return None
    start, end = starts[0], ends[0] + 1
    if is_last and "".join(lines[end:]).strip():
        return None
    if is_first and not all(line.endswith("%]") or not line for line in lines[:start]):  # progress
        return None
    if not (short := module.shorten(_part(run, raw[start:end]))):
        return None
    return Short([*raw[:start], short.text, *raw[end:]], short.left_out)


def _matching(pattern: re.Pattern[str] | None, lines: list[str]) -> list[int]:
    return [n for n, line in enumerate(lines) if pattern.match(line)] if pattern else []


def _part(run: Run, lines: list[str]) -> Run:
    return Run(run.command, "\n".join(lines), run.exit_code, tight=run.tight)


def _same_start(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines at the start of each are the same, if blank ones are not counted."""
    same = (0, 0)
    written = (((n, line) for n, line in enumerate(each, 1) if line.strip()) for each in (old, new))
    for (in_old, before), (in_new, after) in zip(*written, strict=False):
        if before != after:
            break
        same = (in_old, in_new)
    return same

"""bun test."""

import re

from tokeneconomizer.output.run import Run, Short

_END = re.compile(r"Ran \d+ tests? across \d+ files?\. ")
_BANNER = re.compile(r"bun test v\d\S* \(\w+\)")
_FILE = re.compile(r"\S+[._](?:test|spec)\.[cm]?[jt]sx?:")
_PASSES = re.compile(r" *(\d+) pass")
_FAILS = re.compile(r" *[1-9]\d* (?:fail|errors?)")
_CARET = re.compile(r"[ \t]*\^")
_FRAME = re.compile(r" {6}at \S.*\d\)?")
_SOURCE = re.compile(r" *(\d{1,9}) \| ")
_MOST_CONTEXT = 5


def shorten(run: Run) -> Short | None:
    ends = [at for at, line in enumerate(run.lines) if _END.match(line)]
    if not ends:
        return None
    start = next((at for at, line in enumerate(run.lines) if _BANNER.fullmatch(line)), 0)
    own = run.lines[start : ends[-1]]
    passed = not any(map(_FAILS.fullmatch, own))
    listed = _without_passes(own)
    kept = _without_context(listed, first_frame_only=passed or run.tight)
    gone = set(own) - set(listed)
    left_out = ["passing tests"] * any(line.startswith(("(pass) ", "✓ ")) for line in gone)
    left_out += ["source context and callers"] * (len(kept) < len(listed))
    if not left_out:
        return None
    lines = [*run.lines[:start], *kept, *run.lines[ends[-1] :]]
    return Short(lines, ", ".join(left_out), all_passed=passed and len(kept) == len(listed))


def _without_passes(lines: list[str]) -> list[str]:
    """And without the names of the files that had nothing else to say."""
    counted = sum(int(found[1]) for line in lines if (found := _PASSES.fullmatch(line)))
    # With colour a pass has a tick, which a test may print too.
    ticked = sum(line.startswith("✓ ") for line in lines) == counted
    kept: list[str] = []
    passing = False
    for line in lines:
        if not line and kept and _FILE.fullmatch(kept[-1]) and passing:
            kept.pop()
            continue
        passing = line.startswith("(pass) ") or (ticked and line.startswith("✓ "))
        if not (passing or _BANNER.fullmatch(line)) and (line or kept):
            kept.append(line)
    return kept


def _without_context(lines: list[str], *, first_frame_only: bool) -> list[str]:
    """Each error with its own line of source. Where all passed, its callers are of no interest."""
    kept: list[str] = []
    in_error = in_stack = False
    for line in lines:
        is_frame = bool(_FRAME.fullmatch(line))
        if _CARET.fullmatch(line) and kept and (source := _SOURCE.match(kept[-1])):
            failing = kept.pop()
            _drop_lines_before(kept, int(source[1]))
            kept.append(failing)
            in_error = True
        elif in_stack and not is_frame:
            in_error = False
        if not (in_stack and is_frame and first_frame_only):
            kept.append(line)
        in_stack = in_error and is_frame
    return kept


def _drop_lines_before(kept: list[str], failing: int) -> None:
    for number in range(failing - 1, max(failing - 1 - _MOST_CONTEXT, 0), -1):
        found = re.search(rf"(?:^| ){number} \|(?: |$)", kept[-1]) if kept else None
        if not found:
            return
        # `console.error("It broke:", error)` starts the source on the message's own line.
        if message := kept.pop()[: found.start()].rstrip():
            kept.append(message)
            return

"""What the reports of jest, vitest and mocha have in common."""

import re

from tokeneconomizer.output.run import without_places

_TICKS = ("✓ ", "✔ ", "√ ")
_EXCERPT = re.compile(r" *(?:> *)?\d+ ?\|| +\|[ \t]*\^")
_FRAME = ("at ", "❯ ")
_FRAMING = re.compile(
    r" *(?:at |❯ |● |= |(?:PASS|FAIL) |(?:> *)?\d+ ?\||Tests?\b|\d+ (?:passing|failing|pending)|"
    r"expect\(|[-+] (?:Expected|Received|expected)|console\.[a-z]+$)"
)
PLACE = re.compile(r" *(?:at .*:\d+.*|❯ .*:\d+:\d+|(?:> *)?\d+ ?\|.*)")
_LIBRARY = ("node:internal", "node_modules/", "(<anonymous>)")


def is_tick(line: str) -> bool:
    return line.startswith("  ") and line.lstrip(" ").startswith(_TICKS)


def without_passes(lines: list[str]) -> list[str]:
    """A tree of suites without its ticked tests, and without the headings that open with one."""
    dropped: set[int] = set()
    below = None  # the indent of the line below, if that was dropped
    for number in reversed(range(len(lines))):
        text = lines[number].lstrip(" ")
        indent = len(lines[number]) - len(text)
        # Below a line that is as deep, a heading cannot be told from what a test printed.
        above = lines[number - 1] if number else ""
        opens = indent and below == indent + 2 and not above.startswith(" " * indent)
        if is_tick(lines[number]) or (opens and _is_heading(text)):
            dropped.add(number)
            below = indent
        elif text:
            below = None
    return without_places(lines, dropped)


def _is_heading(text: str) -> bool:
    """As against a test that did not pass, or an error that a test printed."""
    number, bracket, _ = text.partition(") ")
    if text.startswith(("✕ ", "× ", "○ ", "- ", *_FRAME)) or (number.isdigit() and bracket):
        return False
    return not any(label in text.lower() for label in ("error:", "warning:"))


def failures(lines: list[str]) -> list[str]:
    """Error blocks with the failing line of each excerpt, and without the libraries' frames."""
    kept: list[str] = []
    excerpt: list[str] = []
    for line in [*lines, ""]:
        if _EXCERPT.match(line):
            excerpt.append(line)
            continue
        kept += _failing_lines(excerpt)
        excerpt = []
        follows_frame = bool(kept) and kept[-1].lstrip().startswith(_FRAME)
        in_library = line.lstrip().startswith(_FRAME) and any(part in line for part in _LIBRARY)
        if not (follows_frame and in_library):
            kept.append(line)
    return _without_layout(kept)


def _failing_lines(excerpt: list[str]) -> list[str]:
    carets = [n for n, each in enumerate(excerpt) if n and each.lstrip().startswith("|")]
    return [excerpt[n - 1] for n in carets] or excerpt


def _without_layout(lines: list[str]) -> list[str]:
    """Blank lines stay where they may be a part of a difference, or of what a test printed."""
    kept: list[str] = []
    blanks: list[str] = []
    for line in lines:
        if not line.strip():
            blanks.append(line)
            continue
        is_inside = kept and not (_FRAMING.match(kept[-1]) or _FRAMING.match(line))
        kept += [*blanks, line] if is_inside else [line]
        blanks = []
    return kept

"""What the reports of jest, vitest and mocha have in common."""

import re

_TICKS = ("✓ ", "✔ ", "√ ")
_EXCERPT = re.compile(r" *(?:> *)?\d+ ?\|| +\|[ \t]*\^")
_FRAME = ("at ", "❯ ")
_LIBRARY = ("node:internal", "node_modules/", "(<anonymous>)")


def without_passes(lines: list[str]) -> list[str]:
    """A tree of suites without its ticked tests, and without the headings that open with one."""
    kept: list[str] = []
    below = None  # the indent of the line below, if that was dropped
    for line in reversed(lines):
        text = line.lstrip(" ")
        indent = len(line) - len(text)
        if indent and (text.startswith(_TICKS) or (below == indent + 2 and _is_heading(text))):
            below = indent
        elif text:
            kept.append(line)
            below = None
    return kept[::-1]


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
        carets = [n for n, each in enumerate(excerpt) if n and each.lstrip().startswith("|")]
        kept += [excerpt[n - 1] for n in carets] or excerpt
        excerpt = []
        follows_frame = bool(kept) and kept[-1].lstrip().startswith(_FRAME)
        in_library = line.lstrip().startswith(_FRAME) and any(part in line for part in _LIBRARY)
        if line.strip() and not (follows_frame and in_library):
            kept.append(line)
    return kept

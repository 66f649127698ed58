"""A map of a page's Markdown with line numbers, in the room that there is."""

import re

from tokeneconomizer.base.text import size

_HEADING = re.compile(r"[-> \d.]*?(#{1,6}) (.*)")
_TARGET = re.compile(r"\]\(\S*?\)")
_LONGEST, _SHORTEST = 70, 40  # characters of one entry
_FEW_HEADINGS = 3
_OPENINGS = 20

Entry = tuple[int, int, str]  # line number, level, text


def outline(markdown: str, room: int) -> str:
    """At most `room` bytes. The deepest headings go first, and then some all along the page."""
    headings, openings = _entries(markdown)
    entries = headings
    if len(headings) < _FEW_HEADINGS:
        entries = sorted(headings + _spread(openings, _OPENINGS))
    if size(whole := _shown(entries, _LONGEST)) <= room:
        return whole
    if size(cut := _shown(entries, _SHORTEST)) <= room:
        return cut

    kept: list[Entry] = []
    for level in sorted({level for _, level, _ in entries}):
        of_level = [entry for entry in entries if entry[1] == level]
        for count in range(min(len(of_level), room // 8), -1, -1):
            more = sorted(kept + _spread(of_level, count))
            if size(_partial(more, len(entries))) <= room:
                break
        kept = more
        if count < len(of_level):
            break
    return _partial(kept, len(entries)) if kept else ""


def _entries(markdown: str) -> tuple[list[Entry], list[Entry]]:
    """The headings, and the other lines of text. A `#` in a code block starts no heading."""
    headings, openings, fence = [], [], ""
    for number, line in enumerate(markdown.split("\n"), 1):
        if fence:
            fence = "" if line == fence else fence
        elif line.startswith("```") and "`" not in line.lstrip("`"):
            fence = line[: len(line) - len(line.lstrip("`"))]
        elif found := _HEADING.match(line):
            headings.append((number, len(found[1]), f"{found[1]} {found[2]}"))
        elif len(line) > 20:
            openings.append((number, 7, line))
    return headings, openings


def _spread(entries: list[Entry], count: int) -> list[Entry]:
    count = min(count, len(entries))
    return [entries[n * len(entries) // count] for n in range(count)]


def _partial(entries: list[Entry], total: int) -> str:
    return f"{_shown(entries, _SHORTEST)}\n({len(entries):,} of {total:,} entries)"


def _shown(entries: list[Entry], width: int) -> str:
    lines = []
    for number, _, text in entries:
        plain = _TARGET.sub("]", text[:1_000])
        lines.append(f"{number}: {plain if len(plain) <= width else plain[: width - 1] + '…'}")
    return "\n".join(lines)

"""Output as a terminal would leave it: without escape codes and overwritten progress."""

import re

# Bounded, so that an escape that never ends costs no more than one that does.
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\)|\(B|[78=>])"
)
# Colour that is the message: the characters that a difference marks as gone or new, and the exact
# shades of a program that draws, such as a prompt.
_TELLING_COLOUR = re.compile(r"\x1b\[(?:4[12]m[^\s\x1b]|(?:\d{1,3};){0,4}(?:38;2|48;[25]);)")
_TO_LINE_START = re.compile(r"\x1b\[[01]?G")
_PROGRESS = re.compile(r"\d ?%|\d ?/ ?\d|\d ?[kKMG]i?B|--:--|[█━⠁-⣿]|^\s*[-\\|/]\s*$")
# Fields of a table, whose lines some programs end with a carriage return alone.
_FIELDS = re.compile(r"\t|;\S|[^\d\s],\S|\S,[^\d\s]|,(?!\d{3}\b)\d")
_ALARMS = ("error", "fail", "warn", "fatal", "panic", "exception", "denied", "refused")
_MORE_ALARMS = ("critical", "traceback", "timed out", "cannot", "could not", "unable", "abort")


def is_alarming(line: str) -> bool:
    """Whether the line may report trouble. Such a line is never dropped as noise."""
    return any(map(line.lower().__contains__, _ALARMS + _MORE_ALARMS))


def without_escapes(text: str) -> str:
    return _ESCAPE.sub("", text) if "\x1b" in text else text


def _without_decoration(text: str) -> str:
    if not _TELLING_COLOUR.search(text):
        return without_escapes(text)
    lines = text.split("\n")
    return "\n".join(x if _TELLING_COLOUR.search(x) else without_escapes(x) for x in lines)


def _is_progress(frame: str) -> bool:
    return bool(_PROGRESS.search(frame)) and not (is_alarming(frame) or _FIELDS.search(frame))


def as_shown(raw: str) -> tuple[str, bool]:
    """The text, and whether frames of a progress display were dropped from it."""
    text = _without_decoration(_TO_LINE_START.sub("\r", raw)) if "\x1b" in raw else raw
    if "\r" not in text:
        return text, False
    lines, dropped = [], False
    for line in text.replace("\r\n", "\n").split("\n"):
        if "\r" not in line:
            lines.append(line)
            continue
        *earlier, last = [frame for frame in line.split("\r") if frame.strip()] or [""]
        # A message that a later frame overwrote was still printed, so it stays.
        kept = [frame for frame in earlier if not _is_progress(frame)]
        dropped = dropped or len(kept) < len(earlier)
        lines += [*kept, last]
    return "\n".join(lines), dropped

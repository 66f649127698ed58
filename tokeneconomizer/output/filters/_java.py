"""What Maven's and Gradle's reports have in common."""

import re

_FRAME = re.compile(r"\s+at \S+\(")
_RUNNERS_FRAME = re.compile(
    r"\s+at (?:app//|java\.base(?:@[\d.]+)?/)?(?:org\.(?:junit|testng|gradle)|"
    r"org\.apache\.maven\.surefire|jdk\.internal\.reflect|sun\.reflect|java\.lang\.reflect)\."
)
_PLATFORM_FRAME = re.compile(r"\s+at java\.base[@/]")


def without_runner_frames(lines: list[str]) -> list[str]:
    """A stack's first frame stays, whoever it belongs to. Java's own go among the runner's."""
    kept, in_runner = [], False
    for before, line in zip(["", *lines], lines, strict=False):
        is_runners = _RUNNERS_FRAME.match(line) or (in_runner and _PLATFORM_FRAME.match(line))
        in_runner = bool(is_runners and _FRAME.match(before))
        kept += [] if in_runner else [line]
    return kept

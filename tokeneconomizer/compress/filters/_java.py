"""What Maven's and Gradle's reports have in common."""

import re

_FRAME = re.compile(r"\s+at \S+\(")
_RUNNERS_FRAME = re.compile(
    r"\s+at (?:app//|java\.base(?:@[\d.]+)?/)?(?:org\.(?:junit|testng|gradle)|"
    r"org\.apache\.maven\.surefire|jdk\.internal\.reflect|sun\.reflect|java\.lang\.reflect)\."
)


def without_runner_frames(lines: list[str]) -> list[str]:
    """A stack's first frame stays, whoever it belongs to."""
    return [
        line
        for before, line in zip(["", *lines], lines, strict=False)
        if not (_RUNNERS_FRAME.match(line) and _FRAME.match(before))
    ]

"""What a filter is given, and what it gives back."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby

from tokeneconomizer.output import terminal
from tokeneconomizer.output.shell.command import Simple

FEW_SKIPS = 10  # up to this many skipped tests are named
# How tools and task runners open a line that fails a run whose tests all passed.
_FAILURES = (
    *("FAIL ", "ERROR: ", "Error: ", "error: ", "fatal: ", "Traceback (", "Jest: ", "npm error "),
    *("npm ERR! ", "make: *** ", "error Command failed", "Segmentation fault", "Aborted", "Killed"),
)
_LONG_TIME = re.compile(
    r"(?<![\w.])(?:[1-9]\d{0,8}(?:\.\d+)? ?(?:s|sec|m|min)|[1-9]\d{3,9}(?:\.\d+)? ?ms)\b|"
    r"duration_ms:? [1-9]\d{3,9}"
)


class Run:
    """One command's output.

    `raw` is as it was printed. `text` and `lines` are as a terminal would show it: no colour, no
    overwritten progress. `tight` asks for the shortest form that still names every failure,
    because the usual one was too long for the host.
    """

    def __init__(self, command: Simple, raw: str, exit_code: int, *, tight: bool = False) -> None:
        self.command, self.raw, self.exit_code, self.tight = command, raw, exit_code, tight
        self.text, self.lost_progress = terminal.as_shown(raw)
        self.lines = split(self.text)


class Short:
    """A shorter form of the output.

    `left_out` names what is missing from it, for the note that gives the original's path; it is
    empty where nothing is. `all_passed` marks a test run's summary, which needs no such note.
    It does not hold where a line that stays reports a failure, such as a coverage threshold's.
    """

    def __init__(self, lines: Iterable[str], left_out: str = "", *, all_passed: bool = False):
        self.text = "\n".join(lines)
        self.left_out = left_out
        self.all_passed = all_passed and not any(
            line.startswith(_FAILURES) for line in split(self.text)
        )


def without_noise(
    lines: Iterable[str],
    is_noise: Callable[[str], object],
    counted_as: Callable[[str], str] = lambda _: "",
) -> list[str]:
    """The other lines, with the blank ones between them. Those beside noise are its layout.

    Noise that is `counted_as` something leaves its count, above the next line that stays.
    """
    kept: list[str] = []
    counts: Counter[str] = Counter()
    blanks: list[str] | None = None  # None after noise
    for line in lines:
        if not line.strip():
            if blanks is not None:
                blanks.append(line)
        elif is_noise(line):
            counts[counted_as(line)] += 1
            blanks = None
        else:
            kept += [*tally(counts), *(blanks or ()), line]
            counts.clear()
            blanks = []
    return kept + tally(counts)


def without_places(lines: list[str], noise: set[int]) -> list[str]:
    """As `without_noise`, where a line's place and not its text says that it is noise."""
    places = (at for at, line in enumerate(lines) if line.strip())
    return without_noise(lines, lambda _: next(places) in noise)


def tally(counts: Counter[str]) -> list[str]:
    return [f"{count:,} {label}" for label, count in counts.items() if label]


def by_stretch(
    lines: Iterable[str],
    is_known: Callable[[str], object],
    regroup: Callable[[list[str]], Iterable[str]],
) -> list[str]:
    """Regroups each unbroken stretch of known lines. Any other may head the lines below it."""
    kept: list[str] = []
    for known, group in groupby(lines, key=lambda line: bool(is_known(line))):
        stretch = list(group)
        kept += regroup(stretch) if known else stretch
    return kept


def long_times(text: str) -> set[str]:
    """The durations of a second or more. A shorter one tells a reader nothing."""
    return set(_LONG_TIME.findall(text))


def common_folder(paths: list[str]) -> str:
    """What all the paths start with, up to and with a slash."""
    same = os.path.commonprefix(paths)  # noqa: RUF071  # `commonpath` would rewrite the paths
    return same[: same.rfind("/") + 1]


def split(text: str) -> list[str]:
    """Lines end at a newline alone: a form feed or U+2028 belongs to its line."""
    return text.removesuffix("\n").split("\n")

"""What a filter is given, and what it gives back."""

import os
from collections.abc import Callable, Iterable

from tokeneconomizer.output import terminal
from tokeneconomizer.output.shell.command import Simple

FEW_SKIPS = 10  # up to this many skipped tests are named
# How tools and task runners open a line that fails a run whose tests all passed.
_FAILURES = (
    *("FAIL ", "ERROR: ", "Error: ", "error: ", "fatal: ", "Traceback (", "Jest: ", "npm error "),
    *("npm ERR! ", "make: *** ", "error Command failed", "Segmentation fault", "Aborted", "Killed"),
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


def without_noise(lines: Iterable[str], is_noise: Callable[[str], object]) -> list[str]:
    """The other lines, with the blank ones between them. Those beside noise are its layout."""
    kept: list[str] = []
    blanks: list[str] | None = None  # None after noise
    for line in lines:
        if not line.strip():
            if blanks is not None:
                blanks.append(line)
        elif is_noise(line):
            blanks = None
        else:
            kept += [*(blanks or ()), line]
            blanks = []
    return kept


def common_folder(paths: list[str]) -> str:
    """What all the paths start with, up to and with a slash."""
    same = os.path.commonprefix(paths)  # noqa: RUF071  # `commonpath` would rewrite the paths
    return same[: same.rfind("/") + 1]


def split(text: str) -> list[str]:
    """Lines end at a newline alone: a form feed or U+2028 belongs to its line."""
    return text.removesuffix("\n").split("\n")

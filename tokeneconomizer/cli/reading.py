"""Reading whole transcripts: with a progress bar in a terminal, and a deadline inside a hook."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from tokeneconomizer.cli.output import progress

SECONDS_IN_HOOK = 10.0
_BYTES_WORTH_A_BAR = 20_000_000

top_option = click.option(
    "--top",
    type=click.IntRange(min=1),
    default=5,
    show_default=True,
    metavar="N",
    help="How many lines each list shows.",
)


def in_hook() -> bool:
    """The slash command started this process, and a prompt waits for it."""
    return os.environ.get("TE_IN_HOOK", "") not in ("", "0")


def deadline(seconds: float | None = None) -> float:
    """On the monotonic clock."""
    allowed = SECONDS_IN_HOOK if seconds is None else seconds
    return time.monotonic() + allowed if in_hook() else float("inf")


@contextmanager
def progress_bar(size: int, label: str = "Reading transcripts") -> Iterator[Callable[[int], None]]:
    if size < _BYTES_WORTH_A_BAR:
        yield lambda _: None
    else:
        with progress(label, size) as advance:
            yield advance

"""Reading whole transcripts: with a progress bar in a terminal, and a deadline inside a hook."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from tokeneconomizer.cli.output import progress
from tokeneconomizer.ledger import index, ingest

Result = TypeVar("Result")

SECONDS_IN_HOOK = 10.0
IMPORT_SECONDS_IN_HOOK = 1.5
_BYTES_WORTH_A_BAR = 20_000_000


def in_hook() -> bool:
    """Whether the slash command started this process, so that a prompt is waiting for it."""
    return os.environ.get("TE_IN_HOOK", "") not in ("", "0")


def deadline(seconds: float | None = None) -> float:
    """When reading must stop, on the monotonic clock. Outside a hook there is no limit."""
    allowed = SECONDS_IN_HOOK if seconds is None else seconds
    return time.monotonic() + allowed if in_hook() else float("inf")


@contextmanager
def progress_bar(size: int, label: str = "Reading transcripts") -> Iterator[Callable[[int], None]]:
    if size < _BYTES_WORTH_A_BAR:
        yield lambda _: None
    else:
        with progress(label, size) as advance:
            yield advance


def with_current_ledger(
    work: Callable[[index.Index, ingest.Coverage], Result],
    since: float | None = None,
    is_traced: Callable[[index.Index], bool] = lambda _: False,
) -> Result:
    """Take in the new transcripts, then run `work`.

    A hook has little time, so transcripts that changed after `since` come first, and the import
    goes on in the background. The report must then say that it is partial: see Coverage.warnings.
    Elsewhere, where `is_traced` holds, their traces are derived in the same reading.
    """

    def run(ledger: index.Index) -> Result:
        backlog = ingest.Backlog(ledger)
        if in_hook():
            backlog.put_first(since or 0)
            if not backlog.take_in() and ledger.lasting:
                ingest.in_background()
        else:
            tracing = None
            if backlog.size and is_traced(ledger):
                from tokeneconomizer.cost import history  # it would slow every other report

                tracing = history.tracing(since)
            with progress_bar(backlog.size, "Importing transcripts") as advance:
                backlog.take_in(advance, tracing)
                advance(backlog.size)  # Fill the bar, though torn last lines were not read.
        return work(ledger, backlog.coverage)

    try:
        return index.consult(run, deadline(IMPORT_SECONDS_IN_HOOK))
    except KeyboardInterrupt:
        click.echo("Interrupted. What was imported is kept: run it again to go on.", err=True)
        raise click.exceptions.Exit(130) from None

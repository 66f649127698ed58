"""Bringing the ledger up to date before a report."""

from collections.abc import Callable
from typing import TypeVar

import click

from tokeneconomizer.cli import reading
from tokeneconomizer.ledger import index, ingest

Result = TypeVar("Result")

SECONDS_IN_HOOK = 1.5


def with_current_ledger(
    work: Callable[[index.Index, ingest.Coverage], Result], since: float | None = None
) -> Result:
    """Take in the new transcripts, then run `work`.

    Inside a hook that is cut short, what changed after `since` comes first, and the rest goes on
    in the background. The report must then say that it is partial: see Coverage.warnings.
    """

    def run(ledger: index.Index) -> Result:
        backlog = ingest.Backlog(ledger)
        if reading.in_hook():
            backlog.put_first(since or 0)
            if not backlog.take_in() and ledger.lasting:
                ingest.in_background()
        else:
            with reading.progress_bar(backlog.size, "Importing transcripts") as advance:
                backlog.take_in(advance)
                advance(backlog.size)  # torn last lines were left unread
        return work(ledger, backlog.coverage)

    try:
        return index.consult(run, reading.deadline(SECONDS_IN_HOOK))
    except KeyboardInterrupt:
        click.echo("Interrupted. What was imported is kept: run it again to go on.", err=True)
        raise click.exceptions.Exit(130) from None

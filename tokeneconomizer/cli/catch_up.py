"""Bringing the ledger up to date before a report."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

import click

from tokeneconomizer.cli.output import progress
from tokeneconomizer.ledger import index, ingest

Result = TypeVar("Result")

SECONDS_IN_HOOK = 1.5
_BYTES_WORTH_A_BAR = 20_000_000


def with_current_ledger(
    work: Callable[[index.Index, ingest.Coverage], Result], since: float | None = None
) -> Result:
    """Take in the new transcripts, then run `work`.

    Inside a hook that is cut short, what changed after `since` comes first, and the rest goes on
    in the background. The report must then say that it is partial: see Coverage.warnings.
    """
    in_hook = os.environ.get("TE_IN_HOOK", "") not in ("", "0")

    def run(ledger: index.Index) -> Result:
        backlog = ingest.Backlog(ledger)
        if in_hook:
            backlog.put_first(since or 0)
            if not backlog.take_in() and ledger.lasting:
                ingest.in_background()
        elif backlog.size < _BYTES_WORTH_A_BAR:
            backlog.take_in()
        else:
            with progress("Importing transcripts", backlog.size) as advance:
                backlog.take_in(advance)
                advance(backlog.size)  # torn last lines were left unread
        return work(ledger, backlog.coverage)

    try:
        return index.consult(
            run, time.monotonic() + SECONDS_IN_HOOK if in_hook else index.NO_DEADLINE
        )
    except KeyboardInterrupt:
        click.echo("Interrupted. What was imported is kept: run it again to go on.", err=True)
        raise click.exceptions.Exit(130) from None

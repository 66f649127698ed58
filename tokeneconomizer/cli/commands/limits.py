import time

import click

from tokeneconomizer import settings
from tokeneconomizer.claude import rate_limits
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.report import limits_text
from tokeneconomizer.report.limits import LimitsReport
from tokeneconomizer.settings.sections import Weights


@click.command("limits")
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=3,
    show_default=True,
    metavar="N",
    help="How many projects, sessions and models each window lists.",
)
@json_option
def command(top: int, as_json: bool) -> None:
    """Show whether your 5-hour and weekly limits will last.

    For each window of a subscription: its use, when it resets, the pace, and which projects,
    sessions and models used it. The readings are Claude Code's own: no request is made.
    """
    weights = settings.get(Weights)
    report = with_current_ledger(
        lambda ledger, coverage: LimitsReport(ledger, coverage, weights, time.time()),
        time.time() - max(rate_limits.SECONDS.values()),
    )
    show(limits_text.document(report, top), as_json)

import click

from tokeneconomizer.cli import reading
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.cli.reading import top_option
from tokeneconomizer.report import periods
from tokeneconomizer.report.audit import text
from tokeneconomizer.report.audit.result import Audit


@click.command("audit")
@period_options
@top_option
@json_option
def command(since: str | None, until: str | None, tz: str | None, top: int, as_json: bool) -> None:
    """Rank where your effective tokens went, and what to do about each.

    The parts and the remainder add up to the effective tokens of `te usage` for the same period.

    \b
    Examples:
      te audit --since 7d
      te audit --top 20
    """
    period, deadline = periods.parse(since, until, tz), reading.deadline()
    audit = with_current_ledger(
        lambda ledger, coverage: Audit(
            ledger, coverage, period, top=top, deadline=deadline, progress=reading.progress_bar
        ),
        period.since,
    )
    show(text.document(audit), as_json)

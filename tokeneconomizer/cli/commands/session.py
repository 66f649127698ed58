import os

import click

from tokeneconomizer import settings
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report import periods
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.report.session import result, text
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings.sections import Weights


@click.command("session")
@click.argument("wanted", metavar="[ID]", required=False)
@click.option(
    "--top",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    metavar="N",
    help="How many items and subagents to list.",
)
@click.option("--tz", metavar="ZONE", help="The time zone, such as UTC. Default: local.")
@json_option
def command(wanted: str | None, top: int, tz: str | None, as_json: bool) -> None:
    """Show how one session's context grew, and what in it cost most.

    ID is a session's id, or the start of one. The default is the latest session, and inside
    Claude Code the one that you are in. `te usage --by session` lists them.

    \b
    Examples:
      te session
      te session 3f2a --top 20
    """
    period, weights, deadline = periods.parse(tz=tz), settings.get(Weights), reading.deadline()

    def work(ledger: Index, coverage: Coverage) -> ReportDocument:
        session = result.choose(ledger, wanted, os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
        if session is None:
            return text.none_yet()
        usage = UsageReport(
            ledger,
            period,
            coverage,
            view="session",
            weights=weights,
            prices=None,
            all_sessions=True,
        )
        report = result.SessionReport(
            ledger, usage, session, top=top, deadline=deadline, progress=reading.progress_bar
        )
        return text.document(report)

    show(with_current_ledger(work), as_json)

"""The commands that count tokens: `te usage` and `te limits`."""

import time
from functools import partial

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.claude import rate_limits
from tokeneconomizer.cli import reading
from tokeneconomizer.cli.options import (
    all_option,
    count_option,
    json_option,
    prices_option,
    report_options,
)
from tokeneconomizer.cli.output import echo_json, show
from tokeneconomizer.cli.reading import with_current_ledger
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.report import limits_text, prices, usage_data, usage_rows, usage_text
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.table import MIN_SAMPLE
from tokeneconomizer.report.usage import UsageReport

VIEWS = ("day", "week", "month", "block", "session", "project", "branch", "model", "agent")


@click.command("usage")
@report_options
@click.option(
    "--by",
    "view",
    type=click.Choice(VIEWS, case_sensitive=False),
    metavar="VIEW",
    help="One row for each day, week, month, block (of 5 hours), session, project, branch, "
    "model, or agent (the main agent against subagents).",
)
@all_option(f"every row of a ranking, and not only the first {usage_rows.MOST_ROWS}")
@prices_option
@click.option("--all-sessions", is_flag=True, help="Also count sessions whose id is no UUID.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def usage_command(
    period: Period,
    view: str | None,
    whole: bool,
    price_file: str | None,
    all_sessions: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show the tokens used, and an estimate of those avoided.

    New transcripts are taken into the ledger first, also those from before the install.

    \b
    Examples:
      te usage --since today
      te usage --since 7d --by session
      te usage --project . --by model
      te usage --by day --tz UTC --csv
    """
    if as_json and as_csv:
        raise UserError("--json and --csv exclude each other: choose one")
    price_list, deadline = prices.load(price_file), reading.deadline()
    is_text = not (as_json or as_csv)

    def work(ledger: Index, coverage: Coverage) -> tuple[UsageReport, tuple[str, int]]:
        report = UsageReport(
            ledger,
            period,
            coverage,
            view,
            price_list,
            all_sessions=all_sessions,
            with_receipt=not as_csv,
        )
        if view == "session":
            report.describe(ledger, usage_rows.MOST_ROWS if is_text and not whole else None)
        needs_traces = view == "agent" or (not view and report.is_before_the_plugin(ledger))
        is_traced = is_text and needs_traces and coverage.complete
        return report, _from_traces(ledger, report, deadline) if is_traced else ("", 0)

    def may_need_traces(ledger: Index) -> bool:
        is_likely = view == "agent" or (not view and sums.requests_with_plugin(ledger) < MIN_SAMPLE)
        return is_text and is_likely and period.has_all_since

    report, (forecast, unknown_agents) = with_current_ledger(work, period.since, may_need_traces)
    if as_json:
        echo_json(usage_data.to_json(report))
    elif as_csv:
        click.echo(usage_data.to_csv(report), nl=False)
        for warning in usage_text.warnings(report):
            click.echo(printable(warning), err=True)
    else:
        rows = usage_rows.table(report, whole=whole, unknown_agents=unknown_agents)
        show(usage_text.document(report, rows, forecast, unknown_agents))


def _from_traces(ledger: Index, report: UsageReport, deadline: float) -> tuple[str, int]:
    """The forecast, unless there is a view, and how many subagents' cost is unknown."""
    # Imported here, since the cost model would slow every other `te usage`.
    from tokeneconomizer.cost.bill import Bill
    from tokeneconomizer.cost.history import History
    from tokeneconomizer.report import tuning

    history = History(ledger, report.selection, deadline)
    history.refresh(reading.progress_bar)
    bill = Bill(ledger, report.selection, history)
    return tuning.worth(bill) if history.complete and not report.view else "", bill.unseen_agents


@click.command("limits")
@count_option("--top", 3, "How many projects, sessions and models each window lists.")
@json_option
def limits_command(top: int, as_json: bool) -> None:
    """Show whether your 5-hour and weekly limits will last.

    It says first if you are locked out, or on paid extra usage. Then, for each window of a
    subscription: its use, when it resets, the pace, and which projects, sessions and models used
    it. The readings are Claude Code's own: no request is made.
    """
    since = time.time() - rate_limits.LONGEST_SECONDS
    show(with_current_ledger(partial(limits_text.document, top=top), since), as_json)

import click

from tokeneconomizer import settings
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import printable
from tokeneconomizer.cli.catch_up import with_current_ledger
from tokeneconomizer.cli.output import echo_json, json_option, prices_option, show
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.report import periods, prices, usage_data, usage_text
from tokeneconomizer.report.usage import UsageReport
from tokeneconomizer.settings.sections import Weights

VIEWS = ("day", "week", "month", "block", "session", "project", "branch", "model", "agent")


@click.command("usage")
@period_options
@click.option(
    "--by",
    "view",
    type=click.Choice(VIEWS, case_sensitive=False),
    metavar="VIEW",
    help="One row for each day, week, month, block (of 5 hours), session, project, branch, "
    "model, or agent (the main agent against subagents).",
)
@prices_option
@click.option("--all-sessions", is_flag=True, help="Also count sessions whose id is no UUID.")
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
def command(
    since: str | None,
    until: str | None,
    tz: str | None,
    view: str | None,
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
      te usage --since 7d --by project
      te usage --by day --tz UTC --csv
    """
    if as_json and as_csv:
        raise UserError("--json and --csv exclude each other: choose one")
    period = periods.parse(since, until, tz)
    weights, price_list = settings.get(Weights), prices.load(price_file)
    report = with_current_ledger(
        lambda ledger, coverage: UsageReport(
            ledger,
            period,
            coverage,
            view=view,
            weights=weights,
            prices=price_list,
            all_sessions=all_sessions,
            with_receipt=not as_csv,
        ),
        period.since,
    )
    if as_json:
        echo_json(usage_data.to_json(report))
    elif as_csv:
        click.echo(usage_data.to_csv(report), nl=False)
        for warning in usage_text.warnings(report):
            click.echo(printable(warning), err=True)
    else:
        show(usage_text.document(report))

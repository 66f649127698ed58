import click

from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.cli.period import period_options
from tokeneconomizer.report import periods
from tokeneconomizer.report.routing import RoutingReport


@click.command("routing")
@period_options
@json_option
def command(since: str | None, until: str | None, tz: str | None, as_json: bool) -> None:
    """Show how many prompts were answered locally, and why the rest were not."""
    report = RoutingReport(periods.parse(since, until, tz))
    show(report.document(), as_json)

import os

import click

from tokeneconomizer.base import files, paths
from tokeneconomizer.cli.output import json_option, progress, show
from tokeneconomizer.lab import hooks


@click.command("hooks")
@click.option("--runs", type=click.IntRange(3), default=50, show_default=True, help="Calls a case.")
@click.option(
    "--ledger-records",
    type=click.IntRange(0),
    default=200_000,
    show_default=True,
    help="Records in the temporary ledger, spread over a year.",
)
@click.option("--my-settings", is_flag=True, help="Use your settings, not the defaults.")
@json_option
def command(runs: int, ledger_records: int, my_settings: bool, as_json: bool) -> None:
    """Time each hook against `python -c pass`, launcher included."""
    chosen = my_settings and os.path.exists(paths.settings_file())
    settings = files.read_user_text(paths.settings_file()) if chosen else ""
    with progress("Timing the hooks", runs) as advance:
        cases = hooks.measure(runs, ledger_records, settings, advance)
    show(hooks.document(cases, ledger_records), as_json)

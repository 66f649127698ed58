import os

import click

from tokeneconomizer.base import files, paths
from tokeneconomizer.cli.output import echo_json, json_option, progress
from tokeneconomizer.report.table import Table, paragraph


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
    from tokeneconomizer.bench import hooks

    chosen = my_settings and os.path.exists(paths.settings_file())
    settings = files.read_user_text(paths.settings_file()) if chosen else ""
    with progress("Timing the hooks", runs) as advance:
        cases = hooks.measure(runs, ledger_records, settings, advance)
    baseline = cases[0].median
    session = sum(case.median * case.calls_in_session for case in cases)
    if as_json:
        rows = [
            {
                "name": case.name,
                "median_ms": case.median,
                "ratio": case.median / baseline,
                "budget": case.budget,
                "calls_in_session": case.calls_in_session,
                "all_ms": case.milliseconds,
            }
            for case in cases
        ]
        echo_json(
            {"n": runs, "ledger_records": ledger_records, "session_ms": session, "cases": rows}
        )
        return
    table = Table(["Call", "Median ms", "P95 ms", "Ratio", "Budget", "Calls a session"])
    for case in cases:
        ratio = case.median / baseline
        budget = f"{case.budget}x{' OVER' * (ratio > case.budget)}" if case.budget else "-"
        calls = case.calls_in_session or "-"
        table.add(case.name, case.median, case.p95, f"{ratio:.2f}x", budget, calls)
    click.echo(table.text() + "\n")
    click.echo(
        paragraph(
            f"Wall time, n={runs:,} calls each, with {ledger_records:,} records in the ledger. "
            f"By these medians a session of {hooks.SESSION_STEPS} steps waits about "
            f"{session:,.0f} ms for the plugin in all (an estimate)."
        )
    )

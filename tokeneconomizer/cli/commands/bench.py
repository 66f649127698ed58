"""The commands of `te bench`. Those that keep a run on disk are in bench_runs.py."""

import os
from pathlib import Path

import click

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.cli.commands import bench_runs
from tokeneconomizer.cli.options import FILE, json_option, top_option
from tokeneconomizer.cli.output import progress, show, warn_of
from tokeneconomizer.cli.reading import progress_bar
from tokeneconomizer.lab import history, hooks, processes, simulation

SAMPLE_SIZE = 100


@click.group("bench", commands=bench_runs.COMMANDS)
def bench_command() -> None:
    """Measure the plugin itself."""


@bench_command.command("simulate")
@click.option(
    "--corpus",
    type=FILE,
    help="Your own scenarios: JSON lines with id, command, output, and optionally exit_code, "
    "must_keep and verbatim.",
)
@json_option
def simulate_command(corpus: Path | None, as_json: bool) -> None:
    """Run recorded command output through the filters.

    No API is called. Your own filters apply too, a project's do not. Exits with 1 if a needed
    fact was lost or a verbatim scenario was altered.
    """
    scenarios, outcomes = simulation.load(corpus or simulation.BUILT_IN), []
    with progress("Simulating", len(scenarios)) as advance:
        for scenario in scenarios:
            outcomes.append(simulation.simulate(scenario))
            advance(1)
    totals = simulation.Totals(outcomes)
    for fault in sorted({each.decision.fault for each in outcomes if each.decision.fault}):
        warn_of(fault)
    show(simulation.document(outcomes, totals), as_json)
    if totals.facts_lost or totals.verbatim_altered:
        raise SystemExit(1)


@bench_command.command("history")
@click.option(
    "--sample",
    type=FILE,
    help=f"Write {SAMPLE_SIZE} of the changed results, before and after, to this new file.",
)
@click.option("--seed", default=1, show_default=True, help="Decides which are in the sample.")
@top_option
@json_option
def history_command(sample: Path | None, seed: int, top: int, as_json: bool) -> None:
    """Run your own sessions' Bash output through the filters.

    It shows the share of bytes that they would avoid, and the commands that they leave untouched.
    No API is called and nothing is recorded. Your own filters apply too, a project's do not.
    """
    if sample and sample.exists():
        raise UserError(f"{sample} exists already; name a new file for the sample")
    transcripts, filtered = find.everywhere(), history.FilteredHistory()
    with progress_bar(sum(length for _, length, _ in transcripts)) as advance:
        filtered.read(transcripts, advance)
    if not filtered.results:
        raise UserError("no session with a Bash result was found; is CLAUDE_CONFIG_DIR right?")
    for fault in sorted(filtered.faults):
        warn_of(fault)
    show(history.document(filtered, top), as_json)
    if sample:
        files.write_atomic(sample.absolute(), filtered.sample(SAMPLE_SIZE, seed).encode())


@bench_command.command("hooks")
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
def hooks_command(runs: int, ledger_records: int, my_settings: bool, as_json: bool) -> None:
    """Time each hook against `python -c pass`, launcher included."""
    processes.require_posix("this benchmark")
    chosen = my_settings and os.path.exists(paths.settings_file())
    settings = files.read_user_text(paths.settings_file()) if chosen else ""
    with progress("Timing the hooks", runs) as advance:
        cases = hooks.measure(runs, ledger_records, settings, advance)
    show(hooks.document(cases, ledger_records), as_json)

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.cli.output import echo_json, json_option, progress, styled

if TYPE_CHECKING:
    from tokeneconomizer.bench.simulation import Outcome, Totals


@click.command("simulate")
@click.option(
    "--corpus",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Your own scenarios: JSON lines with id, command, output, and optionally exit_code, "
    "must_keep and verbatim.",
)
@json_option
def command(corpus: Path | None, as_json: bool) -> None:
    """Run recorded command output through the filters.

    No API is called. Your own filters apply too, a project's do not. Exits with 1 if a needed
    fact was lost or a verbatim scenario was altered.
    """
    from tokeneconomizer.bench import fingerprints, simulation

    path = corpus or simulation.BUILT_IN
    scenarios, outcomes = simulation.load(path), []
    with progress("Simulating", len(scenarios)) as advance:
        for scenario in scenarios:
            outcomes.append(simulation.simulate(scenario))
            advance(1)
    totals = simulation.Totals(outcomes)
    for fault in sorted({each.decision.fault for each in outcomes if each.decision.fault}):
        click.echo(printable("Warning ({}): {}".format(*fault), lines=True), err=True)
    if as_json:
        echo_json(
            {
                "corpus": fingerprints.of_value([each.model_dump() for each in scenarios]),
                "build": fingerprints.build(),
                "scenarios": [outcome.to_json() for outcome in outcomes],
                "total": totals.to_json(),
            }
        )
    else:
        _print(outcomes, totals)
    if totals.facts_lost or totals.verbatim_altered:
        raise SystemExit(1)


def _print(outcomes: list[Outcome], totals: Totals) -> None:
    from tokeneconomizer.report.table import Table, paragraph

    table = Table(["Scenario", "Filter", "Input", "Output", "Savings", "Facts kept"])
    for outcome in outcomes:
        scenario, decision = outcome.scenario, outcome.decision
        facts = len(scenario.must_keep)
        table.add(
            scenario.id + ("" if scenario.captured else "*"),
            decision.filter or "-",
            decision.host_bytes,
            decision.sent_bytes,
            f"{1 - decision.sent_bytes / decision.host_bytes:.1%}",
            f"{facts - len(outcome.lost)}/{facts}",
        )
    click.echo(
        f"{table.text()}\n\n"
        f"Eligible       {totals.eligible:,} of {totals.scenarios:,} (a filter was tried)\n"
        f"Intercepted    {totals.intercepted:,} of {totals.scenarios:,} (the output was replaced)\n"
        f"Bytes avoided  {totals.bytes_avoided:,} of {totals.host_bytes:,}: "
        f"{totals.share_avoided}\n"
        f"Facts kept     {totals.facts - totals.facts_lost:,} of {totals.facts:,}\n"
        f"Verbatim       {totals.verbatim - totals.verbatim_altered:,} of {totals.verbatim:,} "
        "unchanged\n"
    )
    click.echo(
        paragraph(
            "Input is the bytes that Claude Code would send, after its own cuts. Output is what it "
            "sends with the plugin, notes included. Bytes avoided are not tokens saved on a task."
        )
    )
    if not all(outcome.scenario.captured for outcome in outcomes):
        click.echo("* Written from the tool's documented format, not captured.")
    for outcome in outcomes:
        problems = [f"lost {fact!r}" for fact in outcome.lost] + ["was altered"] * outcome.altered
        for problem in problems:
            click.echo(styled(printable(f"{outcome.scenario.id} {problem}"), "red"))

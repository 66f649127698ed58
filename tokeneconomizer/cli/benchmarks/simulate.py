from pathlib import Path

import click

from tokeneconomizer.base.text import printable
from tokeneconomizer.cli.output import json_option, progress, show
from tokeneconomizer.lab import fingerprints, simulation
from tokeneconomizer.lab.simulation import SimulatedCall, Totals
from tokeneconomizer.report.document import (
    Listing,
    Paragraph,
    ReportDocument,
)
from tokeneconomizer.report.table import DataTable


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
    path = corpus or simulation.BUILT_IN
    scenarios, outcomes = simulation.load(path), []
    with progress("Simulating", len(scenarios)) as advance:
        for scenario in scenarios:
            outcomes.append(simulation.simulate(scenario))
            advance(1)
    totals = simulation.Totals(outcomes)
    for fault in sorted({each.decision.fault for each in outcomes if each.decision.fault}):
        click.echo(printable("Warning ({}): {}".format(*fault), lines=True), err=True)
    show(_document(outcomes, totals), as_json)
    if totals.facts_lost or totals.verbatim_altered:
        raise SystemExit(1)


def _document(outcomes: list[SimulatedCall], totals: Totals) -> ReportDocument:
    shown = ReportDocument(
        {
            "corpus": fingerprints.of_value([each.scenario.model_dump() for each in outcomes]),
            "build": fingerprints.build(),
            "scenarios": [outcome.to_json() for outcome in outcomes],
            "total": totals.to_json(),
        }
    )
    table = DataTable(["Scenario", "Filter", "Input", "Output", "Savings", "Facts kept"])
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
    shown.add(table)
    summary = [
        f"Eligible       {totals.eligible:,} of {totals.scenarios:,} (a filter was tried)",
        f"Intercepted    {totals.intercepted:,} of {totals.scenarios:,} (the output was replaced)",
        f"Bytes avoided  {totals.bytes_avoided:,} of {totals.host_bytes:,}: {totals.share_avoided}",
        f"Facts kept     {totals.facts - totals.facts_lost:,} of {totals.facts:,}",
        f"Verbatim       {totals.verbatim - totals.verbatim_altered:,} of {totals.verbatim:,} "
        "unchanged",
    ]
    shown.add(Listing(summary))
    notes = [
        Paragraph(
            "Input is the bytes that Claude Code would send, after its own cuts. Output is what it "
            "sends with the plugin, notes included. Bytes avoided are not tokens saved on a task."
        )
    ]
    if not all(outcome.scenario.captured for outcome in outcomes):
        notes.append(Paragraph("* Written from the tool's documented format, not captured."))
    for outcome in outcomes:
        problems = [f"lost {fact!r}" for fact in outcome.lost] + ["was altered"] * outcome.altered
        notes += [
            Paragraph(f"{outcome.scenario.id} {p}", wrap=False, style="red") for p in problems
        ]
    shown.add(*notes)
    return shown

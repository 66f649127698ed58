from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.output import show
from tokeneconomizer.lab import kinds, processes
from tokeneconomizer.lab.ab import regression, regression_report, scenarios, trial
from tokeneconomizer.lab.run import new_folder


@click.command("scenarios")
@click.argument("names", metavar="[SCENARIO]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Run every scenario that can run here.")
@click.option("--list", "listing", is_flag=True, help="List the scenarios, and run none.")
@click.option(
    "--allow-system",
    is_flag=True,
    help="Also run the scenarios that use the Docker daemon or Homebrew.",
)
@click.option("--check", is_flag=True, help="Exit 1 unless each scenario that ran is a PASS.")
@trial_options.paying_options
@trial_options.output_options
def command(
    names: tuple[str, ...],
    everything: bool,
    listing: bool,
    allow_system: bool,
    check: bool,
    out: Path | None,
    model: str | None,
    cap: int | None,
    yes: bool,
    markdown: bool,
    as_json: bool,
) -> None:
    """Check that compression causes no retries or extra turns.

    Each scenario is one pair of paid runs, in which the model is asked to run a real tool in a
    small project. With no scenario named, they are listed.
    """
    chosen = scenarios.named(names) if names and not everything else scenarios.built_in()
    found = ((s.id, s.obstacle(allow_system=allow_system)) for s in chosen)
    not_run = {name: why for name, why in found if why}
    if listing or not (names or everything):
        show(scenarios.listing(chosen, not_run), as_json, markdown)
        return
    if jobs := [scenario.job() for scenario in chosen if scenario.id not in not_run]:
        design = trial.Design(mechanism="compression", model=model, scenarios=True)
        with processes.signals_as_interrupts():
            run = trial_options.run_trial(jobs, design, out or new_folder(trial.KIND), cap, yes=yes)
        document = scenarios.report(kinds.scored(run), not_run)
    else:
        document = regression_report.build([], not_run)
    show(document, as_json, markdown)
    verdicts = {row["verdict"] for row in document.json["scenarios"]}
    if check and verdicts - {regression_report.NOT_RUN} != {regression.PASS}:
        raise UserError("not every scenario passed; the reasons are above")

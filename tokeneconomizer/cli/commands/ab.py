"""`te ab` and its shorter commands. The longer ones, `init` and `run`, are in cli/trials."""

from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.options import PATH
from tokeneconomizer.cli.output import show
from tokeneconomizer.cli.trials import init, run
from tokeneconomizer.lab import processes, scoring
from tokeneconomizer.lab.ab import pair, regression, regression_report, report, scenarios, trial
from tokeneconomizer.lab.run import StoredRun, new_folder


@click.group("ab", commands=[init.init_command, run.command])
def ab_command() -> None:
    """Try the same tasks with the plugin and without it."""


@ab_command.command("report")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option(
    "--noise",
    type=PATH,
    metavar="DIR",
    help="A trial of the same tasks made with --aa. A difference inside its floor is no finding.",
)
@trial_options.output_options
def report_command(folder: Path, noise: Path | None, markdown: bool, as_json: bool) -> None:
    """Report a trial from its raw results, with no model or network."""
    show(report.of_run(StoredRun(folder), StoredRun(noise) if noise else None), as_json, markdown)


@ab_command.command("pair")
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@click.option("--name", help="The row's name in the table.")
@trial_options.output_options
def pair_command(first: str, second: str, name: str | None, markdown: bool, as_json: bool) -> None:
    """Check two existing sessions for a compression regression.

    Both had one prompt, A with the plugin and B without it; where only B shows the plugin, they
    are swapped. Each is a transcript's path, a session's id, or the start of one.
    """
    show(pair.report(first, second, name), as_json, markdown)


@ab_command.command("scenarios")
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
def scenarios_command(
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
    processes.require_posix("a scenario")
    if jobs := [scenario.job() for scenario in chosen if scenario.id not in not_run]:
        design = trial.Design(mechanism="compression", model=model, scenarios=True)
        folder = out or new_folder(trial.KIND)
        with processes.signals_as_interrupts():
            made = trial_options.run_trial(jobs, design, folder, cap, yes=yes)
        document = scenarios.report(scoring.latest_or_new(made), not_run)
    else:
        document = regression_report.build([], not_run)
    show(document, as_json, markdown)
    verdicts = {row["verdict"] for row in document.json["scenarios"]}
    if check and verdicts - {regression_report.NOT_RUN} != {regression.PASS}:
        raise UserError("not every scenario passed; the reasons are above")

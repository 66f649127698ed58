"""What the subcommands of `te ab` share: options, asking before paying, progress and output."""

from collections.abc import Sequence
from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.options import FOLDER, CommandFunction, json_option
from tokeneconomizer.lab.ab import killed, preflight
from tokeneconomizer.lab.ab.attempt import Job, Runner
from tokeneconomizer.lab.ab.results import TrialRun
from tokeneconomizer.lab.ab.trial import Design, Trial
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.report.table import paragraph


def output_options(command: CommandFunction) -> CommandFunction:
    return click.option("--markdown", is_flag=True, help="Print Markdown.")(json_option(command))


def paying_options(command: CommandFunction) -> CommandFunction:
    options = [
        click.option(
            "--out",
            type=FOLDER,
            metavar="DIR",
            help="Keep the raw results here. Name an unfinished trial's folder to resume it.",
        ),
        click.option("--model", help="The model of both arms. By default, your usual one."),
        click.option(
            "--max-tokens",
            "--token-cap",
            "cap",
            type=click.IntRange(min=1),
            metavar="N",
            help="Stop once the trial has used this many effective tokens.",
        ),
        click.option("--yes", "-y", is_flag=True, help="Start the paid runs without asking."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def tell(text: str) -> None:
    """Print on stderr, so that stdout holds the report alone."""
    click.echo(paragraph(text), err=True)


def run_trial(
    jobs: Sequence[Job], design: Design, folder: Path, cap: int | None, *, yes: bool
) -> StoredRun:
    """Check, ask, and make the runs that the folder still lacks."""
    trial = Trial(folder, jobs, design, Runner(design.model))
    planned, pending = len(trial.plan), len(trial.pending())
    if trial.run and not pending:
        killed.recover(trial.run, trial.runner)
        return trial.run
    version = preflight.check_host(trial.runner, design.arms)
    trial.resume()
    limit = f"It stops at {cap:,} effective tokens" if cap else "There is no token cap"
    made = f" {planned - pending:,} of {planned:,} were made before." * (pending < planned)
    tell(f"This starts {plural(pending, 'paid run')} of Claude Code {version}.{made} {limit}.")
    if trial.spent:
        tell(f"The trial has spent at least {trial.spent:,.0f} effective tokens so far.")
    if not design.scenarios:
        for line in estimates(trial):
            tell(line)
    if any("Bash" in job.allowed_tools for job in jobs):
        tell("The agent runs shell commands as you, unasked; allowed_tools can narrow that.")
    tell(f"Results go to {folder}")
    # A scenario is far shorter than a task, so only those that were made tell its cost.
    is_known = not design.scenarios or _finished_runs(trial)
    if is_known and (warning := cap_warning(trial, cap)):
        tell(warning)
    if not yes and not _confirmed():
        raise UserError("no run was started; answer y, or pass --yes")

    def before_run(number: int, name: str) -> None:
        click.echo(printable(f"[{number:,}/{planned:,}] {name}: "), nl=False, err=True)

    return trial.execute(cap, before_run, _show_ending)


def estimates(trial: Trial) -> list[str]:
    """What the pending runs will cost, what the trial can find, and what shapes its arms."""
    return [
        str(_expected_cost(trial)),
        preflight.estimate_power(len(trial.jobs), trial.design.pairs),
        *trial.setup().lines(trial.design.arms),
    ]


def cap_warning(trial: Trial, cap: int | None) -> str:
    return _expected_cost(trial).warning(cap, trial.spent)


def _expected_cost(trial: Trial) -> preflight.ExpectedCost:
    prompts = {name: len(job.turns) for name, job in trial.jobs.items()}
    used = [(each.call.slot.case, each.last_try) for each in _finished_runs(trial)]
    return preflight.ExpectedCost(trial.pending(), prompts, used)


def _finished_runs(trial: Trial) -> list[TrialRun]:
    return [each for each in trial.made if each.figures.answered and not each.call.failure]


def _show_ending(run: TrialRun) -> None:
    graded = "pass" if run.passed else "fail" if "check_exit_code" in run.call.details else "done"
    ending = run.wrong_arm or (run.call.failure or graded).replace("_", " ")
    used = f"{'≥' * run.is_lower_bound}{run.at_least:,.0f}" if run.figures.known else "unknown"
    click.echo(f"{ending}, {run.call.seconds:,.0f} s, {used} effective tokens", err=True)


def _confirmed() -> bool:
    try:
        return click.confirm("Start?", err=True)
    except click.Abort:
        click.echo(err=True)
        return False

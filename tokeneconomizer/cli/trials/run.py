from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.options import PATH, count_option
from tokeneconomizer.cli.output import show
from tokeneconomizer.cli.trial_options import tell
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab import firing, preflight, report, tasks, trial
from tokeneconomizer.lab.ab.arms import TRIED
from tokeneconomizer.lab.ab.attempt import Job, Runner
from tokeneconomizer.lab.ab.profile import UserProfile
from tokeneconomizer.lab.ab.sources import Sources
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.lab.run import new_folder
from tokeneconomizer.report.table import paragraph
from tokeneconomizer.settings import profile

OFF = "off"


@click.command("run")
@click.argument("path", metavar="TASKS", type=PATH)
@count_option("--pairs", 1, "Pairs of runs for each task.", most=1000)
@click.option("--only", multiple=True, metavar="ID", help="Run this task alone. Repeatable.")
@click.option(
    "--profile",
    type=click.Choice(profile.NAMES, case_sensitive=False),
    help="The plugin arm's profile. By default, your own.",
)
@click.option(
    "--against",
    type=click.Choice([OFF, *profile.NAMES], case_sensitive=False),
    default=OFF,
    show_default=True,
    help="The control: no plugin, or the plugin with this profile.",
)
@click.option("--aa", is_flag=True, help="Make both arms controls, to measure the noise floor.")
@click.option(
    "--mechanism",
    type=click.Choice(list(TRIED), case_sensitive=False),
    help="Switch on this mechanism alone in the plugin arm.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**63 - 1),
    metavar="N",
    help="Shuffle the order from this seed. By default it alternates.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Call no model: check the host, and try each set-up and grader on an untouched clone.",
)
@trial_options.paying_options
@trial_options.output_options
def command(
    path: Path,
    only: tuple[str, ...],
    dry_run: bool,
    out: Path | None,
    cap: int | None,
    yes: bool,
    markdown: bool,
    as_json: bool,
    **designed: Any,  # The other options are fields of a Design.
) -> None:
    """Run each task with the plugin and without it.

    Every run is paid for with your own credentials, and has a fresh clone, profile and ledger.
    The program is CLAUDE_BIN, or else `claude` on PATH.
    """
    processes.require_posix("a trial")
    design = _checked(Design(**designed))
    chosen, folder = tasks.load(path, only), out or new_folder(trial.KIND)
    with processes.signals_as_interrupts(), processes.private_folder() as scratch:
        jobs = trial.jobs_for(chosen, Sources(scratch), folder)
        for repo in sorted({job.source.repo for job in jobs if job.source and job.source.dirty}):
            tell(f"{repo} has uncommitted changes, which the clones will lack.")
        if warning := firing.warning(design, UserProfile()):
            tell(warning)
        if dry_run:
            _dry_run(jobs, design, folder, cap)
            return
        run = trial_options.run_trial(jobs, design, folder, cap, yes=yes)
    document = report.of_run(run)
    show(document, as_json, markdown)
    if not document.json["arms_verified"]:
        raise UserError(
            "the plugin was not active in just one arm, so those pairs are left out. Look for "
            "disableAllHooks or TE_DISABLE in the repository's .claude/settings.json."
        )
    if all(row["turns"] == 0 for row in document.json["runs"]):
        raise UserError("no run got an answer from the model; the exclusions say why")


def _checked(design: Design) -> Design:
    chosen, against = design.profile, None if design.against == OFF else design.against
    if design.aa:
        if design.mechanism or chosen:
            extra = "--mechanism" if design.mechanism else "--profile"
            raise UserError(f"--aa has no plugin arm; leave out --aa or {extra}")
        return replace(design, against=against)
    if design.mechanism and against:
        raise UserError("--mechanism is tried against no plugin; leave out --against")
    if chosen and design.mechanism and chosen not in (having := TRIED[design.mechanism].profiles):
        raise UserError(f"{chosen} has no {design.mechanism}; use --profile {' or '.join(having)}")
    if against and (chosen := chosen or profile.in_force()) == against:
        raise UserError(f"both arms would be {against}; choose another --profile, or use --aa")
    return replace(design, profile=chosen, against=against)


def _dry_run(jobs: list[Job], design: Design, folder: Path, cap: int | None) -> None:
    planned = trial.Trial(folder, jobs, design, Runner(design.model))
    planned.read_made()
    version = preflight.check_host(planned.runner, design.arms)
    click.echo(f"Claude Code {version} starts in both arms.")
    unready = 0
    for job in jobs:
        ready, words = preflight.try_grader(job)
        unready += not ready
        click.echo(paragraph(f"{job.id}: {words}", "- "))
    click.echo(f"The trial would start {plural(len(planned.pending()), 'paid run')}.")
    lines = [*trial_options.estimates(planned), trial_options.cap_warning(planned, cap)]
    for line in filter(None, lines):
        click.echo(paragraph(line))
    if unready:
        raise UserError(f"not ready: {plural(unready, 'task')}; see above")

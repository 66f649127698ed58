from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.bench import processes
from tokeneconomizer.bench.ab import preflight, reports, tasks, trial
from tokeneconomizer.bench.ab.attempt import Job
from tokeneconomizer.bench.ab.mechanisms import INTERACTIVE_ONLY, MECHANISMS
from tokeneconomizer.bench.ab.sources import Sources
from tokeneconomizer.bench.ab.trial import Design
from tokeneconomizer.bench.run import new_folder
from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.output import show
from tokeneconomizer.cli.trial_options import tell
from tokeneconomizer.report.table import paragraph


@click.command("run")
@click.argument("path", metavar="TASKS", type=click.Path(path_type=Path))
@click.option(
    "--pairs",
    type=click.IntRange(1, 1000),
    default=1,
    show_default=True,
    metavar="N",
    help="Pairs of runs for each task.",
)
@click.option("--only", multiple=True, metavar="ID", help="Run this task alone. Repeatable.")
@click.option("--aa", is_flag=True, help="Make both arms controls, to measure the noise floor.")
@click.option(
    "--mechanism",
    type=click.Choice(list(MECHANISMS), case_sensitive=False),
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
    pairs: int,
    only: tuple[str, ...],
    aa: bool,
    mechanism: str | None,
    seed: int | None,
    dry_run: bool,
    out: Path | None,
    model: str | None,
    cap: int | None,
    yes: bool,
    markdown: bool,
    as_json: bool,
) -> None:
    """Run each task with the plugin and without it.

    Every run is paid for with your own credentials, and has a fresh clone, profile and ledger.
    The program is CLAUDE_BIN, or else `claude` on PATH.
    """
    if aa and mechanism:
        raise UserError("--aa has no plugin arm; leave out --aa or --mechanism")
    chosen, folder = tasks.load(path, only), out or new_folder(trial.KIND)
    design = trial.Design(pairs, seed, aa, mechanism, model)
    with processes.signals_as_interrupts(), processes.private_folder() as scratch:
        jobs = trial.jobs_for(chosen, Sources(scratch), folder)
        for repo in sorted({job.source.repo for job in jobs if job.source and job.source.dirty}):
            tell(f"{repo} has uncommitted changes, which the clones will lack.")
        if mechanism in INTERACTIVE_ONLY:
            tell(f"{mechanism} is for interactive sessions, so expect no difference in a trial.")
        if dry_run:
            _dry_run(jobs, design)
            return
        run = trial_options.conduct(jobs, design, folder, cap, yes=yes)
    document = reports.of_run(run)
    show(document, as_json, markdown)
    if not document.json["arms_verified"]:
        raise UserError(
            "the plugin was not active in just one arm, so those pairs are left out. Look for "
            "disableAllHooks or TE_DISABLE in the repository's .claude/settings.json."
        )
    if all(row["turns"] == 0 for row in document.json["runs"]):
        raise UserError("no run got an answer from the model; the exclusions say why")


def _dry_run(jobs: list[Job], design: Design) -> None:

    version = preflight.check_host(trial_options.runner_for(design), design.arms)
    click.echo(f"Claude Code {version} starts in both arms.")
    unready = 0
    for job in jobs:
        ready, words = preflight.try_grader(job)
        unready += not ready
        click.echo(paragraph(f"{job.id}: {words}", "- "))
    click.echo(f"The trial would start {plural(2 * design.pairs * len(jobs), 'paid run')}.")
    if unready:
        raise UserError(f"not ready: {plural(unready, 'task')}; see above")

import os
import shlex
from pathlib import Path

import click
from click.core import ParameterSource

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural, printable
from tokeneconomizer.cli.options import PATH, count_option
from tokeneconomizer.cli.trial_options import tell
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab import tasks
from tokeneconomizer.lab.ab.from_git import project, taskfile
from tokeneconomizer.lab.ab.from_git.proof import Reason, SearchLimits, SearchResult, search
from tokeneconomizer.report.table import paragraph

_A_WEEK = 7 * 86_400
_ADVICE = {
    Reason.IGNORES_COPY: "The tests seem to use an installed copy of the project. Make --test use "
    "the code in its current folder, for example with PYTHONPATH=src.",
    Reason.FAILS_AFTER: "A copy holds only committed files; --setup can install the rest.",
    Reason.TIMEOUT: "--timeout allows a command more time.",
}


@click.command("init")
@click.argument("path", metavar="[TASKS]", type=PATH, default="tasks.toml")
@click.option("--from-git", is_flag=True, help="Make tasks from this repository's commits.")
@click.option("--test", default="", metavar="CMD", help="The shell command that runs the tests.")
@click.option("--setup", default="", metavar="CMD", help="Run first in each copy, such as npm ci.")
@click.option(
    "--test-files",
    multiple=True,
    metavar="GLOB",
    help="More files that count as tests; !GLOB names some that do not. Repeatable.",
)
@click.option(
    "--chain",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Join N consecutive tasks into one long one.",
)
@count_option("--max-commits", 200, "Look at the newest N commits.", most=100_000)
@count_option("--max-tasks", 20, "Stop at N tasks.", most=200)
@count_option("--max-seconds", 1800, "Stop after N seconds.", most=_A_WEEK)
@count_option("--timeout", 300, "Seconds for one run of the set-up or the tests.", most=_A_WEEK)
def init_command(
    path: Path, from_git: bool, test: str, setup: str, test_files: tuple[str, ...], **limits: int
) -> None:
    """Write a task file, by default tasks.toml: a starter, or tasks from git history.

    With --from-git, a commit becomes a task if its tests fail on its parent and pass on the commit
    itself. They run in temporary copies, and no model is called.
    """
    path = path / "tasks.toml" if path.is_dir() else path
    if from_git:
        _refuse_early(path, test, [setup, *test_files])
        source = project.find(Path.cwd(), test, setup.strip(), test_files)
        _from_git(path, source, SearchLimits(**limits))
        return
    context = click.get_current_context()
    for name in context.params:
        if name != "path" and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --from-git")
    tasks.write_new(path, tasks.STARTER.read_bytes())
    shown = printable(str(path))
    click.echo(f"Wrote {shown}. Put your tasks in it, then try: te ab run {shown} --dry-run")


def _refuse_early(path: Path, test: str, texts: list[str]) -> None:
    """Report now the mistakes that would otherwise show only after a long search."""
    processes.require_posix("--from-git")
    if tasks.runs_nothing(test):
        raise click.UsageError("--from-git needs the test command, such as --test 'npm test'")
    if os.path.lexists(path):
        raise UserError(f"{path} exists already; name another file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UserError(f"cannot write in {path.parent}; name a file in another folder")
    for text in (os.getcwd(), test, *texts):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UserError(f"a task file cannot hold {text}, which is not UTF-8") from None


def _from_git(path: Path, source: project.Project, limits: SearchLimits) -> None:
    for caution in source.cautions():
        tell(caution)
    with processes.signals_as_interrupts():
        found = search(source, limits, tell)
    chains = taskfile.chains(found.commits, limits.chain)
    if chains:
        tasks.write_new(path, taskfile.text(source, chains).encode())
        made = f"{plural(len(chains), 'task')} to {path}, from {len(found.commits):,}"
        click.echo(paragraph(f"Wrote {made} of {plural(found.looked_at, 'commit')}."))
        if len(chains[-1]) < limits.chain:
            click.echo(f"The last task has only {plural(len(chains[-1]), 'prompt')}.")
    _show_left_out(found)
    if found.interrupted:
        raise UserError("interrupted" if chains else "interrupted, and nothing was written")
    if not chains:
        raise UserError("no commit made a task, so nothing was written")
    shown = printable(shlex.quote(str(path)))
    click.echo(f"Read the prompts, then try: te ab run {shown} --dry-run")


def _show_left_out(found: SearchResult) -> None:
    if found.left_out:
        click.echo(f"Left out {plural(found.left_out.total(), 'commit')}:")
    for reason, count in found.left_out.most_common():
        click.echo(f"{count:>7,}  {reason}")
        for note in filter(None, (found.said.get(reason), _ADVICE.get(reason))):
            click.echo(paragraph(note, " " * 11))
    if not found.commits and found.left_out[Reason.NO_TESTS]:
        click.echo("If your tests have unusual names, give them with --test-files.")
    if found.limit:
        click.echo(f"The search stopped at {found.limit}; raise it to go further back.")

import sys
from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli.output import json_option, progress, show
from tokeneconomizer.lab import kinds
from tokeneconomizer.lab.fetch import benchmark, report
from tokeneconomizer.lab.run import StoredRun, new_folder

_CAUSES = ("input", "provider", "runtime", "source", "infrastructure")


@click.command("fetch")
@click.argument("tasks", required=False, type=click.Path(path_type=Path))
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME=TEMPLATE",
    help="A shell command that prints the response for {url}, and may save files in {dir}; or "
    "curl or filter, the two built in and the default. Repeat it for each method.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0.01, 3_600),
    metavar="SECONDS",
    help="For a task that sets none.  [default: 30]",
)
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="The folder to keep the run in. An unfinished run there is resumed.",
)
@click.option(
    "--repair",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Make again the calls of this run that --cause touches, and score all anew.",
)
@click.option(
    "--cause",
    type=click.Choice(_CAUSES, case_sensitive=False),
    help="Why a repair is needed. Without one, the result is cumulative and diagnostic.",
)
@click.option("--task", "chosen", multiple=True, metavar="ID", help="A task that a repair touches.")
@json_option
def command(
    tasks: Path | None,
    methods: tuple[str, ...],
    timeout: float | None,
    out: Path | None,
    repair: Path | None,
    cause: str | None,
    chosen: tuple[str, ...],
    as_json: bool,
) -> None:
    """Score ways of fetching pages by the tasks that they pass.

    TASKS is a TOML file, described in docs/dev/benchmarks.md. Without it, a small shipped set is
    served on loopback.

    \b
    Examples:
      te bench fetch
      te bench fetch tasks.toml --method filter --method 'wget=wget -qO- {url}'
      te bench fetch --repair RUN --cause infrastructure --task pricing
    """
    if sys.platform == "win32":
        raise UserError("this benchmark needs a POSIX shell and process groups; run it in WSL")
    if repair and out:
        raise UserError("a repair stays in its run's folder; leave --out out")
    if repair:
        run = StoredRun(repair)
        planned = benchmark.repair(run, tasks, methods, timeout, cause, chosen)
    elif cause or chosen:
        raise UserError("--cause and --task belong to a repair; add --repair RUN")
    else:
        planned = benchmark.new(tasks, methods, timeout)
        run = planned.start(out or new_folder(benchmark.KIND))
    with progress("Fetching", len(run.pending())) as advance:
        planned.execute(run, advance)
    show(report.document(kinds.scored(run)), as_json)

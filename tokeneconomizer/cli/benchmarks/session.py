import sys
from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli.output import json_option, progress, show
from tokeneconomizer.lab import kinds
from tokeneconomizer.lab.ab import as_history
from tokeneconomizer.lab.run import new_folder
from tokeneconomizer.lab.session import benchmark, report
from tokeneconomizer.lab.session.script import SCENARIOS
from tokeneconomizer.settings.profile import NAMES
from tokeneconomizer.settings.sections import Context

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("session")
@click.option(
    "--profile",
    type=click.Choice(NAMES, case_sensitive=False),
    default=Context.profile,
    show_default=True,
    help="The plugin arm's profile. Your own settings are not used.",
)
@click.option(
    "--scenario",
    "scenarios",
    type=click.Choice([*SCENARIOS], case_sensitive=False),
    multiple=True,
    help="Sessions that grow to 400k or 230k tokens, that stay under 100k, or one turn that grows "
    "to 260k. Repeat it for several.  [default: all]",
)
@click.option(
    "--seed",
    "seeds",
    type=click.IntRange(0, 2**32),
    multiple=True,
    default=[0],
    show_default=True,
    metavar="N",
    help="Draws one session of each scenario. Repeat it for more sessions.",
)
@click.option(
    "--out",
    type=_FOLDER,
    metavar="RUN",
    help="The folder to keep the run in. An unfinished run there is resumed.",
)
@click.option(
    "--unpack",
    type=_FOLDER,
    metavar="FOLDER",
    help="Also lay out each arm's transcripts and ledger in FOLDER/SESSION/ARM, with profile/ as "
    "its CLAUDE_CONFIG_DIR and home/ as its TE_HOME.",
)
@json_option
def command(
    profile: str,
    scenarios: tuple[str, ...],
    seeds: tuple[int, ...],
    out: Path | None,
    unpack: Path | None,
    as_json: bool,
) -> None:
    """Bill whole sessions with and without the plugin, against a scripted model.

    Claude Code and its tools are real. The model is a script on loopback, so this needs no account
    and costs nothing, and its result is no saving. It takes a few minutes for each seed.

    \b
    Examples:
      te bench session
      te bench session --profile lean --scenario 230k --seed 1 --seed 2
    """
    if sys.platform == "win32":
        raise UserError("this benchmark needs a POSIX shell and process groups; run it in WSL")
    chosen = {name: each for name, each in SCENARIOS.items() if name in scenarios or not scenarios}
    run = benchmark.start(out or new_folder(benchmark.KIND), chosen, seeds, profile)
    with progress("Playing", benchmark.steps_left(run)) as advance:
        benchmark.execute(run, advance)
    if unpack:
        for slot, call in run.counted().items():
            as_history.unpack(run, call, unpack / slot.case / slot.variant)
    show(report.document(kinds.scored(run)), as_json)

from pathlib import Path

import click

from tokeneconomizer.cli.output import json_option, show
from tokeneconomizer.lab import compare
from tokeneconomizer.lab.run import StoredRun

_RUN = click.Path(path_type=Path)


@click.command("compare")
@click.argument("first", type=_RUN)
@click.argument("second", type=_RUN)
@click.option(
    "--noise",
    type=_RUN,
    metavar="RUN",
    help="A repeat of FIRST with nothing changed, which gives the noise floor.",
)
@json_option
def command(first: Path, second: Path, noise: Path | None, as_json: bool) -> None:
    """Compare two runs of one benchmark, case by case.

    Two runs of one configuration give the noise floor. Runs whose scorer or corpus differs are
    rescored first; where both differ, they are refused.
    """
    show(
        compare.document(StoredRun(first), StoredRun(second), StoredRun(noise) if noise else None),
        as_json,
    )

from pathlib import Path

import click

from tokeneconomizer.cli import trial_options
from tokeneconomizer.cli.output import show
from tokeneconomizer.lab.ab import report
from tokeneconomizer.lab.run import StoredRun


@click.command("report")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--noise",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A trial of the same tasks made with --aa. A difference inside its floor is no finding.",
)
@trial_options.output_options
def command(folder: Path, noise: Path | None, markdown: bool, as_json: bool) -> None:
    """Report a trial from its raw results, with no model or network."""
    document = report.of_run(StoredRun(folder), StoredRun(noise) if noise else None)
    show(document, as_json, markdown)

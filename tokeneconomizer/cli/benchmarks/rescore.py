from pathlib import Path

import click

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.cli.output import echo_json, json_option
from tokeneconomizer.lab import kinds
from tokeneconomizer.lab.run import StoredRun


@click.command("rescore")
@click.argument("folder", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "--corpus",
    type=click.Path(path_type=Path),
    help="Score against this corrected copy of the run's corpus.",
)
@json_option
def command(folder: Path, corpus: Path | None, as_json: bool) -> None:
    """Score a kept run again, with no model or network.

    The calls and the earlier scores stay as they are.
    """
    run = StoredRun(folder)
    kind, cases = kinds.find(run.manifest.kind), None
    if corpus:
        if not kind.read_corpus:
            raise UserError(f"a {run.manifest.kind} run takes no --corpus; leave it out")
        cases = kind.read_corpus(corpus)
    report = kind.report(kinds.rescore(run, cases))
    echo_json(report.json) if as_json else click.echo(report.text)

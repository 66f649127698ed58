"""Run `te audit` and `te tune` on real histories, and time the audit beside ccusage.

    python -m scripts.bench_audit --ccusage DIR/node_modules/.bin/ccusage SESSIONS

SESSIONS holds one CLAUDE_CONFIG_DIR for each project, as scripts/unpack_sessions.py writes them.
"""

import json
import os
import tempfile
from functools import partial
from pathlib import Path
from shutil import rmtree

import click

from scripts.bench_usage import TE, Sample, compare, measure
from tokeneconomizer.report.table import DataTable


def run(top: Path, histories: list[Path], *command: str) -> Sample:
    folders = {
        "HOME": top,
        "TE_HOME": top / "te",
        "CLAUDE_CONFIG_DIR": ",".join(map(str, histories)),
    }
    return measure(command, folders)


def afresh(top: Path, histories: list[Path], *command: str) -> Sample:
    rmtree(top / "te", ignore_errors=True)
    return run(top, histories, *command)


def figures(top: Path, histories: list[Path]) -> list[object]:
    audit = json.loads(afresh(top, histories, *TE, "audit", "--json").output)
    tune = json.loads(run(top, histories, *TE, "tune", "--json").output)
    return [
        audit["sessions"],
        f"{audit['remainder']['tokens'] / audit['total']:.1%}",
        f"{abs(tune['replayed'] / tune['billed'] - 1):.2%}",
        tune["baseline_compactions"],
        *(
            f"{each['avoided_share']['rate']:.1%} ({each['compactions']})"
            for each in tune["profiles"].values()
        ),
    ]


@click.command(help=__doc__)
@click.argument("sessions", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--ccusage", "program", type=click.Path(exists=True), help="Without it, no timing.")
@click.option("--runs", default=3, show_default=True, type=click.IntRange(1))
def main(sessions: Path, program: str | None, runs: int) -> None:
    every = sorted(path.resolve() for path in sessions.iterdir() if (path / "projects").is_dir())
    headers = ["Project", "Sessions", "Remainder", "Replay off by", "Host's compactions"]
    table = DataTable([*headers, "lossless", "balanced", "lean"])
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        for history in every:
            table.add(history.name.replace("+", "/"), *figures(top, [history]))
        table.add("All", *figures(top, every))
        click.echo(table.markdown())
        if program:
            ccusage = [os.path.abspath(program), "claude", "daily", "--offline"]
            cases = {
                "ccusage": partial(run, top, every, *ccusage),
                "first import": partial(afresh, top, every, *TE, "usage", "--by", "day"),
                "first audit, half the projects": partial(afresh, top, every[::2], *TE, "audit"),
                "first audit": partial(afresh, top, every, *TE, "audit"),
                "later audit": partial(run, top, every, *TE, "audit"),
                "first tune after it": partial(run, top, every, *TE, "tune"),
                "later tune": partial(run, top, every, *TE, "tune"),
            }
            click.echo("\n" + compare(cases, dict.fromkeys(cases, "ccusage"), runs))


if __name__ == "__main__":
    main()

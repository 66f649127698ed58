"""Time `te usage` and `te statusline` beside ccusage, on made-up transcripts with known totals.

    npm install --prefix DIR ccusage@20.0.24
    python scripts/bench_usage.py --ccusage DIR/node_modules/.bin/ccusage

The two sides take turns, and medians are shown. All data is temporary. Linux only.
"""

import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

import click

from tokeneconomizer.cli.output import progress
from tokeneconomizer.report.table import DataTable

MAKER = Path(__file__).parents[1] / "tests" / "support" / "make_transcripts.py"
SESSIONS_TODAY = 12
TE = [str(Path(sys.executable).with_name("te"))]
CCUSAGE_NAMES = {
    "input": "inputTokens",
    "cache_read": "cacheReadTokens",
    "cache_write": "cacheCreationTokens",
    "output": "outputTokens",
}


class Sample(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the largest of its processes
    output: bytes


def measure(command: tuple[str, ...], folders: dict, stdin: str = "") -> Sample:
    env = {"PATH": os.environ["PATH"], "TZ": "UTC", **folders}
    start = time.monotonic()
    with subprocess.Popen(
        command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{' '.join(command)} failed")
    cpu = used.ru_utime + used.ru_stime
    return Sample(time.monotonic() - start, cpu, used.ru_maxrss / 1000, output)


class History:
    def __init__(self, top: Path, megabytes: float) -> None:
        self.top = top
        subprocess.run([sys.executable, MAKER, top, f"--megabytes={megabytes}"], check=True)
        self.truth = json.loads((top / "truth.json").read_text())["total"]
        self._add_today()

    def _add_today(self) -> None:
        """The same day's work on top of every history. The status line gets one of its sessions."""
        made, before = runpy.run_path(str(MAKER)), set(self.top.glob("projects/*/*.jsonl"))
        maker = made["Generator"](self.top, 2, set(made["TRAPS"]))
        for number in range(SESSIONS_TODAY):
            maker.session(number, time.time() // made["DAY"] * made["DAY"] + 60 * number)
        for day in maker.days.values():
            self.truth = {name: count + day[name] for name, count in self.truth.items()}
        session = min(set(self.top.glob("projects/*/*.jsonl")) - before)
        self.status = json.dumps({"transcript_path": str(session)})

    def requests_today(self) -> int:
        report = self.run(*TE, "usage", "--since", "today", "--json").output
        return json.loads(report)["total"]["requests"]

    def run(self, *command: str) -> Sample:
        folders = {"HOME": self.top, "CLAUDE_CONFIG_DIR": self.top, "TE_HOME": self.top / "te"}
        return measure(command, folders, self.status)

    def first_import(self) -> Sample:
        rmtree(self.top / "te", ignore_errors=True)
        return self.run(*TE, "usage", "--by", "day")


def compare(cases: dict, baselines: dict[str, str], runs: int) -> str:
    samples = {name: [] for name in cases}
    with progress("Measuring", runs) as advance:
        for _ in range(runs):
            for name, case in cases.items():
                samples[name].append(case())
            advance(1)

    def median(name: str, field: str) -> float:
        return statistics.median(getattr(sample, field) for sample in samples[name])

    table = DataTable([f"n={runs}", "Wall s", "CPU s", "MB", "Wall ratio", "CPU ratio"])
    for name in cases:
        base = baselines.get(name, name)
        ratios = (median(name, field) / median(base, field) for field in ("wall", "cpu"))
        memory = round(max(sample.megabytes for sample in samples[name]))
        table.add(name, median(name, "wall"), median(name, "cpu"), memory, *ratios)
    return table.text()


def errors(history: History, ccusage: list[str]) -> str:
    ours = json.loads(history.run(*TE, "usage", "--json").output)["total"]
    theirs = json.loads(history.run(*ccusage, "--json").output)["totals"]
    table = DataTable(["Tokens", "Truth", "te usage is off by", "ccusage is off by"])
    for name, key in CCUSAGE_NAMES.items():
        truth = history.truth[name]
        table.add(name, truth, ours[name] - truth, f"{theirs[key] / truth - 1:+.1%}")
    return table.text()


@click.command(help=__doc__)
@click.option("--ccusage", "program", required=True, type=click.Path(exists=True))
@click.option("--megabytes", default=500.0, show_default=True)
@click.option("--runs", default=5, show_default=True, type=click.IntRange(1))
def main(program: str, megabytes: float, runs: int) -> None:
    ccusage = [os.path.abspath(program), "claude", "daily", "--offline"]
    with tempfile.TemporaryDirectory() as top:
        large = History(Path(top, "large"), megabytes)
        small = History(Path(top, "small"), megabytes / 10)
        os.sync()  # or the first side to write would wait for all of it
        click.echo(large.run(ccusage[0], "--version").output.decode())
        small.first_import()
        cases = {
            "ccusage": lambda: large.run(*ccusage),
            "first import": large.first_import,
            "later report": lambda: large.run(*TE, "usage", "--by", "day"),
        }
        click.echo(compare(cases, dict.fromkeys(cases, "ccusage"), runs) + "\n")
        cases = {
            "--since today, a tenth": lambda: small.run(*TE, "usage", "--since", "today"),
            "--since today": lambda: large.run(*TE, "usage", "--since", "today"),
            "statusline, a tenth": lambda: small.run(*TE, "statusline"),
            "statusline": lambda: large.run(*TE, "statusline"),
        }
        baselines = {name: f"{name}, a tenth" for name in ("--since today", "statusline")}
        today = small.requests_today(), large.requests_today()
        if not all(today):
            raise click.ClickException("the UTC day changed during the benchmark; run it again")
        click.echo(f"Requests today: {today[0]:,} with a tenth, and {today[1]:,} with all history.")
        click.echo(compare(cases, baselines, 3 * runs) + "\n")
        click.echo(errors(large, ccusage))


if __name__ == "__main__":
    main()

"""What the plugin does to the bytes on the wire over a fixed coding script: a simulation.

    python scripts/simulate_wire.py

The host, its tools and the plugin are real. The model is a script, which cannot react to what it
is shown, so this says nothing about a live model's turns, retries or bill.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support import coding_script, trials
from tests.support.metered import Meter, results_of
from tokeneconomizer.base.text import size
from tokeneconomizer.bench.run import Run
from tokeneconomizer.ledger import tokens
from tokeneconomizer.report.table import Table
from tokeneconomizer.settings.sections.weights import Weights
from tokeneconomizer.transcript import counts


def te(*arguments):
    command = [sys.executable, "-m", "tokeneconomizer", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def trial(out):
    """Each arm's exchanges, in one pair."""
    with trials.route(coding_script.model) as exchanges:
        runs = json.loads(te("ab", "run", "tasks.toml", "--out", out, "--yes", "--json"))["runs"]
    if not all(run["pass"] for run in runs):
        sys.exit("The script did not solve its task.")
    sessions = dict.fromkeys(exchange.session for exchange in exchanges)
    return {
        run["arm"]: [exchange for exchange in exchanges if exchange.session == session]
        for run, session in zip(runs, sessions, strict=True)
    }


def trim_from(out):
    """Apply what `te trim` finds, with the trial's sessions as the whole history."""
    run = Run(out)
    for call in run.calls:
        for name, kept in call.outputs.items():
            if name.startswith("transcripts/"):
                path = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", name.partition("/")[2])
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(run.raw(kept))
    te("trim", "--min-sessions", "2", "--apply")


def figures(exchanges):
    meter, used = Meter(), tokens.Tokens()  # metered again, so that every arm starts cold
    for exchange in exchanges:
        usage = meter.usage(exchange.request, []) | {
            "output_tokens": exchange.usage["output_tokens"]
        }
        used += tokens.Tokens(**counts.read(usage))
    return {
        "Requests": len(exchanges),
        "Bytes of the first request": exchanges[0].size,
        "Bytes of tool results, each once": sum(map(size, results_of(exchanges[-1].request))),
        "Bytes of all requests": sum(exchange.size for exchange in exchanges),
        "Simulated cache write": used.cache_write,
        "Simulated cache read": used.cache_read,
        "Simulated effective tokens": round(tokens.effective(used, Weights())),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()  # no account or setting of the developer's is used
        os.environ.update(PATH=path, HOME=folder, LANG="C.UTF-8", OLLAMA_HOST="127.0.0.1:1")
        os.environ.update(CLAUDE_CONFIG_DIR=str(top / "claude"), TE_HOME=str(top / "te"))
        os.chdir(top)
        coding_script.write_project(top / "repo")
        task = {"prompt": coding_script.PROMPT, "check": coding_script.CHECK}
        trials.write_tasks(top / "tasks.toml", task)
        plain = trial("plain")
        trim_from("plain")
        arms = {**plain, "plugin and trims": trial("trimmed")["plugin"]}
    names = ("control", "plugin", "plugin and trims")
    columns = [figures(arms[name]) for name in names]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    print(Table(["Simulation, one run each", *names], rows).text())
    print("\nA scripted model and four bytes a token: this is no measured saving.")


if __name__ == "__main__":
    main()

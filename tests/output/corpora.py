"""Every recorded output: the built-in corpus, and each file in corpus/."""

import re
from pathlib import Path

from tokeneconomizer.lab import simulation
from tokeneconomizer.output.options import compress

CORPORA = {
    "built-in": simulation.load(),
    **{
        path.stem: simulation.load(path)
        for path in sorted(Path(__file__).with_name("corpus").glob("*.jsonl"))
    },
}
RECORDED = [scenario for corpus in CORPORA.values() for scenario in corpus]
# A reporter that the command names is left alone. One that the project's settings chose is not.
NAMES_A_REPORTER = [
    scenario
    for scenario in RECORDED
    if re.search(
        r"--verbose|reporter=(?!line)|-fd|--format doc|--testdox|--logger", scenario.command
    )
]
ALL = RECORDED + [
    scenario.model_copy(update={"id": f"{scenario.id}, configured", "command": "npm test"})
    for scenario in NAMES_A_REPORTER
]
BY_ID = {scenario.id: scenario for scenario in ALL}


def decide(scenario, **changes):
    scenario = scenario.model_copy(update=changes)
    return compress(scenario.command, scenario.output, scenario.exit_code, path="/o.txt")


# The core of the built-in corpus, which the trial's scenarios mirror. These ids never change.
CORE = (
    *("git-status-dirty", "git-diff-large", "git-log", "git-push-ok", "git-push-rejected"),
    *("git-commit", "git-pull", "pytest-pass", "pytest-fail", "cargo-test-pass", "cargo-test-fail"),
    *("npm-test-pass", "npm-test-fail", "ruff-errors", "ruff-clean", "cargo-clippy", "eslint"),
    *("cargo-build-clean", "cargo-build-errors", "tsc", "npm-build", "pip-install"),
    *("brew-already-installed", "make", "docker-build", "curl-verbose"),
)

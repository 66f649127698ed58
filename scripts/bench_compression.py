"""Show that the gate's time grows linearly: processor time at 1 and 10 MB, and their ratio.

python scripts/bench_compression.py
"""

import os
import statistics
import tempfile
import time

from tokeneconomizer.lab import simulation
from tokeneconomizer.output.options import compress
from tokeneconomizer.report.table import DataTable

SCENARIOS = (
    *("pytest-long-fail-at-end", "cargo-test-fail", "mocha-pass", "go-test-pass-v"),
    *("git-diff-large", "git-log", "ruff-errors", "make-errors", "pip-install", "grep-many"),
    *("find-many", "app-log-rare-error", "progress-tqdm"),
)
DATA = "app-log-rare-error"  # each line is tried, and none may be folded
RUNS = 3


def seconds(scenario: simulation.RecordedCall, megabytes: int) -> float:
    output = scenario.output * (megabytes * 1_000_000 // len(scenario.output.encode()))
    started = time.process_time()
    decision = compress(scenario.command, output, scenario.exit_code)
    expected = ("no_filter",) if scenario.id == DATA else ("compressed", "no_gain")
    if decision.reason not in expected:
        raise SystemExit(f"{scenario.id} was not filtered: {decision.reason}")
    return time.process_time() - started


def main() -> None:
    scenarios = {scenario.id: scenario for scenario in simulation.load()}
    table = DataTable(["Output, repeated", "1 MB", "10 MB", "Ratio"])
    for name in SCENARIOS:
        pairs = [(seconds(scenarios[name], 1), seconds(scenarios[name], 10)) for _ in range(RUNS)]
        small, large = map(statistics.median, zip(*pairs, strict=True))
        table.add(name, f"{small * 1e3:,.0f} ms", f"{large * 1e3:,.0f} ms", f"{large / small:.1f}")
    print(table.text())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["TE_HOME"]:
        main()

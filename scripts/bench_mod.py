"""What the plugin adds to a step: `python -m scripts.bench_mod [STEPS [ROUNDS]]`.

The real host plays one turn of Bash calls against a scripted model, with the whole plugin and with
none. The arms take turns. A step is the time from one request to the next. Every fifth command
prints a test run that is compressed. It needs Linux, for the resident process's memory.
"""

import os
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.support import resident
from tests.support.history import passing_tests
from tests.support.hooks import faults
from tests.support.host import Host
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT


def play(host, plugin, steps, python):
    """Each step's milliseconds, and the resident process's peak memory by the last, in MB."""
    arrivals, peaks = [], []

    def answer(_request):
        arrivals.append(time.perf_counter())
        if (step := len(arrivals)) <= steps:
            return tool("Bash", command=f"echo {step}" if step % 5 else "./pytest -v")
        if plugin:
            status = Path(f"/proc/{python.residents()[-1]}/status").read_text()
            peaks.append(int(status.partition("VmHWM:")[2].split()[0]) / 1000)
        return say("done")

    host.run("work", answer, plugin=plugin, env=python.env, timeout=3600)
    return [1000 * (later - earlier) for earlier, later in pairwise(arrivals)], peaks


def main(steps=30, rounds=5):
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        for name in ("home/.claude", "work"):
            (top / name).mkdir(parents=True)
        (top / "work" / "pytest").write_text(f"#!/bin/sh\ncat <<'.'\n{passing_tests(60)}\n.\n")
        (top / "work" / "pytest").chmod(0o755)
        os.environ["TE_HOME"] = str(top / "te")
        host, python, without, with_plugin, peaks = Host(top), resident.Python(top), [], [], []
        for _ in range(rounds):
            without += play(host, None, steps, python)[0]
            times, peak = play(host, ROOT, steps, python)
            with_plugin += times
            peaks += peak
        if faults():
            sys.exit(f"The plugin met faults: {faults()}")
        starts = len(python.starts()) / rounds
    for name, middle in (("Median", statistics.median), ("Mean", statistics.mean)):
        absent, present = middle(without), middle(with_plugin)
        print(
            f"{name} step: {absent:.1f} ms with no plugin, {present:.1f} ms with it "
            f"({present / absent:.2f} times, n={len(without)} each)."
        )
    print(f"Python started {starts:g} times in each session of {steps} steps.")
    print(f"The resident process took at most {max(peaks):.0f} MB.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

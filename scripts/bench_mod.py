"""The time that the mod adds to a step: `python -m scripts.bench_mod [STEPS [ROUNDS]]`.

The real host plays one turn of small reads against a scripted model, with the mod and no command
hook, and with no plugin. The arms take turns. A step is the time from one request to the next.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.support.host import Host
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT


def mod_alone(top):
    plugin = top / "plugin"
    shutil.copytree(ROOT / "hooks", plugin / "hooks")
    (plugin / ".claude-plugin").mkdir()
    (plugin / ".claude-plugin" / "plugin.json").write_text('{"name": "tokeneconomizer"}')
    (plugin / "hooks" / "hooks.json").write_text(json.dumps({"modules": ["./register.js"]}))
    (plugin / "tokeneconomizer").symlink_to(ROOT / "tokeneconomizer")
    return plugin


def counting_python(top):
    python = top / "python"
    python.write_text(f'#!/bin/sh\necho >>"{top}/starts"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    return python


def step_times(host, plugin, steps):
    arrivals = []

    def answer(_request):
        arrivals.append(time.perf_counter())
        read = tool("Read", file_path=str(host.work / "a.txt"), offset=len(arrivals), limit=1)
        return read if len(arrivals) <= steps else say("done")

    host.run("read", answer, plugin=plugin, timeout=600)
    return [1000 * (later - earlier) for earlier, later in pairwise(arrivals)]


def main(steps=40, rounds=5):
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        for name in ("home/.claude", "work"):
            (top / name).mkdir(parents=True)
        (top / "work" / "a.txt").write_text("line\n" * (steps + 1))
        os.environ.update(TE_HOME=str(top / "te"), TE_PYTHON=str(counting_python(top)))
        host, plugin, without, with_mod = Host(top), mod_alone(top), [], []
        for _ in range(rounds):
            without += step_times(host, None, steps)
            with_mod += step_times(host, plugin, steps)
        starts = len((top / "starts").read_text()) / rounds
    absent, present = statistics.median(without), statistics.median(with_mod)
    print(f"Median step: {absent:.1f} ms with no plugin, {present:.1f} ms with the mod")
    print(f"({present / absent:.2f} times, n={len(without)} each).")
    print(f"The mod started Python {starts:g} times in each session of {steps} steps.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

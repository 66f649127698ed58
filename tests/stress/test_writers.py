"""Many writers, killed at random, with readers running."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from tests.support.hooks import SESSION

WRITERS, RECORDS = 32, 20_000
KILLED = 9 if sys.platform == "win32" else -9

# Says on its own file which appends have finished. After a kill it starts past the one in doubt.
WRITER = """
import os, sys
from tokeneconomizer.ledger import append

name, count, session = sys.argv[1], int(sys.argv[2]), sys.argv[3]
log = os.open(name, os.O_RDWR | os.O_APPEND | os.O_CREAT)
events = open(name).read().split()
started = sum(event[0] == "?" for event in events)
for number in range(started, started + count - (len(events) - started)):
    os.write(log, b"?%d " % number)
    counts = dict(input=1, cache_read=0, cache_write_5m=0, cache_write_1h=0, output=2)
    append.append([append.new_record("usage", id=f"{name}-{number}", session=session, **counts)])
    os.write(log, b"%d " % number)
"""


def kill(process):
    if sys.platform != "win32":
        process.kill()
    elif process.poll() is None:
        with suppress(PermissionError):  # it has just ended
            os.kill(process.pid, KILLED)  # `Popen.kill` gives 1, as a crash does


def test_no_finished_append_is_lost_or_doubled_and_the_index_rebuilds(sealed, rng, usage):
    def start(name):
        if name.startswith("reader"):
            command = ["-m", "tokeneconomizer", "usage", "--json"]
        else:
            command = ["-c", WRITER, name, str(RECORDS // WRITERS), SESSION]
        return subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)

    def is_under_way(name):
        return name.startswith("reader") or (os.path.exists(name) and os.path.getsize(name) > 0)

    writers = [f"writer{number}" for number in range(WRITERS)]
    running = {name: start(name) for name in [*writers, "reader1", "reader2"]}
    kills, give_up = Counter(), time.monotonic() + 300
    try:
        while any(name in running for name in writers):
            assert time.monotonic() < give_up
            time.sleep(0.005)
            victim = rng.choice(list(running))
            if kills[victim] < 2 and is_under_way(victim) and rng.random() < 0.5:
                kill(running[victim])
            for name, process in list(running.items()):
                if (status := process.poll()) is not None:
                    assert status in (0, KILLED), name
                    kills[name] += status == KILLED
                    del running[name]
                    if status or name.startswith("reader"):
                        running[name] = start(name)
    finally:
        for process in running.values():
            process.kill()
            process.wait()

    events = [(name, event) for name in writers for event in Path(name).read_text().split()]
    finished = {f"{name}-{event}" for name, event in events if event[0] != "?"}
    stored = Counter(
        json.loads(line)["id"]
        for file in (sealed / "te" / "ledger").glob("*.jsonl")
        for line in file.read_text().split("\n")
        if line.endswith("}")
    )
    assert sum(kills[name] for name in writers) > 0
    assert len(finished) == RECORDS
    assert finished <= set(stored)
    assert max(stored.values()) == 1

    total = usage()["total"]
    assert (total["input"], total["output"]) == (len(stored), 2 * len(stored))
    shutil.rmtree(sealed / "te" / "state")
    assert usage()["total"] == total

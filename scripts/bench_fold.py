"""How long a fold and a recall take: `python -m scripts.bench_fold [ROUNDS [PLUGIN]]`.

The conversation is that of `te bench session --scenario 400k`. The sides take turns, and medians
are shown. It needs Linux, and 200 MB of temporary files. docs/dev/benchmarks.md has the method.
"""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.support import resumed
from tests.support.governed import MODEL, PREFIX, asks_for_summary
from tests.support.tools import ROOT
from tokeneconomizer.base import jsonl
from tokeneconomizer.lab import driver
from tokeneconomizer.lab.session import billing, script, server

TOKENS = 400_000
RARE = "quarantined"  # only in the transcript's first result
QUERIES = {"a rare word": [RARE], "two words that are everywhere": ["invoice", "schema"]}
PARSE = "import orjson, sys\nfor line in open(sys.argv[1], 'rb'): orjson.loads(line)"
# A child's peak memory starts at its parent's, so a small process stands between.
PEAK = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def wait_for_request(conversation, plugin):
    """Seconds from a prompt to its request, in a host that an earlier prompt has warmed up."""
    typed, arrived, requests = [], [], []

    def prompts():
        for prompt in ("Say where the work stands.", "Now write the report."):
            typed.append(time.perf_counter())
            yield prompt

    def answer(received):
        arrived.append(time.perf_counter())
        requests.append(received.request)
        usage = {"input_tokens": TOKENS if len(typed) == 1 else PREFIX, "output_tokens": 5}
        return server.events(MODEL, server.say("Done."), usage)

    host = conversation.host
    command = [host.program, "--resume", conversation.session, "--model", MODEL]
    command += ["--plugin-dir", str(plugin)] if plugin else []
    with server.serve(answer) as url:
        env = server.sealed_env(host.home, url) | conversation.env
        env |= {} if plugin else {"DISABLE_AUTO_COMPACT": "1"}  # it would summarise at this size
        driver.converse(command, prompts(), host.work, env, 120)
    if len(requests) != 2 or any(map(asks_for_summary, requests)):
        sys.exit(f"Two prompts made {len(requests)} requests, or one asked for a summary.")
    if (billing.size(requests[1]) < billing.size(requests[0]) / 2) != bool(plugin):
        sys.exit("The plugin did not fold, or the control was compacted.")
    return arrived[1] - typed[1], billing.size(requests[0]["messages"])


def time_folds(drawn, rounds, plugin):
    seconds = {None: [], plugin: []}
    for side in [*seconds] * rounds:
        with resumed.resumable(resumed.rows_of(drawn)) as conversation:
            wait, size = wait_for_request(conversation, side)
            seconds[side].append(wait)
    control, folding = map(median, seconds.values())
    print(
        f"A fold of {size / 1e6:.2f} MB in {len(drawn.steps)} steps adds {folding - control:.2f} "
        f"s: {folding:.2f} s from the prompt to its request, against {control:.2f} s with no "
        f"plugin ({folding / control:.1f} times, n={rounds})."
    )


def lengthen(transcript, folded, drawn, megabytes):
    """Put more of the same work ahead of the folded conversation, in one chain of rows."""
    with transcript.open("wb") as file:
        last = None
        while file.tell() + len(folded) < megabytes * 1e6:
            rows = resumed.rows_of(drawn, parent=last)
            if not last:
                result = next(r for r in rows if "sourceToolAssistantUUID" in r)
                result["message"]["content"][0]["content"] += f"\nThe batch was {RARE}."
            file.write(jsonl.encode([row | {"sessionId": transcript.stem} for row in rows]))
            last = rows[-1]["uuid"]
        file.write(folded.replace(b'"parentUuid":null', f'"parentUuid":"{last}"'.encode(), 1))


def measure(conversation, *arguments):
    """Seconds, peak megabytes and output."""
    env = server.sealed_env(conversation.host.home, "http://127.0.0.1:1") | conversation.env
    command, start = [sys.executable, "-Sc", PEAK, sys.executable, *arguments], time.perf_counter()
    output = subprocess.check_output(command, env=env, cwd=conversation.host.work, text=True)
    return time.perf_counter() - start, int(output.split()[-1]) / 1000, output


def time_recalls(drawn, rounds):
    with resumed.resumable(resumed.rows_of(drawn)) as conversation:
        wait_for_request(conversation, ROOT)
        folded = conversation.transcript.read_bytes()
        for megabytes in (20, 200):
            lengthen(conversation.transcript, folded, drawn, megabytes)
            for name, words in QUERIES.items():
                recall = (
                    "-m",
                    "tokeneconomizer",
                    "recall",
                    *words,
                    "--session",
                    conversation.session,
                )
                sides = (recall, ("-c", PARSE, conversation.transcript))
                runs = [measure(conversation, *side) for side in sides * rounds]
                if not all(words[0] in output.partition("\n")[2] for *_, output in runs[::2]):
                    sys.exit(f"te recall did not find {name}.")
                ours, parsing = (median(run[0] for run in runs[at::2]) for at in (0, 1))
                print(
                    f"Recall of {name} in {megabytes} MB: {ours:.2f} s, {ours / parsing:.1f} times "
                    f"parsing the lines, in at most {max(run[1] for run in runs[::2]):.0f} MB."
                )


def main(rounds=5, plugin=ROOT):
    drawn = script.draw(script.SCENARIOS["400k"], 0, resumed.PROJECT)
    time_folds(drawn, int(rounds), Path(plugin).resolve())
    time_recalls(drawn, int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Measure the sizes that shape `te bench session`, and print them as its sizes.json.

    python -m scripts.measure_sessions CLAUDE_CONFIG_DIR...

Only numbers leave the transcripts. Each distribution is the means of 100 equal slices of its sorted
values, which keeps its mean and its long tail. What a pause costs goes by the side of a cache's
lifetime that it falls on, which a mean would blur. So the pauses are 1,000 quantiles, in seconds
from the start of one request to the start of the next.
"""

import json
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean

from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.cost import trace as parts
from tokeneconomizer.cost.tracing import TYPED, Tracer
from tokeneconomizer.output import options

SLICES, QUANTILES = 100, 1_000
KINDS = {"Read": "read"} | dict.fromkeys(("Edit", "MultiEdit", "NotebookEdit", "Write"), "write")
FIXED = ("read_input", "write_result")  # a script cannot choose their sizes


def turns_of(path):
    conversation = Conversation(str(path))
    tracer = Tracer(conversation.session, "", options.in_force(""))
    for step in conversation.steps():
        tracer.take(step)
    return [turn for turn in tracer.finish().turns if turn.context]


def take(turns, seen):
    starts = [at for at, turn in enumerate(turns) if turn.at_prompt]
    seen["requests_a_prompt"] += [end - start for start, end in pairwise([*starts, len(turns)])]
    for turn in turns:
        carried = [item for item in turn.items if item.tokens]  # the rest was never sent
        if not carried:
            continue
        calls = [item for item in carried if item.account[0] == parts.INPUTS]
        said = sum(i.tokens for i in carried if i.account[0] in (parts.THINKING, parts.REPLIES))
        seen["said_with_calls" if calls else "said_at_the_end"].append(said)
        seen["calls_a_request"] += [len(calls)] * bool(calls)
        for item in calls:
            seen[f"{KINDS.get(item.account[2], 'other')}_input"].append(item.tokens)
        for item in carried:
            if item.result:
                seen[f"{KINDS.get(item.result.name, 'other')}_result"].append(item.tokens)
            elif item.account == TYPED:
                seen["prompt"].append(item.tokens)


def take_pauses(turns, seen):
    """One that a notification or a wake-up ended is neither kind, and a script has none."""
    for before, turn in pairwise(turns):
        called = any(item.account[0] == parts.INPUTS for item in before.items)
        if (turn.at_prompt or called) and 0 < before.started <= turn.started:
            name = "pause_at_prompt" if turn.at_prompt else "pause_in_turn"
            seen[name].append(turn.started - before.started)


def quantiles(values):
    values = sorted(values)
    middles = (int(len(values) * (number + 0.5) / QUANTILES) for number in range(QUANTILES))
    return [round(values[at]) for at in middles]


def sliced(values):
    values = sorted(values)
    cuts = [len(values) * number // SLICES for number in range(SLICES + 1)]
    return [round(mean(values[start:end])) for start, end in pairwise(cuts)]


def main():
    seen, pauses, sessions, requests = defaultdict(list), defaultdict(list), 0, 0
    for folder in sys.argv[1:]:
        for path in sorted(Path(folder).glob("projects/*/*.jsonl")):
            turns = turns_of(path)
            take(turns, seen)
            take_pauses(turns, pauses)
            sessions, requests = sessions + bool(turns), requests + len(turns)
    calls = {kind: len(seen[f"{kind}_input"]) for kind in ("read", "write", "other")}
    facts = {"v": 1, "sessions": sessions, "requests": requests, "calls": calls}
    facts |= {name: sliced(values) for name, values in sorted(seen.items()) if name not in FIXED}
    facts["pauses"] = {name: len(values) for name, values in sorted(pauses.items())}
    facts |= {name: quantiles(values) for name, values in sorted(pauses.items())}
    lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in facts.items())
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()

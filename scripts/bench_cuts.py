"""What a fold keeps of real sessions: `python -m scripts.bench_cuts FOLDER`.

Each session is cut at a typed prompt and resumed in the real host, with the plugin and with none.
What is expected of the next request comes from the transcript alone, and only numbers are printed.
docs/dev/benchmarks.md has the method.
"""

import argparse
import json
import random
import re
import sys
from collections import defaultdict
from itertools import chain, islice, zip_longest
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.support.governed import asks_for_summary
from tests.support.resumed import resumable
from tests.support.tools import ROOT
from tokeneconomizer.claude.transcript import counts, rows, steps
from tokeneconomizer.lab.session import billing

# Fixed, so that a change to a profile does not move the cuts. The host compacts at about 367,000.
GROWTH, LARGEST, FOLLOWING = 90_000, 300_000, 20
# Their own prompt could name a file or a command, which the host would act on.
PROMPT = "Take the next step of this work."
LONG_PASTE, ENDS = 2_000, 100  # characters
# The other rows hold a session's state, such as its worktree or its remote control.
CONVERSATION = ("user", "assistant", "attachment", "system", "progress")
WORD = re.compile(r"\w+(?:[./-]+\w+)*", re.ASCII)
NAME = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]|/.*/|\w\w\.[a-z]{1,5}$|^(?=.*\d)[\da-f]{7,}$")


class Cut(NamedTuple):
    before: list[dict]
    after: list[dict]


class Outcome(NamedTuple):
    prompts: list[tuple[str, bool]]  # each with whether the request holds it
    names: dict[str, bool]
    summaries: int
    folded: bool
    size: float  # over the control's


def text_in(value, keys=("text", "content", "input")):
    """The words in a message's content, without thinking and images. A call's input all counts."""
    if isinstance(value, list):
        return "\n".join(text_in(each, keys) for each in value)
    if isinstance(value, dict):
        chosen = (key for key in value if not keys or key in keys)
        return "\n".join(text_in(value[key], () if key == "input" else keys) for key in chosen)
    return value if isinstance(value, str) else ""


def said(row):
    return text_in(row.get("message", {}).get("content") or row.get("attachment", {}).get("prompt"))


def typed(row):
    """What the user typed, at a prompt or in mid-turn. Of a command, that is its arguments."""
    content = row["message"]["content"] if row["type"] == "user" else None
    step = steps.of_user_text(row, content) if content else steps.of_attachment(row)
    if not isinstance(step, steps.Prompt):
        return ""
    return (step.text.partition(" ")[2] if step.is_command else step.text).strip()


def context_of(row):
    return counts.context_size(row.get("message", {}).get("usage")) or 0


def cut_of(path):
    """The first typed prompt past the growth, if enough requests follow before any compaction."""
    found = (row for row, _ in rows.forwards(str(path)) if row and not row.get("isSidechain"))
    kept = [row for row in found if row.get("type") in CONVERSATION]
    compactions = (at for at, row in enumerate(kept) if row.get("subtype") == "compact_boundary")
    kept, first, context = kept[: next(compactions, None)], 0, 0
    for at, row in enumerate(kept):
        context = context_of(row) or context
        first = first or context
        if row["type"] == "user" and first + GROWTH <= context <= LARGEST and typed(row):
            following = {each["message"]["id"] for each in kept[at:] if context_of(each)}
            return Cut(kept[:at], kept[at:]) if len(following) >= FOLLOWING else None
    return None


def choose(folder, count, seed):
    """The projects take turns, so that none that has many sessions decides the result."""
    paths, by_project = sorted(folder.glob("**/projects/*/*.jsonl")), defaultdict(list)
    random.Random(seed).shuffle(paths)
    for path in paths:
        by_project[path.parent].append(path)
    turns = zip_longest(*(filter(None, map(cut_of, each)) for each in by_project.values()))
    return list(islice(filter(None, chain.from_iterable(turns)), count))


def holds(text, name):
    return name in text and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.ASCII))


def names_used(cut):
    """Those that the next responses took from before the cut, with nothing since to show them."""
    earlier, since, responses, used = "\n".join(map(said, cut.before)), "", set(), set()
    for row in cut.after:
        if not context_of(row):
            since += f"\n{said(row)}"
            continue
        responses.add(row["message"]["id"])
        if len(responses) > FOLLOWING:
            break
        found = filter(NAME.search, set(WORD.findall(said(row))))
        used |= {name for name in found if holds(earlier, name) and not holds(since, name)}
    return sorted(used)


def holds_prompt(text, prompt):
    parts = [prompt[:ENDS], prompt[-ENDS:]] if len(prompt) > LONG_PASTE else [prompt]
    return all(holds(text, part) if len(part) < ENDS else part in text for part in parts)


def resume(cut, plugin):
    """The first request of the resumed conversation, and the number of summary requests."""
    with resumable(cut.before) as conversation:
        run = conversation.resume(PROMPT, plugin=plugin)
    asked = [each for each in run.requests if each.get("tools") and not asks_for_summary(each)]
    if run.process.returncode or not asked:
        sys.exit(f"The host could not resume a cut (exit code {run.process.returncode}).")
    return asked[0], sum(map(asks_for_summary, run.requests))


def judge(cut, control, request, summaries):
    """What the control lacks was rewound, or is not resumed by the host, and is not expected."""
    whole, text = (text_in(each["messages"]) for each in (control, request))
    earlier = [each for each in map(typed, cut.before) if each and holds_prompt(whole, each)]
    return Outcome(
        [(each, holds_prompt(text, each)) for each in earlier],
        {name: holds(text, name) for name in names_used(cut) if holds(whole, name)},
        summaries,
        rows.is_fold(text),
        billing.size(request) / billing.size(control),
    )


def report(outcomes):
    asked = [held for each in outcomes for _, held in each.prompts]
    names = [held for each in outcomes for held in each.names.values()]
    shares = [sum(each.names.values()) / len(each.names) for each in outcomes if each.names]
    sizes = [each.size for each in outcomes]
    return (
        f"Cuts: {len(outcomes)}, of which {sum(each.folded for each in outcomes)} were folded.\n"
        f"Earlier prompts in the next request: {sum(asked)} of {len(asked)}.\n"
        f"Names in it: {sum(names) / len(names):.1%} of {len(names):,}; "
        f"{median(shares):.1%} in the median cut.\n"
        f"Summary requests: {sum(each.summaries for each in outcomes)}.\n"
        f"Its size over the control's: a median of {median(sizes):.1%}, "
        f"from {min(sizes):.1%} to {max(sizes):.1%}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a CLAUDE_CONFIG_DIR, or a folder of them")
    parser.add_argument("--count", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plugin", type=Path, default=ROOT)
    parser.add_argument("--keep", type=Path, help="save each cut's prompts, names and request")
    options = parser.parse_args()
    cuts, outcomes = choose(options.folder, options.count, options.seed), []
    if not cuts or len(cuts) < options.count:
        sys.exit(f"Only {len(cuts)} sessions can be cut; lower --count, or add sessions.")
    for number, cut in enumerate(cuts):
        request, summaries = resume(cut, options.plugin.resolve())
        outcomes.append(judge(cut, resume(cut, None)[0], request, summaries))
        if options.keep:
            options.keep.mkdir(0o700, parents=True, exist_ok=True)
            kept = outcomes[-1]._asdict() | {"request": request}
            (options.keep / f"{number:02}.json").write_text(json.dumps(kept, indent=1))
    print(report(outcomes))


if __name__ == "__main__":
    main()

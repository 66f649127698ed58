"""Count how often each guard and the gate would have fired in past sessions.

    CLAUDE_CONFIG_DIR=DIR python scripts/replay_guards.py [--show]

It calls the hook's decisions with the default settings, and changes nothing. `--show` prints each
firing with what led to it, to be read and labelled. That is private text of those sessions.
"""

from collections import Counter
from collections.abc import Iterator

import click

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.tool_result import READING_TOOLS, ToolResult
from tokeneconomizer.claude.transcript import find, reader
from tokeneconomizer.claude.transcript.steps import Call, Compaction, Prompt, Request, Step
from tokeneconomizer.guards import cold_cache
from tokeneconomizer.guards.learning import Learner
from tokeneconomizer.guards.loops import Tracker
from tokeneconomizer.local.mode import route
from tokeneconomizer.settings.sections import ColdCache

Finding = tuple[str, float, str]  # what is counted, when it was, and the evidence
FIRINGS = ("fact", "loop: repeat", "loop: swing", "cold cache", "gate")
_CALLS_SHOWN = 8


def of_tools(steps: list[Step]) -> Iterator[Finding]:
    """Each call stands as a batch of its own, and the first folder as the repository's top."""
    repo = folder = next((step.folder for step in steps if isinstance(step, Request)), "")
    tracker, learner = Tracker({}, ""), Learner({}, "", repo)
    known: list[Json] = []
    calls: list[ToolResult] = []
    for at, step in enumerate(steps):
        if isinstance(step, Request):
            folder = step.folder
        elif isinstance(step, Prompt):
            tracker, learner = Tracker(tracker.memory(), str(at)), Learner({}, str(at), repo)
        elif isinstance(step, Call) and step.result.tool not in READING_TOOLS:
            calls.append(call := step.result)
            yield "tool calls but reads", step.time, call.id
            if (loop := tracker.follow(call, folder)) and loop.sure and not loop.told:
                tracker.mark_told(loop)
                yield f"loop: {loop.name}", step.time, _latest(calls)
            before = known
            known = learner.ran(known, call, folder) if call.command else known
            known = learner.batch_ended(known, [call])
            if any(fact not in before for fact in known):
                yield "fact", step.time, _latest(calls)


def of_prompts(steps: list[Step]) -> Iterator[Finding]:
    last: Request | None = None
    ttl = None
    for at, step in enumerate(steps):
        if isinstance(step, Request):
            last, ttl = step, step.ttl or ttl
        elif isinstance(step, Compaction):
            last = None
        elif isinstance(step, Prompt) and not step.is_command:
            yield "typed prompts", step.time, step.text
            if not route(step.text, mode="hard", attachments=step.has_attachments).reason:
                yield "gate", step.time, repr(step.text)
            idle = step.time - last.started if last else 0
            if last and ttl and cold_cache.check(last.context, idle, ttl, ColdCache.min_tokens):
                said = f"idle {idle:.0f} s of {ttl}, {last.context} tokens"
                yield "cold cache", step.time, f"{said}; {_next_request(steps[at:])}"
                last = None  # once for each gap


def _next_request(steps: list[Step]) -> str:
    for step in steps:
        if isinstance(step, Compaction):
            return "then a compaction"
        if isinstance(step, Request) and step.context:
            return f"then {step.counts['cache_read']} of {step.context} came from the cache"
    return "then no request"


def _latest(calls: list[ToolResult]) -> str:
    return "".join(
        f"\n    {call.tool} {str(call.arguments)[:600]} -> {call.text[-200:]!r}"
        for call in calls[-_CALLS_SHOWN:]
    )


@click.command(help=__doc__)
@click.option("--show", is_flag=True, help="Print each firing.")
def main(show: bool) -> None:
    counts = Counter(dict.fromkeys(FIRINGS, 0))
    seen = set()  # a fork repeats its parent's rows
    for path, _, _ in find.everywhere():
        steps, is_subagent = [*reader.forwards(path)], find.owner(path)[2]
        counts["transcripts"] += 1
        for finding in (*of_tools(steps), *(() if is_subagent else of_prompts(steps))):
            if hash(finding) not in seen:
                seen.add(hash(finding))
                counts[finding[0]] += 1
                if show and finding[0] in FIRINGS:
                    click.echo(f"{finding[0]}: {finding[2]}")
    for name, count in counts.items():
        click.echo(f"{count:>9,}  {name}")


if __name__ == "__main__":
    main()

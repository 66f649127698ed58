"""Gathers from a transcript what the carry-over and the handoff tell, and sends the first."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain

from tokeneconomizer import mechanisms
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import reader
from tokeneconomizer.claude.transcript.steps import Call, Compaction, Prompt, Request, Step
from tokeneconomizer.governor import state
from tokeneconomizer.governor.carry_over import Work, after_summary
from tokeneconomizer.local.acknowledgement import is_acknowledgement

_Event = Prompt | tuple[ToolResult, str]  # a call comes with the folder that it ran in


def carry_over(call: HookCall) -> None:
    event = call.event
    is_due = event.source == "compact" and not event.agent and os.path.exists(event.transcript)
    if is_due and mechanisms.in_force("carry_over"):
        known = state.load(event.session)
        work = read(event.transcript, event.project, known.origin if known else "")
        call.tell_model("carry_over", "injected", after_summary(work, event.transcript))


def read(transcript: str, project: str, origin: str = "") -> Work:
    """`origin` is the transcript in which the conversation began."""
    steps = reader.forwards(transcript)
    if origin != transcript and os.path.exists(origin):
        steps = chain(_before_the_fork(origin, transcript), steps)
    work = Work(project)
    for event in _events(steps):
        if isinstance(event, Prompt):
            # The host's marks around a paste stay: it is not the user's own words.
            work.prompted(event.text.strip("\n"))
            continue
        result, folder = event
        if result.is_edit:
            work.edited(result.file)
        else:
            work.ran(result.command, failed=result.failed, output=result.output, folder=folder)
    return work


def _before_the_fork(origin: str, fork: str) -> Iterator[Step]:
    """A fork's transcript has nothing from before its parent's last compaction."""
    first = next((s for s in reader.forwards(fork) if isinstance(s, Compaction | Prompt)), None)
    if not isinstance(first, Compaction):
        return
    if any(isinstance(s, Compaction) and s.time == first.time for s in reader.forwards(origin)):
        yield from (step for step in reader.forwards(origin) if step.time < first.time)
    else:  # a fork of a fork: only the beginning is known to be shared
        yield from [e for e in _events(reader.forwards(origin)) if isinstance(e, Prompt)][:1]


def _events(steps: Iterable[Step]) -> list[_Event]:
    kept: list[_Event] = []
    place_after: dict[str, int] = {}  # by the row that a prompt followed, its place in `kept`
    seen: set[tuple[str, float]] = set()
    command, folder = None, ""
    for step in steps:
        if isinstance(step, Prompt):
            if step.parent and not step.mid_turn:
                if (step.parent, step.time) in seen:  # the host wrote the row again
                    continue
                seen.add((step.parent, step.time))
                # A second prompt after the same row: the user took the first back (/rewind, Esc).
                del kept[place_after.setdefault(step.parent, len(kept)) :]
            command = step if step.is_command else None
            if step.text.strip() and not (command or is_acknowledgement(step.text)):
                kept.append(step)
        elif isinstance(step, Request):
            if command:  # unlike /model or /compact, it set the model to work
                kept.append(command)
            command, folder = None, step.folder
        elif isinstance(step, Compaction) and command and command.text.startswith("/compact"):
            command = None
        elif isinstance(step, Call) and (step.result.is_edit or _has_ended(step.result)):
            # Without an edit's arguments and a success's output, a long session stays small.
            kept.append((_trimmed(step.result), folder))
    return kept


def _has_ended(result: ToolResult) -> bool:
    """Whether it is a command with an exit code: not denied, interrupted or in the background."""
    if not result.command or result.failed or result.exit_code:
        return bool(result.command and result.exit_code)
    return not (result.arguments.get("run_in_background") or "background" in result.text[:300])


def _trimmed(result: ToolResult) -> ToolResult:
    arguments = {"command": result.command, "file_path": result.file}
    failed = bool(result.exit_code)
    return ToolResult(result.tool, arguments, result.text if failed else "", failed)

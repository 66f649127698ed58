"""Tells the model once that it is in a loop. A batch's calls arrive in order, in one hook."""

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import state
from tokeneconomizer.call import MODEL_MARGIN_SECONDS, HookCall
from tokeneconomizer.claude import replies, tool_results
from tokeneconomizer.claude.tool_result import READING_TOOLS, ToolResult
from tokeneconomizer.guards import loops
from tokeneconomizer.guards.loops import Loop, Tracker
from tokeneconomizer.settings.sections import Loops


def handle(call: HookCall) -> None:
    event, chosen = call.event, settings.get(Loops)
    uses = [use for use in tool_results.in_batch(event) if use.tool not in READING_TOOLS]
    if not (uses and mechanisms.in_force("loops")):
        return
    note = f"loops.{event.session}.{event.agent}"
    memory = state.load(note)
    tracker = Tracker(memory, event.text("prompt_id"))
    found = [(loop, use) for use in uses if (loop := tracker.follow(use, event.cwd))]
    if found:
        _respond(call, chosen, tracker, *min(found, key=lambda pair: pair[0].key in tracker.told))
    if tracker.memory() != memory:
        state.save(note, tracker.memory())


def _respond(call: HookCall, chosen: Loops, tracker: Tracker, loop: Loop, use: ToolResult) -> None:
    if loop.key in tracker.told:
        if chosen.stop and loop.sure:
            call.record_action("loops", "stopped")
            call.send(replies.stop("tokeneconomizer: stopped, because the loop went on."))
    elif loop.sure or (chosen.judge and _judge(call, use)):
        tracker.told.append(loop.key)
        call.tell_model("loops", loop.name, f"tokeneconomizer: {loop.advice}")


def _judge(call: HookCall, use: ToolResult) -> bool:
    """Whether the local model calls this a loop. With no answer, the guard stays silent."""
    from tokeneconomizer.local.models import chain

    overhead: dict[str, int | None] = {"spiral_judge_tokens": None}
    record = call.record_action("loops", "judged", overhead=overhead)
    question = loops.question(use.command, use.output)
    reply = chain.ask(question, loops.JUDGE_INSTRUCTIONS, call.deadline - MODEL_MARGIN_SECONDS)
    overhead["spiral_judge_tokens"] = reply.tokens
    if reply.failure:
        record["failure"] = reply.failure.name
    return not reply.failure and loops.is_stuck(reply.text or "")

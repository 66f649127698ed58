"""Warns of a cold cache, holds a prompt once if asked to, and hands off across /clear."""

from __future__ import annotations

import os
import time

from tokeneconomizer import settings
from tokeneconomizer.base import outcomes, state, text
from tokeneconomizer.host import front_end, prompts, replies
from tokeneconomizer.route import decision, unroutable
from tokeneconomizer.settings.sections.cold_cache import ColdCache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.guard.cache import Cold
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    event = call.event
    if event.name == "UserPromptSubmit":
        # After a fault nothing is known of the prompt, and a local answer sends Claude nothing.
        is_request = call.reason not in ("slash_command", "injected", "fault")
        if is_request and call.outcome != outcomes.DIRECT:
            _on_prompt(call)
    elif event.name == "SessionEnd":
        if event.text("reason") != "clear":
            state.forget(_held_note(call))
    elif event.source == "clear":
        _hand_off(call)
    elif event.source != "compact":
        state.forget(_held_note(call))
        if event.source in ("resume", "fork"):
            _on_resume(call)


def _held_note(call: Call) -> str:
    """One for each running host, because /clear starts its new session in the same process."""
    return f"held.{os.environ.get('CLAUDE_PID') or call.event.project}"


def _cold(call: Call, chosen: ColdCache) -> tuple[Cold, str] | None:
    """What there is to say, and a name for this idle gap."""
    from tokeneconomizer.transcript import latest

    last = latest.last_request(call.event.transcript) if chosen.warn or chosen.hold else None
    if not (last and last.context and last.ttl):
        return None
    from tokeneconomizer.guard import cache

    cold = cache.check(last.context, time.time() - last.time, last.ttl, chosen.min_tokens)
    return (cold, f"{call.event.session}.{last.time}") if cold else None


def _on_resume(call: Call) -> None:
    chosen = settings.get(ColdCache)
    if chosen.warn and (found := _cold(call, chosen)):
        state.first_time(f"cold.warned.{found[1]}")
        call.record("guard", mechanism="cold_cache", action="warned")
        call.send(replies.notice(found[0].on_resume()))


def _on_prompt(call: Call) -> None:
    state.forget(_held_note(call))  # the user went on in this session
    chosen, event = settings.get(ColdCache), call.event
    if not (found := _cold(call, chosen)):
        return
    cold, gap = found
    typed = front_end.current() == front_end.TERMINAL and event.source in ("", "user")
    plain = not (
        event.has_attachments or call.replies or decision.mentions_attachment(event.prompt)
    )
    is_first = state.first_time(f"cold.warned.{gap}")
    if chosen.hold and typed and plain and state.first_time(f"cold.held.{gap}"):
        prompt = prompts.as_typed(event.prompt)
        state.save(_held_note(call), {"prompt": prompt, "transcript": event.transcript})
        call.record("guard", mechanism="cold_cache", action="held")
        call.send(replies.block(cold.on_hold(text.printable(prompt, lines=True))))
        call.decide("cold_cache_hold")
    elif chosen.warn and is_first:
        call.record("guard", mechanism="cold_cache", action="warned")
        call.send(replies.notice(cold.on_prompt()))


def _hand_off(call: Call) -> None:
    held = state.load(_held_note(call))
    state.forget(_held_note(call))
    if not held:
        return
    from tokeneconomizer.guard import handoff
    from tokeneconomizer.hook import injection
    from tokeneconomizer.host import originals
    from tokeneconomizer.transcript import reader, steps

    work = handoff.Work(call.event.project)
    for step in reader.forwards(held["transcript"]):
        if isinstance(step, steps.Prompt) and unroutable.reason(step.text) is None:
            work.prompted(prompts.as_typed(step.text))
        elif isinstance(step, steps.Call) and step.result.is_edit:
            work.edited(step.result.file)
        elif isinstance(step, steps.Call) and step.result.command:
            work.ran(step.result.command, failed=bool(step.result.exit_code))
    path = originals.new_path(call.event.transcript)
    message, names_path = handoff.write(work, held["prompt"], path)
    if names_path:
        originals.save(path, held["prompt"].encode(errors="replace"))
    injection.tell_model(call, "cold_cache", "handed_off", message)
    call.send(replies.notice('tokeneconomizer: Claude has the handoff. Type "go on" to continue.'))

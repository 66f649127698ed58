"""Warns of a cold cache, holds a prompt once if asked to, and hands off across /clear."""

from __future__ import annotations

import os
import time

from tokeneconomizer import settings
from tokeneconomizer.base import outcomes, state, text
from tokeneconomizer.claude import front_end, mod, prompts, replies
from tokeneconomizer.local import decision
from tokeneconomizer.settings.sections import ColdCache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.call import HookCall
    from tokeneconomizer.guards.cache import Cold


def handle(call: HookCall) -> None:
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


def _held_note(call: HookCall) -> str:
    """One for each running host, because /clear starts its new session in the same process."""
    return f"held.{os.environ.get('CLAUDE_PID') or call.event.project}"


def _cold(call: HookCall, chosen: ColdCache) -> tuple[Cold, str] | None:
    """What there is to say, and a name for this idle gap."""
    from tokeneconomizer.claude.transcript import latest

    last = latest.last_request(call.event.transcript) if chosen.warn or chosen.hold else None
    if not (last and last.context and last.ttl):
        return None
    from tokeneconomizer.guards import cache

    cold = cache.check(last.context, time.time() - last.started, last.ttl, chosen.min_tokens)
    return (cold, f"{call.event.session}.{last.time}") if cold else None


def _on_resume(call: HookCall) -> None:
    chosen = settings.get(ColdCache)
    if chosen.warn and (found := _cold(call, chosen)) and not _will_be_compacted(call):
        state.first_time(f"cold.warned.{found[1]}")
        call.record("guard", mechanism="cold_cache", action="warned")
        call.send(replies.notice(found[0].on_resume()))


def _will_be_compacted(call: HookCall) -> bool:
    """The mod has not started yet, so this goes by the last run. If wrong, the prompt warns."""
    from tokeneconomizer.claude import configured, window
    from tokeneconomizer.claude.transcript import latest
    from tokeneconomizer.governor import compaction
    from tokeneconomizer.governor import state as governed

    event = call.event
    memory, last = governed.load(event.session), latest.last_request(event.transcript)
    if not (memory and memory.started and last and last.context):
        return False
    layers = [layer for _, layer in configured.settings_layers(event.project)]
    if window.in_force(layers, os.environ, last.model).chosen_by:
        return False
    sizes = governed.thresholds(memory, last.model)
    return bool(compaction.reason(sizes, last.context, at_prompt=True, cold=True))


def _on_prompt(call: HookCall) -> None:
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
    elif chosen.warn and is_first and not mod.lowered_window():  # or it is compacted now
        call.record("guard", mechanism="cold_cache", action="warned")
        call.send(replies.notice(cold.on_prompt()))


def _hand_off(call: HookCall) -> None:
    held = state.load(_held_note(call))
    state.forget(_held_note(call))
    if not held:
        return
    from tokeneconomizer.claude import originals
    from tokeneconomizer.governor import carry_over, past_work

    work = past_work.read(held["transcript"], call.event.project)
    path = originals.new_path(call.event.transcript)
    message, names_path = carry_over.after_clear(work, held["prompt"], path)
    if names_path:
        originals.save(path, held["prompt"].encode(errors="replace"))
    call.tell_model("cold_cache", "handed_off", message)
    call.send(replies.notice('tokeneconomizer: Claude has the handoff. Type "go on" to continue.'))

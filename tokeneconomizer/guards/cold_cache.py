"""Warns of a cold cache, holds a prompt once if asked to, and hands off across /clear."""

import os
import time

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base import outcomes, state, text
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import front_end, mod, prompts, replies
from tokeneconomizer.local import decision
from tokeneconomizer.settings.sections import ColdCache


class Cold:
    def __init__(self, context_tokens: int, idle_seconds: float) -> None:
        idle, unit = idle_seconds / 60, "min"
        if idle >= 120:
            idle, unit = (idle / 60, "h") if idle < 48 * 60 else (idle / 1440, "days")
        self._expired = f"the prompt cache has expired (idle for {idle:.0f} {unit})"
        self._context = f"about {context_tokens:,} tokens of context"

    def on_resume(self) -> str:
        return (
            f"tokeneconomizer: {self._expired}. Your next prompt writes {self._context} to it "
            "again. For a new task, /clear first."
        )

    def on_prompt(self) -> str:
        return (
            f"tokeneconomizer: {self._expired}, so this prompt writes {self._context} to it "
            "again. After a break, /clear before a new task avoids that."
        )

    def on_hold(self, prompt: str) -> str:
        return (
            f"tokeneconomizer held this prompt, once:\n\n{prompt}\n\n"
            f"It would write {self._context} again, because {self._expired}.\n"
            "  - To send it again: it is back in the input box, so press Enter.\n"
            '  - To go on from a short handoff: empty the box (Ctrl+C), /clear, then "go on".'
        )


def check(context_tokens: int, idle_seconds: float, ttl: int, min_tokens: int) -> Cold | None:
    is_cold = idle_seconds > ttl and context_tokens >= min_tokens
    return Cold(context_tokens, idle_seconds) if is_cold else None


def at_prompt(call: HookCall) -> None:
    # After a fault nothing is known of the prompt, and a local answer sends Claude nothing.
    is_request = call.reason not in ("slash_command", "injected", "fault")
    if is_request and call.outcome != outcomes.DIRECT:
        _on_prompt(call)


def at_start(call: HookCall) -> None:
    if call.event.source == "clear":
        _hand_off(call)
    elif call.event.source != "compact":
        state.forget(_held_note(call))
        if call.event.source in ("resume", "fork"):
            _on_resume(call)


def at_end(call: HookCall) -> None:
    if call.event.text("reason") != "clear":
        state.forget(_held_note(call))


def _held_note(call: HookCall) -> str:
    """One for each running host, because /clear starts its new session in the same process."""
    return f"held.{os.environ.get('CLAUDE_PID') or call.event.project}"


def _cold(call: HookCall, chosen: ColdCache) -> tuple[Cold, str] | None:
    """What there is to say, and a name for this idle gap."""
    from tokeneconomizer.claude.transcript import latest

    last = latest.last_request(call.event.transcript) if mechanisms.in_force("cold_cache") else None
    if not (last and last.context and last.ttl):
        return None

    cold = check(last.context, time.time() - last.started, last.ttl, chosen.min_tokens)
    return (cold, f"{call.event.session}.{last.time}") if cold and not _was_pinged(call) else None


def _was_pinged(call: HookCall) -> bool:
    from tokeneconomizer.governor.state import current

    return time.time() < current(call.event.session).warm_until


def _on_resume(call: HookCall) -> None:
    chosen = settings.get(ColdCache)
    if chosen.warn and (found := _cold(call, chosen)) and not _will_be_compacted(call):
        state.first_time(f"cold.warned.{found[1]}")
        call.record_action("cold_cache", "warned")
        call.send(replies.notice(found[0].on_resume()))


def _will_be_compacted(call: HookCall) -> bool:
    """The mod has not started yet, so this goes by the last run. If wrong, the prompt warns."""
    from tokeneconomizer.claude import configured
    from tokeneconomizer.claude.transcript import latest
    from tokeneconomizer.governor import compaction, timing
    from tokeneconomizer.governor.state import load

    event = call.event
    known, last = load(event.session), latest.last_request(event.transcript)
    if not (known and known.started and last and last.context):
        return False
    layers = [layer for _, layer in configured.settings_layers(event.project)]
    host = mechanisms.HostSetup(layers=layers, model=last.model)
    sizes = compaction.sizes_in_force(known, last.model, host)
    return bool(timing.reason(sizes, last.context, at_prompt=True, cold=True))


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
        call.record_action("cold_cache", "held")
        call.send(replies.block(cold.on_hold(text.printable(prompt, lines=True))))
        call.decide("cold_cache_hold")
    elif chosen.warn and is_first and not mod.lowered_window():  # or it is compacted now
        call.record_action("cold_cache", "warned")
        call.send(replies.notice(cold.on_prompt()))


def _hand_off(call: HookCall) -> None:
    held = state.load(_held_note(call))
    state.forget(_held_note(call))
    if not held:
        return
    from tokeneconomizer.claude import originals
    from tokeneconomizer.claude.transcript import history
    from tokeneconomizer.governor import digest_format
    from tokeneconomizer.guards import handoff

    past = history.Walk(digest_format.session_in).parts(held["transcript"])

    def save(words: str) -> str:
        path = originals.new_path(call.event.transcript)
        originals.save(path, words.encode(errors="replace"))
        return path

    message = handoff.write(past, call.event.project, held["prompt"], save)
    call.tell_model("cold_cache", "handed_off", message)
    call.send(replies.notice('tokeneconomizer: Claude has the handoff. Type "go on" to continue.'))

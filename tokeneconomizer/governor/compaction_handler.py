"""Tells the mod when to have the host compact, and records what came of each compaction."""

import os
import time

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import configured, mod, replies, window
from tokeneconomizer.claude.transcript import latest, reader
from tokeneconomizer.claude.transcript.steps import Compaction, Request
from tokeneconomizer.governor import compaction, state
from tokeneconomizer.governor.state import Memory

PLUGIN, HOST, USER = "plugin", "host", "user"
SWITCH_OFF = "te config set context.compact false"


def handle(call: HookCall) -> None:
    event = call.event
    if event.agent or (event.name == "SessionStart" and event.source != "compact"):
        return
    memory = state.load(event.session) or Memory()
    _STEPS[event.name](call, memory)
    state.save(event.session, memory)


def _plan(call: HookCall, memory: Memory) -> None:
    """A resumed session can be compacted before its first request."""
    if call.event.count("context") and not memory.base:
        memory.base = _base_in(call.event.transcript)
    _send_watch(call, memory)


def _base_in(transcript: str) -> int:
    base = 0
    for step in reader.forwards(transcript) if os.path.exists(transcript) else ():
        if isinstance(step, Compaction):
            base = 0
        elif isinstance(step, Request):
            base = base or step.context
    return base


def _decide(call: HookCall, memory: Memory) -> None:
    event = call.event
    context, sizes = event.count("context"), state.thresholds(memory, event.text("model"))
    # With no transcript, nothing that a summary drops could be carried over or looked up.
    is_saved = os.path.exists(event.transcript)
    if sizes is None or memory.compacted or not is_saved or _is_window_chosen(call):
        # Any of these can change, so the next prompt asks again.
        call.send({"watch": {"prompt": context}})
        return
    if memory.asked.get("cause") == PLUGIN:  # begun and never ended: after Esc, the prompt goes on
        memory.asked = {}
        call.send({"watch": state.watch(sizes)})
        return
    at_prompt = event.fields.get("at_prompt") is True
    why = compaction.reason(sizes, context, at_prompt=at_prompt, cold=at_prompt and _is_cold(call))
    memory.asked = {"reason": why, "before": context} if why else {}
    call.send({"watch": state.watch(sizes), "window": why and window.compacting_now(context)})


def _is_window_chosen(call: HookCall) -> bool:
    """The host's own word covers --autocompact and ~/.claude.json, which are not settings."""
    event = call.event
    layers = [table(event.fields.get("settings")), *configured.managed_by_option()]
    return (
        event.fields.get("compacts") is not True
        or event.text("window_source") in window.CHOSEN_SOURCES
        or bool(window.in_force(layers, os.environ, event.text("model")).chosen_by)
    )


def _is_cold(call: HookCall) -> bool:
    if isinstance(cold := call.event.fields.get("cold"), bool):
        return cold
    last = latest.last_request(call.event.transcript)  # after a resume the host does not say
    return bool(last and (last.cache_seconds_left(time.time()) or 0) < 0)


def _beginning(call: HookCall, memory: Memory) -> None:
    """Only PreCompact knows what set it off."""
    if call.event.text("trigger") == "manual":
        memory.asked = {"cause": USER, "reason": "manual"}
    elif memory.asked and mod.lowered_window():
        memory.asked["cause"] = PLUGIN
    else:
        memory.asked = {"cause": HOST, "reason": "window"}


def _done(call: HookCall, memory: Memory) -> None:
    event = call.event
    done: Json = {"cause": HOST, "reason": "window", **memory.asked, "at": time.time()}
    done["before"] = done.get("before") or _last_context(event.transcript)
    if memory.compacted:  # two, with no response between them
        _record(call, memory.compacted, None)
    memory.asked, memory.compacted = {}, done
    if not mod.is_present(event.session):  # so nothing will measure it
        _record(call, done, None)
        memory.compacted, memory.base = {}, 0


def _last_context(transcript: str) -> int | None:
    steps = reader.backwards(transcript)
    return next((step.context for step in steps if isinstance(step, Request)), 0) or None


def _measured(call: HookCall, memory: Memory) -> None:
    context = call.event.count("context")
    if done := memory.compacted:
        _record(call, done, context)
        if done["cause"] == PLUGIN:
            sizes = f"{done['before']:,} tokens to {context:,}"
            call.send(replies.notice(f"compacted {sizes}. To stop: {SWITCH_OFF}"))
        little = done["cause"] != USER and compaction.is_setback(done["before"] or 0, context)
        memory.base, memory.setbacks = context, memory.setbacks + 1 if little else 0
    else:
        memory.base = min(memory.base or context, context)
        if call.event.fields.get("was_lowered"):
            _unfinished(call, memory)
    memory.asked, memory.compacted = {}, {}
    _send_watch(call, memory)


def _unfinished(call: HookCall, memory: Memory) -> None:
    if memory.asked:  # it failed
        call.record("guard", mechanism="compaction", action="backed_off")
        memory.setbacks += 1
    call.send(replies.notice(f"put off an early compaction. To stop them: {SWITCH_OFF}"))


def _send_watch(call: HookCall, memory: Memory) -> None:
    call.send({"watch": state.watch(state.thresholds(memory, call.event.text("model")))})


def _record(call: HookCall, done: Json, after: int | None) -> None:
    call.record("compaction", **done, after=after, profile=state.profile_in_force().name)


_STEPS = {
    "ModPlan": _plan,
    "ModWindow": _decide,
    "PreCompact": _beginning,
    "SessionStart": _done,
    "ModMeasured": _measured,
}

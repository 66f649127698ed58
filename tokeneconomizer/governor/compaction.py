"""Follows a session, has the host compact when timing.py says so, and records what came of it.

The mod tells of each prompt and response, and lowers the window when a handler sends it one.
folding.py writes what takes the conversation's place.
"""

import os
import time
from dataclasses import replace

from tokeneconomizer import mechanisms
from tokeneconomizer.base.values import number, table, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import live, mod, models, replies, tools, window
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.claude.transcript import counts, latest, reader
from tokeneconomizer.claude.transcript.steps import Compaction, Request
from tokeneconomizer.governor import profiles, rereads, state
from tokeneconomizer.governor.in_host import host_setup
from tokeneconomizer.governor.profiles import Sizes
from tokeneconomizer.governor.state import HOST, PLUGIN, USER, CompactionFacts, GovernorState
from tokeneconomizer.governor.timing import FOLD, SUMMARY, is_setback, reason, thresholds
from tokeneconomizer.mechanisms import HostSetup

_TO_STOP = "To stop: /tokeneconomizer pause"
_TYPED_BY = ("composer", "bridge", "sdk")  # the origins of a prompt that a person wrote


def sizes_in_force(known: GovernorState, model: str, host: HostSetup | None = None) -> Sizes | None:
    """The session's thresholds, or None where early compaction is not in force."""
    if known.is_paused or known.hindrance or not mechanisms.in_force("compaction", host=host):
        return None
    base = known.base + known.came_back
    return thresholds(profiles.in_force(), base, models.named(model), known.setbacks)


def is_due(call: HookCall, known: GovernorState) -> bool:
    """Whether the conversation has grown enough to be folded at a prompt."""
    event = call.fetch("context", "model")
    measured = replace(known, base=known.base or _base_in(event.transcript))
    sizes = sizes_in_force(measured, event.text("model"))
    return bool(reason(sizes, event.count("context"), at_prompt=True, cold=False))


def begin(call: HookCall) -> None:
    """The mod has met the session, perhaps again, after the user had left it for another."""
    state.start_afresh(call.event.session)


def at_prompt(call: HookCall) -> None:
    """A turn is about to start. A policy that hides the host's compactions hides this event too."""
    event = call.event
    with state.changing(event.session) as known:
        progress = known.progress
        progress.waits_for_prompt = False
        if known.hindrance != state.UNANSWERED:
            known.hindrance = ""
        if not (context := event.count("context")):  # at first, and after /compact
            progress.needs_measure = True
            return
        if context != progress.sent:
            progress.size = context
        known.base = known.base or _base_in(event.transcript)  # it began without the mod
        progress.model = progress.model or call.fetch("model").text("model")
        _consider(call, known, FOLD, is_typed=event.text("origin") in _TYPED_BY)


def after_response(call: HookCall) -> None:
    event, used = call.event, counts.read(call.event.fields.get("usage"))
    sent, output, model = counts.context(used) or 0, used["output"] or 0, event.text("model")
    with state.changing(event.session) as known:
        progress = known.progress
        if event.fields.get("is_unheard"):
            known.hindrance = known.hindrance or state.UNHEARD
        progress.was_lowered |= bool(event.fields.get("was_lowered"))
        has_changed = sent < progress.sent or model != progress.model or bool(known.compacted)
        progress.needs_measure |= has_changed or progress.was_lowered
        sizes = sizes_in_force(known, model)
        if progress.needs_measure or (sizes and sent + output >= sizes.ceiling):
            # With an advisor the sum counts the context more than once. The host's figure does not.
            sent = call.fetch("context").count("context")
        progress.sent, progress.size, progress.model = sent, sent + output, model
        if progress.needs_measure and sent:
            _measure(call, known)
        sizes = sizes_in_force(known, model)
        if reason(sizes, progress.size, at_prompt=False, cold=False):
            call.send({"isOverCeiling": True})  # only then does the mod tell of the step's end
        else:
            call.send({"ceiling": sizes.ceiling if sizes else window.LONGEST})


def after_tools(call: HookCall) -> None:
    """Not before the step's last result, since a command would inherit the lowered window."""
    with state.changing(call.event.session) as known:
        _consider(call, known, SUMMARY, is_typed=False)


def before_compaction(call: HookCall) -> None:
    """PreCompact. If the plugin set it off, folding.begin has said so."""
    if call.event.agent:
        return
    with state.changing(call.event.session) as known:
        if call.event.text("trigger") == "manual":
            known.asked = {"cause": USER, "reason": "manual"}
        elif not (known.asked.get("cause") == PLUGIN and mod.is_present()):
            known.asked = {"cause": HOST, "reason": "window"}


def after_compaction(call: HookCall) -> None:
    event = call.event
    if event.agent or event.source != "compact":
        return
    with state.changing(event.session) as known:
        done: CompactionFacts = {"cause": HOST, "reason": "window", "method": SUMMARY}
        done |= known.asked
        done["at"] = time.time()
        done["before"] = done.get("before") or _last_context(event.transcript)
        if known.compacted:  # two, with no response between them
            _record(call, known.compacted, None)
        known.asked, known.compacted = {}, done
        if not mod.is_present():  # so nothing will measure it
            _record(call, done, None)
            known.compacted, known.base, known.came_back = {}, 0, 0


def _consider(call: HookCall, known: GovernorState, method: str, *, is_typed: bool) -> None:
    """Have the window lowered, if a compaction is due and nothing stands in its way."""
    progress, size = known.progress, known.progress.size
    sizes = sizes_in_force(known, progress.model)
    if progress.waits_for_prompt or not reason(sizes, size, at_prompt=is_typed, cold=True):
        return
    event = call.fetch("model", "settings", "breakdown", "tools")
    model = event.text("model")
    host = host_setup(call, model)
    is_cold = is_typed and _is_cold(call, known)

    def why() -> str | None:
        return reason(sizes_in_force(known, model, host), size, at_prompt=is_typed, cold=is_cold)

    known.hindrance = _hindrance(call)
    if known.compacted or not sizes_in_force(known, model, host):
        progress.waits_for_prompt = True
        return
    was_stopped = known.asked.get("cause") == PLUGIN  # after Esc, the prompt goes on without one
    known.asked = {}
    if why() and not was_stopped:
        _judge_by_what_came_back(call, known, model)
        if due := why():
            known.asked = {"reason": due, "before": size, "method": method}
            # Where this cannot be written, the boundary sends no reply, and nothing is compacted.
            call.record_action("compaction", "asked")
            call.send({"window": window.compacting_now(size), "method": method})


def _judge_by_what_came_back(call: HookCall, known: GovernorState, model: str) -> None:
    """What the model read again it would read once more, so it counts as base and not as growth."""
    if not (folded := set(state.folded_marks(known))):
        return
    since = live.read(table(call.fetch("conversation").fields.get("conversation")))
    back = rereads.bytes_back((part for part in since if isinstance(part, ToolResult)), folded)
    growth = max(known.progress.size - known.base, 0)
    was = known.base + known.came_back
    known.came_back = min(round(back / models.named(model).bytes_per_token), growth)
    now = known.base + known.came_back
    if now > was:
        call.record_action("compaction", "read_again", tokens=known.came_back)
    if is_setback(known.last_size, now) and not is_setback(known.last_size, was):
        call.record_action("compaction", "backed_off")
        known.setbacks += 1


def _hindrance(call: HookCall) -> str:
    told = call.event.fields
    # The host's own word covers --autocompact and ~/.claude.json, which are not settings.
    said = table(told.get("breakdown"))
    is_chosen = said.get("autocompactSource") in window.CHOSEN_SOURCES
    if is_chosen or said.get("isAutoCompactEnabled") is not True:
        return state.OWN_WINDOW
    if not os.path.exists(call.event.transcript):
        return state.UNSAVED
    return "" if any(map(tools.is_recall, texts(told.get("tools")))) else state.NO_RECALL


def _is_cold(call: HookCall, known: GovernorState) -> bool:
    now = (number(call.event.fields.get("now")) or time.time() * 1000) / 1000
    if now < known.warm_until:
        return False
    if (expiry := number(call.event.fields.get("cache_expires_at"))) is not None:
        return expiry / 1000 < now
    last = latest.last_request(call.event.transcript)  # after a resume the host does not say
    return bool(last and (last.cache_seconds_left(now) or 0) < 0)


def _measure(call: HookCall, known: GovernorState) -> None:
    """Take the latest request as the new base, and judge the compaction before it, if any."""
    progress, context, done = known.progress, known.progress.sent, known.compacted
    asked = known.asked
    if asked.get("cause") == PLUGIN and not is_setback(asked["before"] or 0, context):
        done = asked | {"at": time.time() - 1}  # Esc kept SessionStart from telling of it
    if done:
        _record(call, done, context)
        if done["cause"] == PLUGIN:
            did = "folded" if done.get("method") == FOLD else "summarised a long turn,"
            told = f"{did} {done['before']:,} tokens to {context:,}. Claude can recall the rest."
            call.send(replies.notice(f"{told} {_TO_STOP}"))
        known.base, known.came_back, known.last_size = context, 0, done["before"] or 0
        freed_little = done["cause"] != USER and is_setback(known.last_size, context)
        known.setbacks = known.setbacks + 1 if freed_little else 0
    else:
        known.base = min(known.base or context, context)
        if progress.was_lowered and known.asked:  # it failed, or a hook blocked it
            call.record_action("compaction", "backed_off")
            known.setbacks += 1
            call.send(replies.notice(f"put off an early compaction. {_TO_STOP}"))
    known.asked, known.compacted = {}, {}
    progress.needs_measure = progress.was_lowered = progress.waits_for_prompt = False


def _record(call: HookCall, done: CompactionFacts, after: int | None) -> None:
    call.record("compaction", **done, after=after, profile=profiles.in_force().name)


def _base_in(transcript: str) -> int:
    base = 0
    for step in reader.forwards(transcript) if os.path.exists(transcript) else ():
        if isinstance(step, Compaction):
            base = 0
        elif isinstance(step, Request):
            base = base or step.context
    return base


def _last_context(transcript: str) -> int | None:
    steps = reader.backwards(transcript)
    return next((step.context for step in steps if isinstance(step, Request)), 0) or None

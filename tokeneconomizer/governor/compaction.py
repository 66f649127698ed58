"""Early compaction: when to have the host compact, and what came of each compaction.

The decision comes first, and the forecast calls it too. The handlers follow the session: the mod
tells of each prompt, response and tool result, and lowers the window when they say so.
"""

import os
import time

from tokeneconomizer import mechanisms
from tokeneconomizer.base.values import number, table, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import configured, mod, models, replies, window
from tokeneconomizer.claude.transcript import counts, latest, reader
from tokeneconomizer.claude.transcript.steps import Compaction, Request
from tokeneconomizer.governor import profiles, state
from tokeneconomizer.governor.profiles import Sizes
from tokeneconomizer.governor.state import CompactionFacts, GovernorState, Progress
from tokeneconomizer.governor.timing import is_setback, reason, thresholds
from tokeneconomizer.mechanisms import HostSetup

PLUGIN, HOST, USER = "plugin", "host", "user"  # who set a compaction off
SWITCH_OFF = "te config set context.compact false"

_TYPED_BY = ("composer", "bridge", "sdk")  # the origins of a prompt that a person wrote
_AT_WORK = ("pending", "running", "waiting")  # the statuses of an agent that has not ended


def sizes_in_force(known: GovernorState, model: str, host: HostSetup | None = None) -> Sizes | None:
    """The session's thresholds, or None where early compaction is not in force."""
    if not mechanisms.in_force("compaction", host=host):
        return None
    return thresholds(profiles.in_force(), known.base, models.named(model), known.setbacks)


def begin(call: HookCall) -> None:
    """The mod has met the session, perhaps again, after the user had left it for another."""
    state.start_afresh(call.event.session)


def at_prompt(call: HookCall) -> None:
    event = call.event
    if event.fields.get("is_mid_turn"):
        return
    with state.changing(event.session) as known:
        progress = known.progress
        progress.waits_for_prompt = False
        if not (context := event.count("context")):  # at first, and after /compact
            progress.needs_measure = True
            return
        if context != progress.sent:
            progress.size = context
        known.base = known.base or _base_in(event.transcript)  # it began without the mod
        progress.model = progress.model or call.fetch("model").text("model")
        _consider(call, known, is_typed=event.text("origin") in _TYPED_BY)


def after_lowering(call: HookCall) -> None:
    """The host has had its look at the lowered window, and the mod has put that back."""
    with state.changing(call.event.session) as known:
        known.progress.was_lowered = known.progress.needs_measure = True


def after_response(call: HookCall) -> None:
    event, used = call.event, counts.read(call.event.fields.get("usage"))
    sent, output, model = counts.context(used) or 0, used["output"] or 0, event.text("model")
    with state.changing(event.session) as known:
        progress = _of_request(call, known.progress)
        has_changed = sent < progress.sent or model != progress.model or bool(known.compacted)
        progress.needs_measure |= has_changed
        sizes = sizes_in_force(known, model)
        if progress.needs_measure or (sizes and sent + output >= sizes.ceiling):
            # With an advisor the sum counts the context more than once. The host's figure does not.
            sent = call.fetch("context").count("context")
        progress.sent, progress.size, progress.model = sent, sent + output, model
        if progress.needs_measure and sent:
            _measure(call, known)
        if not reason(sizes_in_force(known, model), progress.size, at_prompt=False, cold=False):
            call.send({"hasRoom": True})  # so the mod need not tell of this step's results
            return
        progress.calls = event.count("calls")
        _after_tools(call, known)


def after_result(call: HookCall) -> None:
    if not call.event.agent:
        with state.changing(call.event.session) as known:
            _of_request(call, known.progress).results += 1
            _after_tools(call, known)


def before_compaction(call: HookCall) -> None:
    """Only PreCompact knows what set it off."""
    if call.event.agent:
        return
    with state.changing(call.event.session) as known:
        if call.event.text("trigger") == "manual":
            known.asked = {"cause": USER, "reason": "manual"}
        elif known.asked and mod.lowered_window():
            known.asked["cause"] = PLUGIN
        else:
            known.asked = {"cause": HOST, "reason": "window"}


def after_compaction(call: HookCall) -> None:
    event = call.event
    if event.agent or event.source != "compact":
        return
    with state.changing(event.session) as known:
        done: CompactionFacts = {"cause": HOST, "reason": "window", "at": time.time()}
        done |= known.asked
        done["before"] = done.get("before") or _last_context(event.transcript)
        if known.compacted:  # two, with no response between them
            _record(call, known.compacted, None)
        known.asked, known.compacted = {}, done
        if not mod.is_present():  # so nothing will measure it
            _record(call, done, None)
            known.compacted, known.base = {}, 0


def _of_request(call: HookCall, progress: Progress) -> Progress:
    """A tool's result can arrive before the response that called it has ended."""
    if (request := call.event.count("request")) != progress.request:
        progress.request, progress.calls, progress.results = request, 0, 0
    return progress


def _after_tools(call: HookCall, known: GovernorState) -> None:
    """Not before the last result, since a command or an agent would inherit the lowered window."""
    if 0 < known.progress.calls <= known.progress.results:
        known.progress.calls = 0
        _consider(call, known, is_typed=False)


def _consider(call: HookCall, known: GovernorState, *, is_typed: bool) -> None:
    """Have the window lowered, if a compaction is due and nothing stands in its way."""
    progress, size = known.progress, known.progress.size
    sizes = sizes_in_force(known, progress.model)
    if progress.waits_for_prompt or not reason(sizes, size, at_prompt=is_typed, cold=True):
        return
    # The window belongs to the process, so a subagent would be compacted too.
    statuses = texts(call.fetch("agent_statuses").fields.get("agent_statuses"))
    if any(status in _AT_WORK for status in statuses):
        return
    event = call.fetch("model", "settings", "breakdown")
    layers = [table(event.fields.get("settings")), *configured.managed_by_option()]
    model = event.text("model")
    sizes = sizes_in_force(known, model, HostSetup(layers=layers, model=model))
    # With no transcript, nothing that a summary drops could be carried over or looked up.
    if not sizes or known.compacted or _host_objects(call) or not os.path.exists(event.transcript):
        progress.waits_for_prompt = True
    elif known.asked.get("cause") == PLUGIN:  # begun and never ended: after Esc, the prompt goes on
        known.asked = {}
    elif why := reason(sizes, size, at_prompt=is_typed, cold=is_typed and _is_cold(call)):
        known.asked = {"reason": why, "before": size}
        call.send({"window": window.compacting_now(size)})
    else:
        known.asked = {}


def _host_objects(call: HookCall) -> bool:
    """The host's own word covers --autocompact and ~/.claude.json, which are not settings."""
    said = table(call.event.fields.get("breakdown"))
    is_chosen = said.get("autocompactSource") in window.CHOSEN_SOURCES
    return is_chosen or said.get("isAutoCompactEnabled") is not True


def _is_cold(call: HookCall) -> bool:
    if (expiry := number(call.event.fields.get("cache_expires_at"))) is not None:
        return expiry / 1000 < time.time()
    last = latest.last_request(call.event.transcript)  # after a resume the host does not say
    return bool(last and (last.cache_seconds_left(time.time()) or 0) < 0)


def _measure(call: HookCall, known: GovernorState) -> None:
    """Take the latest request as the new base, and judge the compaction before it, if any."""
    progress, context = known.progress, known.progress.sent
    if done := known.compacted:
        _record(call, done, context)
        if done["cause"] == PLUGIN:
            sizes = f"{done['before']:,} tokens to {context:,}"
            call.send(replies.notice(f"compacted {sizes}. To stop: {SWITCH_OFF}"))
        freed_little = done["cause"] != USER and is_setback(done["before"] or 0, context)
        known.base, known.setbacks = context, known.setbacks + 1 if freed_little else 0
    else:
        known.base = min(known.base or context, context)
        if progress.was_lowered:
            if known.asked:  # it failed
                call.record_action("compaction", "backed_off")
                known.setbacks += 1
            call.send(replies.notice(f"put off an early compaction. To stop them: {SWITCH_OFF}"))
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

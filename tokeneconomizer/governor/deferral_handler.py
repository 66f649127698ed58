"""Chooses a conversation's deferred tools, once: another answer on a resume breaks the cache."""

import os
import time
from dataclasses import replace

from tokeneconomizer import settings
from tokeneconomizer.base.values import texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.tool_result import MCP_PREFIX
from tokeneconomizer.governor import deferral, state
from tokeneconomizer.governor.state import Memory
from tokeneconomizer.ledger import database, habits, index
from tokeneconomizer.settings.sections import Context

PATIENCE_SECONDS = 0.5


def handle(call: HookCall) -> None:
    if call.event.name == "ModPlan":
        _plan(call)
    else:
        _record(call)


def _plan(call: HookCall) -> None:
    event = call.event
    started, is_resumed = event.count("started"), bool(event.count("context"))
    memory = state.load(event.session)
    if memory is None and (parent := state.of_parent(started)):
        memory = replace(parent, deferral_reason="forked", asked={}, compacted={})
    elif memory is None:
        # A conversation that began without the mod keeps the tools that it had.
        deferred = {} if is_resumed else _choose(call)
        memory = Memory(
            started, event.transcript, deferred=deferred, deferral_reason="rarely_called"
        )
    memory.started = started
    memory.has_tool_search = tools.SEARCH in texts(event.fields.get("tools"))
    state.save(event.session, memory)
    call.send({"defer": [*memory.deferred]})


def _choose(call: HookCall) -> dict[str, int]:
    listed = texts(call.event.fields.get("tools"))
    if not settings.get(Context).defer_tools or tools.SEARCH not in listed:
        return {}
    model = models.named(call.event.text("model"))
    usual, measured = _history()
    known = measured | {tool: size / model.bytes_per_token for tool, size in tools.LARGE.items()}
    # An MCP tool that is sent whole was asked to be.
    offered = {t: known[t] for t in listed if t in known and not t.startswith(MCP_PREFIX)}
    chosen = deferral.choose(state.profile_in_force(), offered, usual, model.cache_read)
    return {tool: round(offered[tool]) for tool in chosen}


def _history() -> tuple[habits.Habits, dict[str, float]]:
    try:
        if os.path.exists(database.path()):
            return index.use(habits.read, time.monotonic() + PATIENCE_SECONDS)
    except index.Busy:
        pass
    return habits.Habits(), {}


def _record(call: HookCall) -> None:
    """After the first response, when the mod knows which of them the host would have sent whole."""
    event = call.event
    memory = state.load(event.session)
    if not (memory and memory.deferral_reason):
        return
    moved = texts(event.fields.get("deferred"))
    if tokens := {tool: size for tool, size in memory.deferred.items() if tool in moved}:
        call.record(
            "deferral",
            reason=memory.deferral_reason,
            profile=state.profile_in_force().name,
            model=event.text("model")[:100],
            tools=tokens,
        )
    memory.deferral_reason = ""
    state.save(event.session, memory)

"""Chooses a conversation's deferred tools, once: another answer on a resume breaks the cache."""

import os
import time
from dataclasses import replace

from tokeneconomizer import settings
from tokeneconomizer.base.values import texts
from tokeneconomizer.context import deferral
from tokeneconomizer.hook import governed
from tokeneconomizer.hook.call import Call
from tokeneconomizer.hook.governed import Memory
from tokeneconomizer.host import models, tools
from tokeneconomizer.host.tool_result import MCP_PREFIX
from tokeneconomizer.ledger import database, habits, index
from tokeneconomizer.settings.sections.context import Context

PATIENCE_SECONDS = 0.5


def handle(call: Call) -> None:
    if call.event.name == "ModPlan":
        _plan(call)
    else:
        _record(call)


def _plan(call: Call) -> None:
    event = call.event
    started, is_resumed = event.count("started"), bool(event.count("context"))
    memory = governed.load(event.session)
    if memory is None and (parent := governed.of_parent(started)):
        memory = replace(parent, deferral_reason="forked", asked={}, compacted={})
    elif memory is None:
        # A conversation that began without the mod keeps the tools that it had.
        deferred = {} if is_resumed else _choose(call)
        memory = Memory(
            started, event.transcript, deferred=deferred, deferral_reason="rarely_called"
        )
    memory.started = started
    memory.has_tool_search = tools.SEARCH in texts(event.fields.get("tools"))
    governed.save(event.session, memory)
    call.send({"defer": [*memory.deferred]})


def _choose(call: Call) -> dict[str, int]:
    listed = texts(call.event.fields.get("tools"))
    if not settings.get(Context).defer_tools or tools.SEARCH not in listed:
        return {}
    model = models.named(call.event.text("model"))
    usual, measured = _history()
    known = measured | {tool: size / model.bytes_per_token for tool, size in tools.LARGE.items()}
    # An MCP tool that is sent whole was asked to be.
    offered = {t: known[t] for t in listed if t in known and not t.startswith(MCP_PREFIX)}
    chosen = deferral.choose(governed.profile_in_force(), offered, usual, model.cache_read)
    return {tool: round(offered[tool]) for tool in chosen}


def _history() -> tuple[deferral.Habits, dict[str, float]]:
    try:
        if os.path.exists(database.path()):
            return index.use(habits.read, time.monotonic() + PATIENCE_SECONDS)
    except index.Busy:
        pass
    return deferral.Habits(), {}


def _record(call: Call) -> None:
    """After the first response, when the mod knows which of them the host would have sent whole."""
    event = call.event
    memory = governed.load(event.session)
    if not (memory and memory.deferral_reason):
        return
    moved = texts(event.fields.get("deferred"))
    if tokens := {tool: size for tool, size in memory.deferred.items() if tool in moved}:
        call.record(
            "deferral",
            reason=memory.deferral_reason,
            profile=governed.profile_in_force().name,
            model=event.text("model")[:100],
            tools=tokens,
        )
    memory.deferral_reason = ""
    governed.save(event.session, memory)

"""Which tools to load through ToolSearch, and not with every request."""

from collections.abc import Mapping
from dataclasses import replace

from tokeneconomizer import mechanisms
from tokeneconomizer.base.values import texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.tool_result import MCP_PREFIX
from tokeneconomizer.claude.transcript import latest
from tokeneconomizer.governor import profiles, state
from tokeneconomizer.governor.profiles import Profile
from tokeneconomizer.governor.shortening import ENOUGH_SESSIONS
from tokeneconomizer.governor.state import GovernorState
from tokeneconomizer.ledger import index
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.ledger.habits import read as read_habits

SEARCH_OUTPUT_TOKENS = 80  # of the request that loads a tool
PATIENCE_SECONDS = 0.5
_LEAST_TOKENS = 400
_RARE_SHARE = 0.25
_WRITE_WEIGHT, _OUTPUT_WEIGHT = 1.25, 5.0


def choose(
    profile: Profile, offered: Mapping[str, float], habits: Habits, read_weight: float
) -> tuple[str, ...]:
    """`offered` has the tokens of each schema that is sent whole."""
    return tuple(
        tool
        for tool, tokens in sorted(offered.items())
        if tokens >= _LEAST_TOKENS
        and _may_defer(tool, profile, habits)
        and _pays(tokens, _share(tool, habits), habits, read_weight)
    )


def _may_defer(tool: str, profile: Profile, habits: Habits) -> bool:
    if tool == tools.AGENT:  # a model that does not see it may delegate less
        return profile.defers_agent
    known = tool in tools.LARGE or habits.sessions >= ENOUGH_SESSIONS
    return known and tool not in tools.CORE and _share(tool, habits) <= _RARE_SHARE


def _share(tool: str, habits: Habits) -> float:
    """Of the sessions that call it. A short history is filled up with sessions that did not."""
    return habits.used.get(tool, 0) / max(habits.sessions, ENOUGH_SESSIONS)


def _pays(tokens: float, share: float, habits: Habits, read_weight: float) -> bool:
    """A session that calls the tool is taken to gain nothing, and to make one more request."""
    carried = tokens * (_WRITE_WEIGHT + read_weight * max(habits.requests - 1, 0))
    search = read_weight * habits.context + _OUTPUT_WEIGHT * SEARCH_OUTPUT_TOKENS
    return (1 - share) * carried > share * search


def plan(call: HookCall) -> None:
    """Choose once for a conversation, since another answer on a resume breaks the cache."""
    event = call.event
    started, is_resumed = event.count("started"), bool(event.count("context"))
    known = state.load(event.session)
    if known is None and (parent := state.of_parent(started) or _branched_from(call)):
        known = replace(parent, deferral_reason="forked", asked={}, compacted={})
        known.parent = parent.session
    elif known is None:
        if "deferred" in event.fields:  # it began before the set-up had ended
            deferred = _with_tokens(call, texts(event.fields["deferred"]))
        else:  # a conversation that began without the mod keeps the tools that it had
            deferred = {} if is_resumed else _choose(call)
        known = GovernorState(started, deferred=deferred, deferral_reason="rarely_called")
    known.started, known.session = started, event.session
    known.has_tool_search = tools.SEARCH in texts(event.fields.get("tools"))
    state.save(event.session, known)
    call.send({"defer": [*known.deferred]})


def _branched_from(call: HookCall) -> GovernorState | None:
    """/branch, unlike a fork, does not keep the conversation's mark."""
    parent = call.event.count("context") and latest.branched_from(call.event.transcript)
    return state.load(parent) if parent else None


def _choose(call: HookCall) -> dict[str, int]:
    listed = texts(call.event.fields.get("tools"))
    if not mechanisms.in_force("deferral") or tools.SEARCH not in listed:
        return {}
    model = models.named(call.fetch("model").text("model"))
    usual, measured = _history()
    sizes = measured | {tool: size / model.bytes_per_token for tool, size in tools.LARGE.items()}
    # An MCP tool that is sent whole was asked to be.
    offered = {t: sizes[t] for t in listed if t in sizes and not t.startswith(MCP_PREFIX)}
    chosen = choose(profiles.in_force(), offered, usual, model.cache_read)
    return {tool: round(offered[tool]) for tool in chosen}


def _with_tokens(call: HookCall, chosen: list[str]) -> dict[str, int]:
    rate = models.named(call.fetch("model").text("model")).bytes_per_token
    return {tool: round(tools.LARGE[tool] / rate) for tool in chosen if tool in tools.LARGE}


def _history() -> tuple[Habits, dict[str, float]]:
    return index.if_at_hand(read_habits, PATIENCE_SECONDS) or (Habits(), {})


def record(call: HookCall) -> None:
    """After the first response, when the mod knows which of them the host would have sent whole."""
    event = call.event
    known = state.load(event.session)
    if not (known and known.deferral_reason):
        return
    moved = texts(event.fields.get("deferred"))
    if tokens := {tool: size for tool, size in known.deferred.items() if tool in moved}:
        call.record(
            "deferral",
            reason=known.deferral_reason,
            profile=profiles.in_force().name,
            model=event.text("model")[:100],
            tools=tokens,
        )
    known.deferral_reason = ""
    state.save(event.session, known)

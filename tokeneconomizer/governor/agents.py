"""A subagent's start: fewer schemas, a sibling's cache, and for Explore a cheaper model."""

from tokeneconomizer import mechanisms
from tokeneconomizer.base.values import number, table, texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import listings, models, tools
from tokeneconomizer.claude.transcript.counts import SHORT_TTL
from tokeneconomizer.governor import profiles, state
from tokeneconomizer.governor.in_host import host_setup

HOLD_SECONDS = 4
# hooks/requests.js defers the tools that this line names.
_NAMED = "In a subagent these load the same way: "


def plan(call: HookCall) -> None:
    if mechanisms.in_force("stagger"):
        call.send({"holdMs": HOLD_SECONDS * 1000, "warmMs": SHORT_TTL * 1000})


def defer_tools(call: HookCall) -> None:
    """For the agent's first list of deferred tools."""
    listing, offered = call.event.text("text"), texts(call.event.fields.get("offered"))
    whole = set(offered) - set(listing.splitlines())
    rare = [tool for tool in tools.RARE_IN_AGENTS if tool in whole]
    if not rare or _NAMED in listing or not listings.names_deferred_tools(listing):
        return
    if mechanisms.in_force("agent_deferral", host=host_setup(call)):
        call.send({"text": f"{listing}\n{_NAMED}{', '.join(rare)}."})


def record(call: HookCall) -> None:
    """After the agent's first response."""
    event, model = call.event, call.event.text("model")[:100]
    known = state.current(event.session)
    inherited = {t: n for t, n in known.deferred.items() if t in texts(event.fields["inherited"])}
    rate = models.named(model).bytes_per_token
    own = {tool: round(size / rate) for tool, size in table(event.fields.get("deferred")).items()}
    for reason, tokens in (("inherited", inherited), (mechanisms.IN_AGENTS, own)):
        if tokens:
            profile = profiles.in_force().name
            call.record("deferral", reason=reason, profile=profile, model=model, tools=tokens)
    leader = number(event.fields.get("leader_read"))
    if leader is not None and event.count("read") > leader:
        call.record_action("stagger", "held", tokens=event.count("read") - int(leader))


def choose_explore_model(call: HookCall) -> None:
    """For the host's own Explore, in a call that names no model."""
    cheaper = models.next_cheaper(call.event.text("model"))
    if cheaper and mechanisms.in_force("cheap_explore", host=host_setup(call)):
        call.record_action("cheap_explore", "cheaper")
        call.send({"model": cheaper})

"""The one table of mechanisms, and the one answer to whether each is in force.

The handlers, the forecast, the receipt, the doctor, the status line and the trials all go by it.
A prompt's command hook imports it, so it imports nothing costly.
"""

from __future__ import annotations

import os

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.base.values import Frozen, table, texts
from tokeneconomizer.settings import profile as profiles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

UNKNOWN_LINE = "unknown"
IN_AGENTS = "subagent"  # the reason in the record of what is deferred in a subagent alone
# The lines of a receipt, in their order, by their keys in JSON.
LINES = {
    "deferred_tools": "Deferred tools",
    "listings": "Shorter listings",
    "skill_pointers": "Repeated skills",
    "agent_tools": "Subagents' tools",
    "staggered_agents": "Staggered agents",
    "pings": "Pings",
    "cache_lifetime": "Cache lifetime",
    "compactions": "Compactions",
    "filters": "Filters",
    "local_answers": "Local answers",
    "guards": "Guards",
    "brief": "Brief",
    "low_effort": "Low effort",
    "cheap_explore": "Cheaper Explore",
    "thin_numbers": "Thin line numbers",
    UNKNOWN_LINE: "Unknown mechanism",
}


class HostSetup(Frozen):
    """What is known of the Claude Code in which a mechanism would act."""

    layers: Sequence[Json] = ()  # its settings, the weakest first
    model: str = ""
    environment: Mapping[str, str] = os.environ


class Off(Frozen):
    """Why a mechanism is not in force, and what the user can do about it."""

    because: str = ""
    action: str = ""


class Mechanism(Frozen):
    name: str = ""  # in the ledger, and with hyphens in `te ab --mechanism`
    title: str = ""
    switches: tuple[str, ...] = ()  # settings, any of which switches it on
    off: object = False  # their value when it is off
    profiles: tuple[str, ...] = profiles.NAMES
    obstacle: Callable[[HostSetup], Off | None] | None = None
    line: str = ""  # of the receipt; none where its cost is inside another line's
    # What its records have in common. By default they are `guard` records under its name.
    record: Mapping[str, object] | None = None
    asides: tuple[str, ...] = ()  # the actions in those that change no request
    # For a trial of it alone: settings beside its first switch, and what it has to act on.
    trial: Mapping[str, object] | None = {}  # None where it changes nothing to try
    needs: str = ""
    is_interactive: bool = False  # a task seldom gives it anything to do


def _no_tool_search(host: HostSetup) -> Off | None:
    from tokeneconomizer.claude import tools, window

    search = window.variables(host.layers, host.environment).get("ENABLE_TOOL_SEARCH", "")
    denied = (texts(table(layer.get("permissions")).get("deny")) for layer in host.layers)
    is_off = search.lower() in ("false", "0") or any(tools.SEARCH in each for each in denied)
    return NO_TOOL_SEARCH if is_off else None


def _cannot_fold(host: HostSetup) -> Off | None:
    from tokeneconomizer.claude import window

    chosen_by = window.in_force(host.layers, host.environment, host.model).chosen_by
    return _wins(chosen_by) or _other_provider(host, "a fold is untested with that provider")


def _cannot_defer_in_agents(host: HostSetup) -> Off | None:
    return _no_tool_search(host) or _other_provider(host, "its requests cannot be changed")


def _other_provider(host: HostSetup, consequence: str) -> Off | None:
    from tokeneconomizer.claude import window

    provider = window.other_provider(host.layers, host.environment)
    return Off(because=f"{provider} is set, and {consequence}") if provider else None


def _own_lifetime(host: HostSetup) -> Off | None:
    from tokeneconomizer.claude import choices

    return _wins(choices.of_lifetime(host.layers, host.environment))


def _own_effort(host: HostSetup) -> Off | None:
    from tokeneconomizer.claude import choices

    return _wins(choices.of_effort(host.layers, host.environment, host.model))


def _own_agent_model(host: HostSetup) -> Off | None:
    from tokeneconomizer.claude import choices

    chosen_by = choices.of_agent_model(host.layers, host.environment)
    return _wins(chosen_by) or _other_provider(host, "that account may lack the model")


def _wins(setting: str) -> Off | None:
    return Off(because=f"{setting} is set, and wins") if setting else None


NO_TOOL_SEARCH = Off(
    because="tool search is off", action="`te trim` can shorten the prefix without it."
)
_COMPACTING = ("balanced", "lean")

GOVERNOR = (
    Mechanism(
        name="deferral",
        title="Deferral of rare tools",
        switches=("context.defer_tools",),
        obstacle=_no_tool_search,
        line="deferred_tools",
        record={"kind": "deferral"},
    ),
    Mechanism(
        name="listings",
        title="Shorter listings",
        switches=("context.short_listings",),
        profiles=_COMPACTING,
        line="listings",
        asides=("restored",),
    ),
    Mechanism(
        name="skill_pointer",
        title="Pointers to skills",
        switches=("context.skill_pointer",),
        line="skill_pointers",
    ),
    Mechanism(
        name="agent_deferral",
        title="Deferral in subagents",
        switches=("agents.defer_tools",),
        obstacle=_cannot_defer_in_agents,
        line="agent_tools",
        record={"kind": "deferral", "reason": IN_AGENTS},
    ),
    Mechanism(
        name="stagger",
        title="Staggering of agents",
        switches=("agents.stagger",),
        line="staggered_agents",
    ),
    Mechanism(
        name="keep_warm",
        title="Pinging",
        switches=("cache.keep_warm",),
        line="pings",
        asides=("missed",),
    ),
    Mechanism(
        name="lifetime",
        title="Choice of the cache's lifetime",
        switches=("cache.lifetime",),
        off="host",
        obstacle=_own_lifetime,
        line="cache_lifetime",
        trial={"cache.lifetime": "5m"},
        needs="keep_warm",
    ),
    Mechanism(
        name="compaction",
        title="Folding",
        switches=("context.compact",),
        profiles=_COMPACTING,
        obstacle=_cannot_fold,
        line="compactions",
        record={"kind": "compaction", "cause": "plugin"},
        asides=("asked", "backed_off", "offered_recall", "read_again"),
    ),
    Mechanism(
        name="carry_over",
        title="Carry-over",
        switches=("context.carry_over",),
        profiles=_COMPACTING,
        needs="compaction",
    ),
    Mechanism(
        name="summary_guidance",
        title="Guidance of summaries",
        switches=("context.guide_summary",),
        profiles=_COMPACTING,
        needs="compaction",
    ),
    Mechanism(
        name="brief", title="Brief", switches=("context.brief",), profiles=("lean",), line="brief"
    ),
    Mechanism(
        name="low_effort",
        title="Low effort",
        switches=("context.low_effort",),
        profiles=("lean",),
        obstacle=_own_effort,
        line="low_effort",
    ),
    Mechanism(
        name="cheap_explore",
        title="Cheaper Explore",
        switches=("agents.cheap_explore",),
        profiles=("lean",),
        obstacle=_own_agent_model,
        line="cheap_explore",
    ),
    Mechanism(
        name="thin_numbers",
        title="Thin line numbers",
        switches=("context.thin_numbers",),
        profiles=("lean",),
        line="thin_numbers",
    ),
)
ALL = (
    *GOVERNOR,
    Mechanism(
        name="compression",
        title="Compression",
        switches=("compression.enabled",),
        line="filters",
        record={"kind": "tool_output", "intercepted": True},
    ),
    Mechanism(
        name="web",
        title="Web pages",
        switches=("web.enabled",),
        line="filters",
        record={"kind": "tool_output", "intercepted": True, "filter": "web"},
        needs="compression",
    ),
    Mechanism(
        name="routing",
        title="Local answers",
        switches=("routing.mode",),
        off="off",
        line="local_answers",
        record={"kind": "prompt", "outcome": DIRECT},
        trial={"routing.mode": "hard", "routing.allow_headless": True},
        is_interactive=True,
    ),
    Mechanism(
        name="cold_cache",
        title="Cold-cache warning",
        switches=("cold_cache.warn", "cold_cache.hold"),
        line="guards",
        is_interactive=True,
    ),
    Mechanism(
        name="loops",
        title="Loop guard",
        switches=("loops.enabled",),
        line="guards",
        asides=("judged",),
    ),
    Mechanism(
        name="facts",
        title="Repo facts",
        switches=("facts.enabled",),
        line="guards",
        asides=("learned", "dropped"),
    ),
    Mechanism(name="trims", title="Trims"),  # entries in the host's settings, with no record
    Mechanism(
        name="budget", title="Daily budget", switches=("budget.daily_tokens",), off=0, trial=None
    ),
    Mechanism(name="pace", title="Warning of the pace", switches=("limits.warn",), trial=None),
)
BY_NAME = {mechanism.name: mechanism for mechanism in ALL}


def named(name: str) -> Mechanism:
    if name not in BY_NAME:
        raise Fault("unknown_mechanism", f"there is no mechanism {name[:40]!r}")
    return BY_NAME[name]


def in_force(name: str, profile: str = "", host: HostSetup | None = None) -> bool:
    """Under `profile`, or else the user's. Without `host`, no obstacle is looked for."""
    return why_off(name, profile, host) is None


def why_off(name: str, profile: str = "", host: HostSetup | None = None) -> Off | None:
    mechanism = named(name)
    # A bad TE_PROFILE is no concern of a mechanism that every profile has.
    if mechanism.profiles != profiles.NAMES:
        profile = profile or profiles.in_force()
        if profile not in mechanism.profiles:
            return Off(because=f"{profile} does not have it")
    if mechanism.switches and all(settings.value(s) == mechanism.off for s in mechanism.switches):
        switch = mechanism.switches[0]
        return Off(because=f"{switch} is off", action=f"Run `te config set {switch} true`.")
    return mechanism.obstacle(host) if host and mechanism.obstacle else None


def acting_in(get: Callable[[str], object]) -> Mechanism | None:
    """The mechanism that a record shows at work. `get` gives the record's fields by name."""
    if get("kind") == "guard":
        found = BY_NAME.get(str(get("mechanism")))
        return found if found and get("action") not in found.asides else None
    fitting = (m for m in ALL if m.record and all(get(k) == v for k, v in m.record.items()))
    return max(fitting, key=lambda mechanism: len(mechanism.record or ()), default=None)

"""Which tools to load through ToolSearch, and not with every request."""

from collections.abc import Mapping

from tokeneconomizer.claude import tools
from tokeneconomizer.governor.profiles import Profile
from tokeneconomizer.ledger.habits import Habits

ENOUGH_SESSIONS = 20
SEARCH_OUTPUT_TOKENS = 80  # of the request that loads a tool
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

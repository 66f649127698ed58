"""What each prompt of a session cost: its requests, and the subagents and pings that followed."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.ledger.schema import PING, UNLISTED


@dataclass
class PromptCost:
    first: BilledRequest | None = None  # of the main agent; None for what no prompt accounts for
    place: int = 0  # of that request
    effective: float = 0.0
    weighted: float = 0.0
    in_agents: float = 0.0  # effective tokens
    requests: int = 0
    agents: int = 0
    misses: int = 0


def by_prompt(
    starts: dict[int, BilledRequest],
    agent_calls: Counter[int],
    billed: list[BilledRequest],
    cost: Callable[[BilledRequest], float],
) -> tuple[list[PromptCost], PromptCost]:
    """Each prompt's cost, and the rest. `starts` has, by place, the first request for each.

    `agent_calls` counts by place too, and tells of the subagents whose requests are on no record.
    A subagent belongs to the prompt during which it began, however long it goes on.
    """
    prompts = [PromptCost(first, place) for place, first in sorted(starts.items())]
    times, rest = [starts[each.place].time for each in prompts], PromptCost()
    owners: dict[str, PromptCost] = {}
    for request in billed:
        before = bisect_right(times, request.time)
        owner = prompts[before - 1] if before else rest
        if request.agent:
            owner.agents += request.agent not in owners
            owner = owners.setdefault(request.agent, owner)
            owner.in_agents += cost(request)
        elif request.source == UNLISTED:  # the host gives one sum for a whole run
            owner = rest
        owner.effective += cost(request)
        owner.weighted += cost(request) * request.weight
        owner.misses += request.rewritten > 0
        owner.requests += request.source not in (UNLISTED, PING)
    for each, end in zip(prompts, [*sorted(starts)[1:], math.inf], strict=False):
        called = sum(count for place, count in agent_calls.items() if each.place <= place < end)
        each.agents = max(each.agents, called)
    return prompts, rest

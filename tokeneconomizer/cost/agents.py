"""What subagents cost: their start, the results that they took in, and their output."""

from dataclasses import dataclass, field, replace
from itertools import islice

from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import INPUTS, REPLIES, THINKING, Trace

_WRITTEN_BY_THE_MODEL = (INPUTS, REPLIES, THINKING)


@dataclass
class AgentCosts:
    """Effective tokens. Each part takes in carrying it, and writing it again to a lost cache."""

    start: float = 0.0  # the first request's prefix and task
    results: float = 0.0  # all that came later, and that the agent did not write
    output: float = 0.0
    first_requests: list[int] = field(default_factory=list)  # each agent's, in tokens

    @property
    def whole(self) -> float:
        return self.start + self.results + self.output

    def add(self, other: "AgentCosts") -> None:
        self.start += other.start
        self.results += other.results
        self.output += other.output
        self.first_requests += other.first_requests


def of(trace: Trace, requests: list[BilledRequest], tally: Tally) -> AgentCosts | None:
    """Of one agent's requests in the period, if it made any. There is one for each turn."""
    if not (charged := [request for request in requests if request.in_period]):
        return None
    # The main agent's rewrites are a part of their own. Here they stay with what was rewritten.
    pricing = Pricing(trace, [replace(request, rewritten=0) for request in requests], tally)
    results = output = 0.0
    for items, carry, _ in islice(pricing.stretches(), 1, None):
        for item in items:
            if item.account[0] in _WRITTEN_BY_THE_MODEL:
                output += carry.cost(item)
            else:
                results += carry.cost(item)
    output += tally.weights.output * sum(request.tokens.output for request in charged)
    start = sum(map(tally.cost, charged)) - results - output
    return AgentCosts(start, results, output, [next((r.context for r in requests if r.context), 0)])

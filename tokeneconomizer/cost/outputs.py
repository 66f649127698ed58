"""What today's filters make of past tool output, and the largest outputs that none took."""

from collections import Counter
from collections.abc import Container
from heapq import nlargest
from typing import NamedTuple

from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.trace import ALREADY, Result


class Output(NamedTuple):
    result: Result
    session: str
    time: float
    cost: float  # effective tokens, over its lifetime
    requests: int  # that sent it


class Outputs:
    def __init__(self, top: int) -> None:
        self._top = top
        self.results = self.bytes = 0  # of all tools, as they were sent
        self.reasons: Counter[str] = Counter()
        self.eligible_bytes = 0
        self.avoidable: Counter[str] = Counter()  # bytes by command family
        self.carried_tokens = 0.0  # what those bytes cost, in effective tokens
        self.largest: list[Output] = []

    def take(self, pricing: Pricing, session: str, intercepted: Container[str]) -> None:
        """One conversation's results in the period."""
        untaken = []
        for items, carry, after in pricing.stretches():
            if not (after and after.in_period):
                continue
            for item in items:
                if (result := item.result) is None:
                    continue
                if result.id in intercepted:
                    result = Result(result.id, result.kind, result.name, result.bytes, ALREADY)
                cost = carry.cost(item)
                self.count(result, cost)
                if result.bytes and result.reason != ALREADY:
                    untaken.append(Output(result, session, after.time, cost, carry.requests))
        self._rank(untaken)

    def count(self, result: Result, cost: float) -> None:
        self.results += 1
        self.bytes += result.bytes
        self.reasons[result.reason] += 1
        self.eligible_bytes += result.bytes * result.eligible
        if result.avoidable:
            self.avoidable[result.name] += result.avoidable
            self.carried_tokens += cost * result.avoidable / result.bytes

    def _rank(self, outputs: list[Output]) -> None:
        both = self.largest + outputs
        self.largest = nlargest(self._top, both, lambda o: (o.result.bytes, o.time, o.result.id))

    def add(self, other: "Outputs") -> None:
        self.results += other.results
        self.bytes += other.bytes
        self.reasons += other.reasons
        self.eligible_bytes += other.eligible_bytes
        self.avoidable += other.avoidable
        self.carried_tokens += other.carried_tokens
        self._rank(other.largest)

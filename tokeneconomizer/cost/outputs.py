"""What today's filters make of past tool output, and the largest outputs that none took."""

import heapq
from collections import Counter
from collections.abc import Container, Iterable
from typing import NamedTuple

from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.results import ALREADY
from tokeneconomizer.cost.trace import Result


class Output(NamedTuple):
    kind: str
    name: str
    session: str
    tool_use_id: str
    time: float
    bytes: int
    reason: str
    avoidable: int  # bytes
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
            for item in items if after and after.in_period else ():
                if (result := item.result) is None or after is None:
                    continue
                if result.id in intercepted:
                    result = Result(result.id, result.kind, result.name, result.bytes, ALREADY)
                self.count(result, carry.cost(item))
                if result.bytes and result.reason != ALREADY:
                    untaken.append((result, after.time, carry.cost(item), carry.requests))
        largest = heapq.nlargest(self._top, untaken, key=lambda u: (u[0].bytes, u[1], u[0].id))
        self.rank(
            Output(r.kind, r.name, session, r.id, time, r.bytes, r.reason, r.avoidable, cost, sent)
            for r, time, cost, sent in largest
        )

    def count(self, result: Result, cost: float) -> None:
        self.results += 1
        self.bytes += result.bytes
        self.reasons[result.reason] += 1
        self.eligible_bytes += result.bytes * result.eligible
        if result.avoidable:
            self.avoidable[result.name] += result.avoidable
            self.carried_tokens += cost * result.avoidable / result.bytes

    def rank(self, outputs: Iterable[Output]) -> None:
        self.largest = heapq.nlargest(
            self._top, [*self.largest, *outputs], key=lambda o: (o.bytes, o.time, o.tool_use_id)
        )

    def add(self, other: "Outputs") -> None:
        self.results += other.results
        self.bytes += other.bytes
        self.reasons += other.reasons
        self.eligible_bytes += other.eligible_bytes
        self.avoidable += other.avoidable
        self.carried_tokens += other.carried_tokens
        self.rank(other.largest)

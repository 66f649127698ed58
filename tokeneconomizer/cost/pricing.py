"""Sharing each request's cost among the things that its context carried.

A context is laid out as the fixed prefix, what earlier requests also sent, and what is new. It was
billed in that order too: cache read, cache write, plain input. So each of the three stretches has
a price per token, and a thing costs its size times the prices of all requests that carried it.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import (
    DIGESTS,
    REMAINDER,
    SUMMARIES,
    THINKING,
    Account,
    Item,
    Trace,
    tokens_of,
)


class CarryPrice(NamedTuple):
    """What a token paid from the request at which it joined the context until it left."""

    price: float = 0.0
    thinking_price: float = 0.0
    requests: int = 0  # in the period

    def cost(self, item: Item) -> float:
        return item.tokens * (self.thinking_price if item.account[0] == THINKING else self.price)


class Pricing:
    """`requests` has one for each turn. Only those in the period are charged."""

    def __init__(self, trace: Trace, requests: list[BilledRequest], tally: Tally) -> None:
        self._trace, self._requests, self._tally = trace, requests, tally
        self._prefix_prices = [0.0] * len(trace.prefixes)
        self._prefix_requests = [0] * len(trace.prefixes)
        self._carry_prices = self._carry_prices_from_the_end(self._prices())

    def stretches(self) -> Iterator[tuple[list[Item], CarryPrice, BilledRequest | None]]:
        """The items between two requests, their carry price, and the request that they followed."""
        yield self._trace.opening, self._carry_prices[0], None
        items = (turn.items for turn in self._trace.turns)
        yield from zip(items, self._carry_prices[1:], self._requests, strict=True)

    def book(self) -> None:
        """A subagent's cost is one part, whatever it carried."""
        tally, trace = self._tally, self._trace
        turns = zip(trace.turns, self._requests, self._carry_prices[1:], strict=True)
        for turn, request, carry in turns:
            if turn.thinking and not trace.agent:
                carried = (item for item in turn.items if item.account[0] == THINKING)
                written = turn.thinking * tally.weights.output * request.in_period
                tally.thinking[turn.model, turn.effort] += written + sum(map(carry.cost, carried))
            if request.in_period and trace.agent:
                tally.book_subagent(request)
            elif request.in_period:
                tally.book_main(request, typed=turn.holdable, loop=turn.loop)
                if turn.compaction:  # it counts once, however many items it leaves
                    tally.book(DIGESTS if turn.folded else SUMMARIES, 0.0)
        if trace.agent:
            return
        for items, carry, after in self.stretches():
            counted = after.in_period if after else carry.requests > 0
            for item in items if carry.price or counted else ():
                if item.account[0] != REMAINDER:
                    is_kept = item.account in (DIGESTS, SUMMARIES)
                    tally.book(item.account, carry.cost(item), counted and not is_kept)
        self.book_prefix()

    def weighted(self) -> dict[Account, float]:
        """After `book`: what it booked, times the weight of the requests that paid for it."""
        weights = [request.weight if request.in_period else 0.0 for request in self._requests]
        weighted: defaultdict[Account, float] = defaultdict(float)
        for weight in (distinct := set(weights) - {0.0}):
            tally = self._tally
            if len(distinct) > 1:
                pairs, tally = zip(self._requests, weights, strict=True), tally.blank()
                paying = [replace(each, in_period=own == weight) for each, own in pairs]
                Pricing(self._trace, paying, tally).book()
            for account, tokens in tally.tokens.items():
                weighted[account] += tokens * weight
        return weighted

    def book_prefix(self) -> None:
        tally, trace = self._tally, self._trace
        prefixes = zip(trace.prefixes, self._prefix_prices, self._prefix_requests, strict=True)
        for items, price, count in prefixes:
            for item in items if count else ():
                tally.book(item.account, item.tokens * price, count)

    def _prices(self) -> list[tuple[float, float]]:
        """For each turn, of a token that was old and of one that was new."""
        trace, prices = self._trace, []
        prefix_sizes = [tokens_of(items) for items in trace.prefixes]
        new = tokens_of(trace.opening)
        for turn, request in zip(trace.turns, self._requests, strict=True):
            old_price = new_price = 0.0
            if turn.context and request.in_period:
                self._prefix_requests[turn.prefix] += 1
                if trace.agent or not turn.loop:  # a loop's request is booked whole
                    prefix = prefix_sizes[turn.prefix]
                    old = max(turn.context - prefix - new, 0.0)
                    to_prefix, to_old, to_end = self._costs(request, turn.context, prefix, old)
                    self._prefix_prices[turn.prefix] += to_prefix / prefix if prefix else 0.0
                    old_price = (to_old - to_prefix) / old if old >= 1 else 0.0
                    new_price = (to_end - to_old) / new if new else 0.0
            prices.append((old_price, new_price))
            new = tokens_of(turn.items) + (0.0 if turn.context else new)
        return prices

    def _costs(
        self, request: BilledRequest, context: int, prefix: float, old: float
    ) -> list[float]:
        """Up to the end of each stretch. Rewritten tokens are booked apart, so are free here."""
        used, weights = request.tokens, self._tally.weights_of(request.model)
        read, written = used.cache_read, used.cache_write
        fresh_from, input_from = read + request.rewritten, read + written
        write_price, billed = self._tally.write_price(request), input_from + used.input
        scale = billed / context  # over 1 where a request ran in several iterations
        return [
            weights.cache_read * (end if end < read else read)
            + (write_price * (min(end, input_from) - fresh_from) if end > fresh_from else 0.0)
            + (weights.input * (end - input_from) if end > input_from else 0.0)
            for end in (min(prefix * scale, billed), min((prefix + old) * scale, billed), billed)
        ]

    def _carry_prices_from_the_end(self, prices: list[tuple[float, float]]) -> list[CarryPrice]:
        """For what joined just before each turn, and last for what no request carried."""
        carry_prices, later, thinking, count = [CarryPrice()], 0.0, 0.0, 0
        turns = zip(self._trace.turns, self._requests, prices, strict=True)
        for turn, request, (old, new) in reversed(list(turns)):
            if not turn.context:
                carry_prices.append(carry_prices[-1])
                continue
            count += request.in_period
            carry_prices.append(CarryPrice(new + later, new + thinking, count))
            later, thinking = turn.kept * (old + later), turn.thinking_kept * (old + thinking)
            if turn.compaction:
                later, thinking, count = 0.0, 0.0, 0
        return carry_prices[::-1]

"""One conversation's requests, run again under a policy. The model does just what it did."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tokeneconomizer.context import compaction, deferral
from tokeneconomizer.context.profiles import LOSSLESS, Profile
from tokeneconomizer.cost import summary
from tokeneconomizer.cost.requests import Request
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import INPUTS, MANUAL, Trace

CARRY_OVER_TOKENS = 2_000
_REREADING_OUTPUT_TOKENS = 100


class Assumptions(NamedTuple):
    """What a compaction costs, in tokens but for `requests`, and how well the filters do."""

    summary: int = 6_000
    restart: int = 12_500  # the context above the prefix, just after it
    rewritten: int = 12_500  # what the next request writes, which can include some of the prefix
    reread: int = 8_000
    requests: int = 5  # that do the rereading
    filtered: float = 1.0  # the share of the bytes taken out that the model does not read back


class Policy(NamedTuple):
    """With the defaults, all goes as it went."""

    as_it_was: bool = True
    host_compacts_at: int | None = None
    governor: Profile | None = None  # where compaction is left to the plugin
    filters: bool = False
    prefix_change: float = 0.0  # tokens
    deferred: Mapping[str, float] = {}  # the tokens that a tool's first use brings back


@dataclass(slots=True)
class Outcome:
    effective: float = 0.0
    compactions: int = 0
    mid_turn: int = 0

    def add(self, other: "Outcome") -> None:
        self.effective += other.effective
        self.compactions += other.compactions
        self.mid_turn += other.mid_turn


class Leg(NamedTuple):
    """A request, apart from the size of its context."""

    charged: bool
    prefix: float
    body: float  # as it was
    growth: float
    # What the plugin had taken out of that, what today's filters would, and what was reread.
    removed: float
    avoidable: float
    reread: float
    only_rereads: bool
    plain: int  # input past the last cache mark
    read: int
    lost: int  # of what the last request left in the cache
    cold: bool
    at_prompt: bool
    compaction: str
    tools: list[str]
    read_price: float
    write_price: float
    input_price: float
    output_price: float
    besides: float  # the cost of its output, and of iterations before its last


def legs(
    trace: Trace, requests: list[Request], tally: Tally, removed_bytes: Mapping[str, int]
) -> list[Leg]:
    """`removed_bytes` is, by call, what the plugin took out of a result at the time."""
    found: list[Leg] = []
    prefixes = [sum([item.tokens for item in items]) for items in trace.prefixes]
    body, cached, write_price = 0.0, 0, tally.weights.cache_write_5m
    removed = avoidable = reread = 0.0
    since_compaction = summary.REREAD_REQUESTS
    for turn, request in zip(trace.turns, requests, strict=True):
        known = turn.context and request.context
        since_compaction = 0 if turn.compaction else since_compaction + 1
        before = removed, avoidable, reread
        tools, rereads = list[str](), list[bool]()
        if known:
            removed = avoidable = reread = 0.0
        for item in turn.items:
            if result := item.result:
                rate = item.tokens / (result.bytes or 1) if result.bytes > 200 else 0.4
                if result.id in removed_bytes:
                    removed += removed_bytes[result.id] * rate
                else:
                    avoidable += min(result.avoidable * rate, item.tokens)
                rereads.append(result.reread and since_compaction < summary.REREAD_REQUESTS)
                reread += item.tokens * rereads[-1]
            elif item.account[0] == INPUTS:
                tools.append(item.account[2])
        if not known:
            continue
        used, weights = request.tokens, tally.weights_of(request.model)
        write_price = tally.write_price(request) or write_price
        prefix, plain = prefixes[turn.prefix], min(used.input, turn.context)
        read = max(turn.context - plain - used.cache_write, 0)
        besides = weights.output * used.output
        if request.context != turn.context:
            besides += weights.cache_read * (used.cache_read - read)
        found.append(
            Leg(
                request.in_period,
                prefix,
                turn.context - prefix,
                turn.context - prefix - body,
                *before,
                bool(rereads) and all(rereads),
                plain,
                read,
                cached - read,
                request.cold,
                turn.at_prompt,
                turn.compaction,
                tools,
                weights.cache_read,
                write_price,
                weights.input,
                weights.output,
                besides,
            )
        )
        body, cached = turn.context - prefix, turn.context - plain
    return found


class Replay:
    def __init__(self, policy: Policy, assumed: Assumptions) -> None:
        self._policy, self._assumed = policy, assumed
        self._profile = policy.governor or LOSSLESS
        self._outcome = Outcome()
        self._body = self._cached = 0.0
        self._base: float | None = None  # the context just after the last compaction
        self._setbacks = 0
        self._undone = False  # the last real compaction does not happen, nor what it made reread
        self._unloaded = dict(policy.deferred)

    def run(self, conversation: list[Leg]) -> Outcome:
        policy, outcome, sizes, sized_for = self._policy, self._outcome, None, None
        for number, leg in enumerate(conversation):
            prefix = max(leg.prefix + policy.prefix_change, 0.0)
            read = self._advance(leg, prefix)
            if self._undone and leg.only_rereads:
                continue
            context = prefix + self._body
            if sized_for != (key := (self._base or prefix, leg.read_price, self._setbacks)):
                weight = leg.read_price / (leg.input_price or 1)
                sizes = compaction.thresholds(self._profile, round(key[0]), weight, self._setbacks)
                sized_for = key
            plain = min(leg.plain, context)
            read = min(read, context - plain)
            cost = leg.besides + leg.read_price * read + leg.input_price * plain
            cost += leg.write_price * (context - plain - read)
            self._cached = context - plain
            if number and (
                context >= (policy.host_compacts_at or context + 1)
                or compaction.reason(sizes, context, at_prompt=leg.at_prompt, cold=leg.cold)
            ):
                cost += self._compact(leg, prefix)
            for tool in leg.tools if self._unloaded else ():
                cost += self._load(tool, leg)
            outcome.effective += cost * leg.charged
        return outcome

    def _advance(self, leg: Leg, prefix: float) -> float:
        """Grow the context to this request's, and return how much of it the cache has."""
        policy = self._policy
        of_prefix = max(min(leg.read, leg.prefix) + policy.prefix_change, 0.0) if leg.read else 0.0
        if leg.compaction:
            # The user would have typed /compact here too, unless there was little to compact.
            asked = leg.compaction == MANUAL and not compaction.is_setback(self._body, leg.body)
            self._undone = not (policy.as_it_was or asked)
            if self._undone:
                return of_prefix if leg.cold else self._cached
            self._count(leg)
            self._body, self._base = leg.body, prefix + leg.body
            return of_prefix + max(leg.read - leg.prefix, 0.0)
        growth = leg.growth - (leg.reread if self._undone else 0.0)
        if not policy.as_it_was:
            growth += leg.removed
            growth -= (leg.removed + leg.avoidable) * self._assumed.filtered * policy.filters
        self._body = max(self._body + growth, min(leg.body, self._body, self._assumed.restart))
        if leg.lost > 0 and leg.read <= leg.prefix:  # a real miss recurs
            return of_prefix
        if not self._cached:
            return of_prefix + max(leg.read - leg.prefix, 0.0)
        return max(self._cached - leg.lost, of_prefix)

    def _compact(self, leg: Leg, prefix: float) -> float:
        """What it adds. The summary's request sends the old context in this one's place."""
        assumed, before = self._assumed, prefix + self._body
        carried = CARRY_OVER_TOKENS if self._profile.growth else 0
        after = prefix + assumed.restart + carried
        written = min(assumed.rewritten + carried, after)
        self._count(leg)
        self._setbacks = self._setbacks + 1 if compaction.is_setback(before, after) else 0
        self._body, self._base = after - prefix + assumed.reread, after
        self._cached = after + assumed.reread
        reads = after - written + assumed.requests * (after + assumed.reread / 2)
        output = assumed.summary + assumed.requests * _REREADING_OUTPUT_TOKENS
        writes = written + assumed.reread
        return leg.read_price * reads + leg.write_price * writes + leg.output_price * output

    def _load(self, tool: str, leg: Leg) -> float:
        """A deferred tool's first use takes a ToolSearch, whose answer is then carried."""
        if not (tokens := self._unloaded.pop(tool, 0.0)):
            return 0.0
        cost = leg.read_price * self._cached + leg.output_price * deferral.SEARCH_OUTPUT_TOKENS
        self._body += tokens
        return cost

    def _count(self, leg: Leg) -> None:
        self._outcome.compactions += leg.charged
        self._outcome.mid_turn += leg.charged and not leg.at_prompt

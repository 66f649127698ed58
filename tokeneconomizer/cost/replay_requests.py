"""A conversation's requests in the form in which a replay can change their context."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from copy import copy
from typing import Self

from tokeneconomizer.claude import models, tools
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.cost.past_changes import PastChanges
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import INPUTS, REPLIES, REREAD_REQUESTS, Cut, Trace, Turn, tokens_of
from tokeneconomizer.governor import effort, pings

_FEW_BYTES, _USUAL_RATE = 200, 0.4  # a short result's tokens tell nothing of its tokens a byte
# How a subscription's limits may weigh a read, by one public fit. They may weigh all writes alike.
CHEAP_READ_WEIGHT = 0.01
_NEVER_DEFERRED = tools.CORE - tools.RARE_IN_AGENTS.keys()


class ReplayRequest:
    """A request, apart from the size of its context. `last` is the one before it."""

    def __init__(
        self, turn: Turn, request: BilledRequest, prefix: float, last: Self | None, tally: Tally
    ) -> None:
        used, weights = request.tokens, tally.weights_of(request.model)
        self.charged, self.cold = request.in_period, request.cold
        self.at_prompt, self.compaction = turn.at_prompt, turn.compaction
        self.folded, self.has_words = turn.folded, turn.has_words
        self.model, self.prefix = models.named(request.model), prefix
        self.said: float = turn.said
        self.body: float = turn.context - prefix  # the tokens above the prefix, in the real session
        self.growth = self.body - last.body if last else self.body
        # The last reply and what came with the prompt, which the host keeps behind a fold.
        self.tail: float = max(self.growth - (self.said - last.said), 0.0) if last else 0.0
        self.plain: int = min(used.input, turn.context)  # input past the last cache mark
        self.read = max(turn.context - self.plain - used.cache_write, 0)
        cached = round(last.prefix + last.body) - last.plain if last else 0
        self.lost = cached - self.read  # of the tokens that the last request left in the cache

        # What an effective token of it costs, up to a size of the context and past it.
        self.weight = models.weight(request.model, request.premium)
        self.dearer_above: float = self.model.dearer_above or math.inf
        self.dearer_weight = self.weight * self.model.dearer_by
        self.weights, self.output = weights, used.output
        self.read_price, self.output_price = weights.cache_read, weights.output
        usual_write_price = last.write_price if last else weights.cache_write_5m
        self.write_price: float = tally.write_price(request) or usual_write_price
        # The cost of its output and plain input, and of iterations before its last.
        self.besides = weights.output * used.output + weights.input * self.plain
        self.besides += weights.cache_read * (used.cache_read - self.read)

        # Of the cache that it leaves: the real lifetime, and the one with no plugin.
        self.lifetime = self.host_lifetime = request.ttl or SHORT_TTL
        self.pause = request.pause if request.pause >= pings.EVERY_SECONDS else 0.0
        self.after_work, self.after_esc = turn.after_work, turn.after_esc
        self.model_name: str = turn.model
        self.is_switch = last is not None and last.model_name != turn.model
        self.has_text = any(item.account[0] == REPLIES for item in turn.items)  # its response
        self.is_slow = turn.seconds > SHORT_TTL  # no ping is sent before a response has ended
        self.was_pinged = bool(request.pings)  # after its response
        self.pings_cost = sum(tally.cost(ping) for ping in request.pings if ping.in_period)

        # It only added to the last request, and read all that one had cached.
        alike = last is not None and last.prefix == prefix and last.model is self.model
        self.ordinary = alike and self.growth >= 0 and not (self.lost or self.compaction)
        self.ordinary &= not self.pause
        # What the plugin took out of the growth, what today's filters would, and what was reread.
        self.removed = self.avoidable = self.reread = 0.0
        self.cuts: tuple[Cut, ...] = ()  # in the growth
        # Of its output, where a lower effort could have been asked for.
        usual = effort.ONE_ABOVE.get(self.model.lower_effort)
        self.thinking = turn.thinking if usual and turn.effort in ("", usual) else 0.0
        self.only_rereads = False
        self.unsent = 0.0  # its growth, had there been no compaction before it
        self.replaces: int | None = None  # after a rewind, the place of the first request to go
        self.large_tools: tuple[str, ...] = ()  # that it called

    def cost_of(self, read: float = 0.0, written: float = 0.0, output: float = 0.0) -> float:
        """What these tokens would cost at this request's prices."""
        return self.read_price * read + self.write_price * written + self.output_price * output

    def but(self, **changes: object) -> Self:
        changed = object.__new__(type(self))  # much faster than copy.copy
        changed.__dict__ = self.__dict__ | changes
        return changed

    def cached_for(self, lifetime: int) -> Self:
        is_long = lifetime == LONG_TTL
        price = self.weights.cache_write_1h if is_long else self.weights.cache_write_5m
        return self.but(lifetime=lifetime, write_price=price)


def with_lifetime(conversation: list[ReplayRequest], lifetime: int) -> list[ReplayRequest]:
    """With 0, each has the host's own."""
    return [
        each
        if each.lifetime == (wanted := lifetime or each.host_lifetime)
        else each.cached_for(wanted)
        for each in conversation
    ]


def with_cheap_reads(conversation: list[ReplayRequest]) -> list[ReplayRequest]:
    if not conversation:
        return []
    weights = copy(conversation[0].weights)
    weights.cache_write_1h = write = weights.cache_write_5m
    read = CHEAP_READ_WEIGHT * weights.input
    return [each.but(weights=weights, read_price=read, write_price=write) for each in conversation]


def with_half_the_thinking(conversation: list[ReplayRequest]) -> list[ReplayRequest]:
    changed, less = [], 0.0
    for each in conversation:
        growth, less = each.growth - min(less, max(each.growth, 0.0)), each.thinking / 2
        changed.append(each.but(growth=growth, besides=each.besides - less * each.output_price))
    return changed


def of(
    trace: Trace,
    requests: list[BilledRequest],
    tally: Tally,
    removed_bytes: Mapping[str, int],
    past: PastChanges | None = None,
) -> list[ReplayRequest]:
    """`removed_bytes` is, by call, what the plugin took out of a result at the time."""
    found: list[ReplayRequest] = []
    prefixes = [tokens_of(items) for items in trace.prefixes]
    removed = avoidable = reread = 0.0  # since the last request
    cuts: tuple[Cut, ...] = ()
    times = []
    since_compaction = REREAD_REQUESTS
    for turn, request in zip(trace.turns, requests, strict=True):
        since_compaction = 0 if turn.compaction else since_compaction + 1
        made = None
        if turn.context and request.context:
            last = found[-1] if found else None
            made = ReplayRequest(turn, request, prefixes[turn.prefix], last, tally)
            made.removed, made.avoidable, made.reread = removed, avoidable, reread
            removed = avoidable = reread = 0.0
            made.cuts, cuts = cuts, ()
            found.append(made)
            times.append(turn.time)
        cuts += turn.cuts
        calls = rereads = 0
        for item in turn.items:
            if result := item.result:
                calls += 1
                rate = item.tokens / result.bytes if result.bytes > _FEW_BYTES else _USUAL_RATE
                if result.id in removed_bytes:
                    removed += removed_bytes[result.id] * rate
                elif result.avoidable:
                    avoidable += min(result.avoidable * rate, item.tokens)
                if result.reread and since_compaction < REREAD_REQUESTS:
                    rereads, reread = rereads + 1, reread + item.tokens
            elif made and item.account[0] == INPUTS and item.account[2] not in _NEVER_DEFERRED:
                made.large_tools += (item.account[2],)
        if made:
            made.only_rereads = 0 < calls == rereads
    if past:
        _add_past_changes(found, times, past)
    return found


def _add_past_changes(found: list[ReplayRequest], times: list[float], past: PastChanges) -> None:
    for time, cut in past.cuts:
        if (following := bisect_right(times, time)) < len(found):
            found[following].cuts += (cut,)
    for request in found if past.host_lifetime else ():
        request.host_lifetime = past.host_lifetime

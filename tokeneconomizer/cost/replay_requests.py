"""A conversation's requests in the form in which a replay can change their context."""

from collections.abc import Mapping
from dataclasses import dataclass

from tokeneconomizer.claude import tools
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import INPUTS, REREAD_REQUESTS, Trace, Turn, tokens_of

_FEW_BYTES, _USUAL_RATE = 200, 0.4  # a short result's tokens tell nothing of its tokens a byte


@dataclass(slots=True)
class ReplayRequest:
    """A request, apart from the size of its context."""

    charged: bool
    prefix: float
    body: float  # the tokens above the prefix, in the real session
    growth: float
    plain: int  # input past the last cache mark
    read: int
    lost: int  # the tokens that the last request left in the cache, and this one did not read
    cold: bool
    at_prompt: bool
    compaction: str
    read_weight: float
    read_price: float
    write_price: float
    output_price: float
    besides: float  # the cost of its output and plain input, and of iterations before its last
    # What the plugin had taken out of the growth, what today's filters would, and what was reread.
    removed: float = 0.0
    avoidable: float = 0.0
    reread: float = 0.0
    ordinary: bool = False  # it only added to the last request, and read all that one had cached
    only_rereads: bool = False
    large_tools: tuple[str, ...] = ()  # that it called

    def cost_of(self, read: float = 0.0, written: float = 0.0, output: float = 0.0) -> float:
        """What these tokens would cost at this request's prices."""
        return self.read_price * read + self.write_price * written + self.output_price * output


def of(
    trace: Trace, requests: list[BilledRequest], tally: Tally, removed_bytes: Mapping[str, int]
) -> list[ReplayRequest]:
    """`removed_bytes` is, by call, what the plugin took out of a result at the time."""
    found: list[ReplayRequest] = []
    prefixes = [tokens_of(items) for items in trace.prefixes]
    removed = avoidable = reread = 0.0  # since the last request
    since_compaction = REREAD_REQUESTS
    for turn, request in zip(trace.turns, requests, strict=True):
        since_compaction = 0 if turn.compaction else since_compaction + 1
        made = None
        if turn.context and request.context:
            last = found[-1] if found else None
            made = build(turn, request, prefixes[turn.prefix], last, tally)
            made.removed, made.avoidable, made.reread = removed, avoidable, reread
            removed = avoidable = reread = 0.0
            found.append(made)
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
            elif made and item.account[0] == INPUTS and item.account[2] not in tools.CORE:
                made.large_tools += (item.account[2],)
        if made:
            made.only_rereads = 0 < calls == rereads
    return found


def build(
    turn: Turn, request: BilledRequest, prefix: float, last: ReplayRequest | None, tally: Tally
) -> ReplayRequest:
    used, weights = request.tokens, tally.weights_of(request.model)
    plain, body = min(used.input, turn.context), turn.context - prefix
    read = max(turn.context - plain - used.cache_write, 0)
    earlier_reads = used.cache_read - read  # where it ran in several iterations
    cached = round(last.prefix + last.body) - last.plain if last else 0
    made = ReplayRequest(
        charged=request.in_period,
        prefix=prefix,
        body=body,
        growth=body - last.body if last else body,
        plain=plain,
        read=read,
        lost=cached - read,
        cold=request.cold,
        at_prompt=turn.at_prompt,
        compaction=turn.compaction,
        read_weight=weights.cache_read / (weights.input or 1),
        read_price=weights.cache_read,
        write_price=tally.write_price(request)
        or (last.write_price if last else weights.cache_write_5m),
        output_price=weights.output,
        besides=weights.output * used.output
        + weights.input * plain
        + weights.cache_read * earlier_reads,
    )
    alike = last is not None and (last.prefix, last.read_price) == (prefix, made.read_price)
    made.ordinary = alike and made.growth >= 0 and not (made.lost or made.compaction)
    return made

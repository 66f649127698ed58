from dataclasses import dataclass, replace

from tokeneconomizer.base.text import BYTES_PER_TOKEN
from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.requests import Request
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, NOT_ITEMISED, PREFIX, Account, Item, Trace, Turn
from tokeneconomizer.transcript.conversation import Offer


@dataclass
class Carried:
    size: int
    account: Account | None = None
    counted: bool = False
    cost: float = 0.0
    requests: int = 0

    @property
    def tokens(self) -> float:
        return self.size / BYTES_PER_TOKEN


class Context:
    """Gathers a trace, and has it priced."""

    def __init__(self, tally: Tally, *, booked: bool) -> None:
        self._tally, self._booked = tally, booked
        self._trace, self._compaction = Trace(), ""
        self._requests: list[Request] = []
        self._things: list[list[Carried]] = [[]]

    def add(self, thing: Carried) -> None:
        self._things[-1].append(thing)
        items = self._trace.turns[-1].items if self._trace.turns else self._trace.opening
        items.append(Item(thing.account or ("", "", ""), thing.tokens))

    def offer(self, offer: Offer) -> None:
        sizes = offer.sizes.items()
        self._trace.prefixes.append([Item((PREFIX, *p), n / BYTES_PER_TOKEN) for p, n in sizes])

    def send(self, request: Request, *, charged: bool) -> None:
        trace = self._trace
        if not trace.prefixes:
            rest = max(request.context - sum(item.tokens for item in trace.opening), 0)
            trace.prefixes.append([Item((PREFIX, *NOT_ITEMISED), rest)])
        turn = Turn("", "", request.time, request.time, request.model, (), request.context)
        turn.prefix, turn.compaction, self._compaction = (
            len(trace.prefixes) - 1,
            self._compaction,
            "",
        )
        trace.turns.append(turn)
        self._requests.append(replace(request, in_period=charged))
        self._things.append([])

    def compact(self) -> None:
        self._compaction = AUTO

    def close(self) -> None:
        pricing = Pricing(self._trace, self._requests, self._tally)
        for things, (items, fare, _) in zip(self._things, pricing.stretches(), strict=True):
            for thing, item in zip(things, items, strict=True):
                thing.cost, thing.requests = fare.cost(item), fare.requests
                if self._booked and thing.account:
                    self._tally.book(thing.account, thing.cost, thing.counted)
        if self._booked:
            pricing.book_prefix()

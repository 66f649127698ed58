"""Sharing each request's cost among the things that its context carried.

A context is laid out as the fixed prefix, what earlier requests also sent, and what is new. It was
billed in that order too: cache read, cache write, plain input. So each of the three stretches has
a price per token, and a thing costs its size times the prices of all requests that carried it.
"""

from dataclasses import dataclass

from tokeneconomizer.base.text import BYTES_PER_TOKEN
from tokeneconomizer.report.audit.requests import Request
from tokeneconomizer.report.audit.tally import PREFIX, Account, Tally
from tokeneconomizer.transcript.conversation import Offer
from tokeneconomizer.transcript.prefix import SYSTEM, Piece

NOT_ITEMISED = Piece(SYSTEM, "not itemised")
_MOST_TOKENS_PER_BYTE = 0.5


@dataclass(slots=True)
class Carried:
    """Something in the context. With no account, its cost stays in the remainder."""

    size: int  # bytes
    account: Account | None = None
    counted: bool = False  # it arrived in the period
    cost: float = 0.0
    requests: int = 0

    @property
    def tokens(self) -> float:
        return self.size / BYTES_PER_TOKEN


class Context:
    """One conversation. Prices are kept as running sums, so a request takes constant time."""

    def __init__(self, tally: Tally, *, booked: bool) -> None:
        """Unless `booked`, things learn their cost but the tally does not."""
        self._tally, self._booked = tally, booked
        self._offer: Offer | None = None
        self._prefix: dict[Piece, float] = {}  # tokens
        self._prefix_tokens = self._prefix_price = 0.0
        self._prefix_requests = 0
        self._tokens_per_byte = 1 / BYTES_PER_TOKEN
        self._opening: float | None = None  # the prefix of the first request, in tokens
        self._old: list[Carried] = []
        self._new: list[Carried] = []
        self._old_tokens = self._old_price = 0.0
        self._requests = 0

    def add(self, thing: Carried) -> None:
        self._new.append(thing)

    def offer(self, offer: Offer) -> None:
        self._offer = offer
        self._lay_out_prefix()

    def send(self, request: Request, *, charged: bool) -> None:
        """A request carries it all. Unless `charged`, it is booked elsewhere or not at all."""
        whole = request.context
        if not whole:
            return
        new = sum(thing.tokens for thing in self._new)
        if self._opening is None:
            self._measure_prefix(whole, new)
        # Estimates that add up to more than was sent are scaled down to it.
        scale = min(whole / (self._prefix_tokens + self._old_tokens + new or 1), 1.0)
        prefix_end = self._prefix_tokens * scale
        old_end, new_start = prefix_end + self._old_tokens * scale, whole - new * scale
        new_price = 0.0
        if charged:
            self._prefix_price += scale * self._price(request, 0, prefix_end)
            self._old_price += scale * self._price(request, prefix_end, old_end)
            new_price = scale * self._price(request, new_start, whole)
        self._prefix_requests += request.in_period
        self._requests += request.in_period
        for thing in self._new:  # `compact` adds the running sums as they then stand
            thing.cost = thing.tokens * (new_price - self._old_price)
            thing.requests = request.in_period - self._requests
        self._old += self._new
        self._old_tokens += new
        self._new = []

    def compact(self) -> None:
        """Settle all that was carried so far."""
        for thing in self._old:
            thing.cost = max(thing.cost + thing.tokens * self._old_price, 0.0)
            thing.requests += self._requests
        for thing in (*self._old, *self._new):
            if self._booked and thing.account and (thing.cost or thing.counted):
                self._tally.book(thing.account, thing.cost, thing.counted)
        self._old, self._new, self._old_tokens = [], [], 0.0
        if self._opening is None:  # the file begins with a summary, so its first request tells less
            self._opening = 0.0

    def close(self) -> None:
        self.compact()
        self._settle_prefix()

    def _measure_prefix(self, whole: int, new: float) -> None:
        """The first request is little but prefix, which gives the prefix's size in real tokens."""
        self._opening = max(whole - new, 0.0)
        if self._offer and self._offer.whole:
            sent_bytes = self._offer.sizes.total() + new * BYTES_PER_TOKEN
            self._tokens_per_byte = min(whole / sent_bytes, _MOST_TOKENS_PER_BYTE)
        self._lay_out_prefix()

    def _lay_out_prefix(self) -> None:
        self._settle_prefix()
        sizes = self._offer.sizes.items() if self._offer else ()
        self._prefix = {piece: size * self._tokens_per_byte for piece, size in sizes}
        rest = (self._opening or 0.0) - sum(self._prefix.values())
        if rest > 0 and not (self._offer and self._offer.whole):
            self._prefix[NOT_ITEMISED] = rest
        self._prefix_tokens = sum(self._prefix.values())

    def _settle_prefix(self) -> None:
        if self._booked and self._prefix_requests:
            for piece, tokens in self._prefix.items():
                cost = tokens * self._prefix_price
                self._tally.book((PREFIX, *piece), cost, self._prefix_requests)
        self._prefix_price, self._prefix_requests = 0.0, 0

    def _price(self, request: Request, start: float, end: float) -> float:
        """The mean price of a token between two places. Rewritten tokens are booked as such."""
        if end - start < 1e-6:
            return 0.0
        used, weights = request.tokens, self._tally.weights
        cost = place = 0.0
        for length, price in (
            (used.cache_read, weights.cache_read),
            (request.rewritten, 0.0),
            (used.cache_write - request.rewritten, self._tally.write_price(request)),
            (used.input, weights.input),
        ):
            cost += price * max(min(end, place + length) - max(start, place), 0)
            place += length
        return cost / (end - start)

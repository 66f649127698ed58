"""The running sums of an audit. Every effective token is booked to one part at most."""

from collections import defaultdict

from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.cost.requests import IDLE, BilledRequest
from tokeneconomizer.cost.trace import (
    COMPACTIONS,
    OUTPUT,
    REWRITES,
    SIDE,
    SUBAGENTS,
    UNKNOWN,
    Account,
)
from tokeneconomizer.ledger.schema import PING, UNLISTED
from tokeneconomizer.ledger.tokens import effective
from tokeneconomizer.ledger.weights import for_model
from tokeneconomizer.settings.sections import ColdCache, Weights

HANDOFF_TOKENS = 500
_SIDE_NAMES = {"advisor": "advisor", "unlisted": "the host's own"}
SUMMARISING = (COMPACTIONS, "source", "writing the summaries")
PINGS = "pings"  # a part of the bill, for the main agent and subagents alike


class ColdCacheHold:
    """What the cold-cache hold would have stopped, and what /clear would then not have written."""

    def __init__(self, chosen: ColdCache) -> None:
        self.on, self.min_tokens = chosen.hold, chosen.min_tokens
        self.prompts = 0
        self.rewritten = 0.0
        self.avoidable = 0.0


class Tally:
    def __init__(self, weights: Weights, cold_cache: ColdCache) -> None:
        self.weights, self._cold_cache = weights, cold_cache
        self.tokens: defaultdict[Account, float] = defaultdict(float)
        self.counts: defaultdict[Account, int] = defaultdict(int)
        self.used: set[Piece] = set()
        self.hold = ColdCacheHold(cold_cache)
        # By model and effort, what writing and carrying the main agent's thinking cost.
        self.thinking: defaultdict[tuple[str, str], float] = defaultdict(float)
        self._weights_of: dict[str, Weights] = {}

    def add(self, other: "Tally") -> None:
        for account, tokens in other.tokens.items():
            self.book(account, tokens, other.counts[account])
        for key, tokens in other.thinking.items():
            self.thinking[key] += tokens
        self.hold.prompts += other.hold.prompts
        self.hold.rewritten += other.hold.rewritten
        self.hold.avoidable += other.hold.avoidable

    def blank(self) -> "Tally":
        """An empty one with the same settings."""
        return Tally(self.weights, self._cold_cache)

    def weights_of(self, model: str) -> Weights:
        if model not in self._weights_of:
            self._weights_of[model] = for_model(self.weights, model)
        return self._weights_of[model]

    def cost(self, request: BilledRequest) -> float:
        return effective(request.tokens, self.weights_of(request.model))

    def book(self, account: Account, tokens: float, count: int = 1) -> None:
        self.tokens[account] += tokens
        self.counts[account] += count

    def write_price(self, request: BilledRequest) -> float:
        """Of one token, between the weights of the two lifetimes."""
        used, weights = request.tokens, self.weights
        short, long = used.cache_write_5m, used.cache_write_1h
        return (short * weights.cache_write_5m + long * weights.cache_write_1h) / (
            short + long or 1
        )

    def book_subagent(self, request: BilledRequest) -> None:
        count = request.source != UNLISTED  # that is the rest of its responses' output
        self.book((SUBAGENTS, "model", request.model), self.cost(request), count)

    def book_main(
        self, request: BilledRequest, *, typed: bool, loop: Account | None = None
    ) -> float:
        """Book what the usage alone tells, and return what is left: the cost of the context.

        A request that only went round a loop is the loop's whole.
        """
        left = self.cost(request)
        if request.rewritten:
            left -= self._book_rewrite(request, typed)
        if loop:
            self.book(loop, left, 0)
            return 0.0
        written = request.tokens.output * self.weights.output
        self.book((OUTPUT, "model", request.model), written)
        return max(left - written, 0.0)

    def book_unread(self, request: BilledRequest, *, summarises: bool = False) -> None:
        """A request that no transcript shows."""
        if request.source == PING:
            loop = "subagents" if request.agent else "main"
            self.book((PINGS, "agent", loop), self.cost(request))
        elif request.agent:
            self.book_subagent(request)
        elif summarises:
            self.book(SUMMARISING, self.cost(request))
        elif request.source != "response":
            name = _SIDE_NAMES.get(request.source, request.source)
            self.book((SIDE, "source", name), self.cost(request))
        else:
            self.book((UNKNOWN, "", ""), self.book_main(request, typed=True))

    def _book_rewrite(self, request: BilledRequest, typed: bool) -> float:
        price, hold = self.write_price(request), self.hold
        cost = request.rewritten * price
        self.book((REWRITES, "cause", request.cause), cost)
        if request.cause == IDLE and typed and (request.before or 0) >= hold.min_tokens:
            # A cleared session writes the prefix too, where the cache does not still have it.
            fresh = max(request.opening - request.tokens.cache_read, 0) + HANDOFF_TOKENS
            hold.prompts += 1
            hold.rewritten += cost
            hold.avoidable += max(request.rewritten - fresh, 0) * price
        return cost

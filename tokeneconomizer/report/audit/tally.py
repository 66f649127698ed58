"""The running sums of an audit. Every effective token is booked to one part at most."""

from collections import Counter, defaultdict

from tokeneconomizer.ledger.tokens import effective
from tokeneconomizer.report.audit.requests import IDLE, Request
from tokeneconomizer.settings.sections.cold_cache import ColdCache
from tokeneconomizer.settings.sections.weights import Weights
from tokeneconomizer.transcript.prefix import Piece

PREFIX, REWRITES, TOOL_OUTPUT = "fixed_prefix", "cache_rewrites", "tool_output"
READS, LOOPS, SUBAGENTS, OUTPUT = "repeated_reads", "failure_loops", "subagents", "output"
SIDE, OVERHEAD, UNKNOWN, REMAINDER = "side_requests", "plugin_overhead", "unknown", "remainder"

HANDOFF_TOKENS = 500
_SIDE_NAMES = {"advisor": "advisor", "unlisted": "compaction and the host's own"}

# A part, and the kind and name of a line in it.
Account = tuple[str, str, str]


class Hold:
    """What the cold-cache hold would have stopped, and what /clear would then not have written."""

    def __init__(self, chosen: ColdCache) -> None:
        self.on, self.min_tokens = chosen.hold, chosen.min_tokens
        self.prompts = 0
        self.rewritten = 0.0
        self.avoidable = 0.0


class Tally:
    def __init__(self, weights: Weights, cold_cache: ColdCache) -> None:
        self.weights = weights
        self.tokens: defaultdict[Account, float] = defaultdict(float)
        self.counts: Counter[Account] = Counter()
        self.used: set[Piece] = set()
        self.hold = Hold(cold_cache)

    def book(self, account: Account, tokens: float, count: int = 1) -> None:
        self.tokens[account] += tokens
        self.counts[account] += count

    def write_price(self, request: Request) -> float:
        """Of one token, between the weights of the two lifetimes."""
        used, weights = request.tokens, self.weights
        short, long = used.cache_write_5m, used.cache_write_1h
        return (short * weights.cache_write_5m + long * weights.cache_write_1h) / (
            short + long or 1
        )

    def book_subagent(self, request: Request) -> None:
        self.book((SUBAGENTS, "model", request.model), effective(request.tokens, self.weights))

    def book_main(self, request: Request, *, typed: bool, loop: Account | None = None) -> float:
        """Book what the usage alone tells, and return what is left: the cost of the context.

        A request that only went round a loop is the loop's whole.
        """
        left = effective(request.tokens, self.weights)
        if request.rewritten:
            left -= self._book_rewrite(request, typed)
        if loop:
            self.book(loop, left, 0)
            return 0.0
        written = request.tokens.output * self.weights.output
        self.book((OUTPUT, "model", request.model), written)
        return max(left - written, 0.0)

    def book_unread(self, request: Request) -> None:
        """A request that no transcript shows."""
        if request.agent:
            self.book_subagent(request)
        elif request.source != "response":
            name = _SIDE_NAMES.get(request.source, request.source)
            self.book((SIDE, "source", name), effective(request.tokens, self.weights))
        else:
            self.book((UNKNOWN, "", ""), self.book_main(request, typed=True))

    def _book_rewrite(self, request: Request, typed: bool) -> float:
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

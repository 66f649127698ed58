"""Sums of tokens, and the one formula for effective tokens."""

from types import SimpleNamespace

from tokeneconomizer.settings.sections import Weights

# Tokens of other models, which no request to Claude holds.
SEPARATE_OVERHEAD = ("router_tokens", "spiral_judge_tokens")
# An estimate of injected text. Claude's input already holds it.
INJECTED_OVERHEAD = "optimizer_tokens"
OVERHEAD = (*SEPARATE_OVERHEAD, INJECTED_OVERHEAD)
_MOST_MISSING = 0.01  # the share of requests that may lack a count before a bound matters


class Tokens(SimpleNamespace):
    """Known counts. Where `unknown` requests lack one, the sums are lower bounds.

    So is the output, where `placeholders` responses were never given their final count.
    """

    def __init__(
        self,
        input: int = 0,
        cache_read: int = 0,
        cache_write_5m: int = 0,
        cache_write_1h: int = 0,
        output: int = 0,
        requests: int = 0,
        unknown: int = 0,
        placeholders: int = 0,
    ) -> None:
        self.input = input
        self.cache_read = cache_read
        self.cache_write_5m = cache_write_5m
        self.cache_write_1h = cache_write_1h
        self.output = output
        self.requests = requests
        self.unknown = unknown
        self.placeholders = placeholders

    @property
    def is_lower_bound(self) -> bool:
        return self.unknown > 0 or self.placeholders > 0

    @property
    def cache_write(self) -> int:
        return self.cache_write_5m + self.cache_write_1h

    @property
    def all(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    def falls_short(self, made_up_for: int = 0) -> bool:
        """Whether the bound matters to a reader. The host's totals make up for some counts."""
        return self.unknown + self.placeholders - made_up_for > _MOST_MISSING * self.requests

    def known(self, figure: float) -> float | None:
        """A figure made of these counts, or None where no request told any of it."""
        return None if not figure and self.unknown >= max(self.requests, 1) else figure

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write_5m + other.cache_write_5m,
            self.cache_write_1h + other.cache_write_1h,
            self.output + other.output,
            self.requests + other.requests,
            self.unknown + other.unknown,
            self.placeholders + other.placeholders,
        )


def effective(tokens: Tokens, weights: Weights, overhead: dict[str, int] | None = None) -> float:
    """Tokens weighed by their relative cost, plus the overhead that is not already among them."""
    separate = sum(overhead.get(key, 0) for key in SEPARATE_OVERHEAD) if overhead else 0
    return (
        weights.input * tokens.input
        + weights.cache_read * tokens.cache_read
        + weights.cache_write_5m * tokens.cache_write_5m
        + weights.cache_write_1h * tokens.cache_write_1h
        + weights.output * tokens.output
        + weights.overhead * separate
    )


def formula(weights: Weights, read_weight: str = "") -> str:
    """The weights in words. `read_weight` is a name that stands for the weight of a cache read."""
    terms = (
        (weights.input, "input"),
        (1, f"{read_weight} × cache read") if read_weight else (weights.cache_read, "cache read"),
        (weights.cache_write_5m, "5-minute write"),
        (weights.cache_write_1h, "1-hour write"),
        (weights.output, "output"),
        (weights.overhead, "overhead"),
    )
    return " + ".join(name if weight == 1 else f"{weight:g} × {name}" for weight, name in terms)

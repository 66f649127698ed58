"""The token counts in the API's `usage` object. None is unknown."""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text

NAMES = ("input", "cache_read", "cache_write_5m", "cache_write_1h", "output")
SYNTHETIC_MODEL = "<synthetic>"  # the host's own messages, such as errors: no request
ADVISOR = "advisor_message"
# What an output count is. Until a row gives a stop reason, it is one from the stream's start.
PLACEHOLDER, FINAL = "placeholder", "final"
SHORT_TTL, LONG_TTL = 300, 3600
LARGEST = 10**12  # far beyond any request, and sums of it still fit 64 bits


def count(value: object) -> int | None:
    if type(value) is int:
        return value if 0 <= value <= LARGEST else None
    return count(int(value)) if type(value) is float and value.is_integer() else None


def read(usage: object, ttl_requested: object = None) -> Json:
    """The counts by NAMES. A cache count that is absent, not null, means that there is no cache."""
    if not isinstance(usage, dict) or not usage:
        return dict.fromkeys(NAMES)
    split = table(usage.get("cache_creation"))
    fresh, output = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    cached = count(usage.get("cache_read_input_tokens", 0))
    written = count(usage.get("cache_creation_input_tokens", 0))
    short = count(split.get("ephemeral_5m_input_tokens", 0)) or 0
    long = count(split.get("ephemeral_1h_input_tokens", 0)) or 0
    if not (fresh or cached or written or output or short or long):
        # A gateway reported nothing, or a compaction zeroed a fork's copy.
        return dict.fromkeys(NAMES)
    if short or long:
        written = written or short + long
        long = long if long < written else written
    elif ttl_requested == "1h":
        long = written or 0
    return {
        "input": fresh,
        "cache_read": cached,
        "cache_write_5m": None if written is None else written - long,
        "cache_write_1h": None if written is None else long,
        "output": output,
    }


def premium(usage: object) -> str:
    """What the request paid extra for, as models.surcharge takes it: fast mode, or a region."""
    told = table(usage)
    fast = "fast" if told.get("speed") == "fast" else ""
    return f"{fast} us".lstrip() if told.get("inference_geo") == "us" else fast


def cache_write(counts: Json) -> int:
    return (counts["cache_write_5m"] or 0) + (counts["cache_write_1h"] or 0)


def context(counts: Json) -> int:
    """All the input that was billed."""
    return (counts["input"] or 0) + (counts["cache_read"] or 0) + cache_write(counts)


def context_size(usage: object, counts: Json | None = None) -> int:
    """The one answer to how large the context is, in tokens.

    A request that ran in several iterations is billed their sum, but its context is the last one's.
    `counts` is what `read` gives for the usage, where the caller has it.
    """
    iterations = table(usage).get("iterations")
    if isinstance(iterations, list) and len(iterations) > 1:
        own = [each for each in tables(iterations) if each.get("type") != ADVISOR]
        if own and (last := context(read(own[-1]))):
            return last
    return context(counts or read(usage))


def ttl(counts: Json, requested: object = None) -> int | None:
    """Where a request wrote both kinds, the conversation is in the shorter: that comes last."""
    if counts["cache_write_5m"]:
        return SHORT_TTL
    if counts["cache_write_1h"]:
        return LONG_TTL
    return {"5m": SHORT_TTL, "1h": LONG_TTL}.get(text(requested)) if counts["cache_read"] else None


def keep_largest(kept: Json, other: Json) -> bool:
    """Raise `kept` to the larger of each count, and say whether any rose."""
    before = [kept[name] for name in NAMES]
    # An early row may lack the split by lifetime, so the writes are compared as one sum.
    written = max(cache_write(kept), cache_write(other))
    for name in NAMES:
        if other[name] is not None and (kept[name] is None or other[name] > kept[name]):
            kept[name] = other[name]
    if kept["cache_write_5m"] is not None:
        kept["cache_write_5m"] = written - (kept["cache_write_1h"] or 0)
    return before != [kept[name] for name in NAMES]

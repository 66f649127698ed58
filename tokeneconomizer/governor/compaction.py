"""When to compact, ahead of the host."""

from tokeneconomizer.governor.profiles import Profile, Sizes

PROMPT, COLD_CACHE, CEILING = "prompt", "cold_cache", "ceiling"
_USUAL_READ_WEIGHT = 0.1
_LEAST_SHARE_FREED = 0.3


def thresholds(profile: Profile, base: int, read_weight: float, setbacks: int = 0) -> Sizes | None:
    """The sizes of the whole context at which to compact, or None for never.

    `base` is the prefix, or the context just after the last compaction. `setbacks` counts the
    compactions in a row that failed or freed little.
    """
    if profile.growth is None or read_weight <= 0:
        return None
    # A compaction's price is fixed while carrying costs by the read, as with any batch size.
    scale = max(_USUAL_READ_WEIGHT / read_weight, 1) ** 0.5 * 2**setbacks
    return Sizes(*(max(base + round(n * scale), profile.least_context) for n in profile.growth))


def reason(sizes: Sizes | None, context: float, *, at_prompt: bool, cold: bool) -> str | None:
    """Why to compact before the next request. A prompt typed in mid-turn is not `at_prompt`."""
    if sizes is None:
        return None
    if at_prompt and context >= sizes.at_prompt:
        return PROMPT
    if at_prompt and cold and context >= sizes.when_cold:
        return COLD_CACHE
    return CEILING if context >= sizes.ceiling else None


def is_setback(before: float, after: float) -> bool:
    return before - after < _LEAST_SHARE_FREED * before

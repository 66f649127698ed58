"""When to compact. The hook and the forecast call the same functions."""

from tokeneconomizer.claude.models import Model
from tokeneconomizer.governor.profiles import Profile, Sizes

PROMPT, COLD_CACHE, CEILING = "prompt", "cold_cache", "ceiling"  # why to compact
# How. A digest is at its worst in a long turn, so in mid-turn a model writes a summary.
FOLD, SUMMARY = "fold", "summary"

_USUAL_READ_WEIGHT = 0.1
_LEAST_SHARE_FREED = 0.3


def thresholds(profile: Profile, base: int, model: Model, setbacks: int = 0) -> Sizes | None:
    """The sizes of the whole context at which to compact, or None for never.

    `base` is the prefix, or the context just after the last compaction and what has come back
    since. `setbacks` counts the compactions in a row that failed or freed little.
    """
    if profile.growth is None or model.cache_read <= 0:
        return None
    # A compaction's price is fixed while carrying costs by the read, as with any batch size.
    scale = max(_USUAL_READ_WEIGHT / model.cache_read, 1) ** 0.5 * 2**setbacks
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

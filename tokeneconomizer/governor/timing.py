"""When to compact. The hook and the forecast call the same functions."""

from tokeneconomizer.claude import window
from tokeneconomizer.claude.models import Model
from tokeneconomizer.governor.profiles import Profile, Sizes

PROMPT, COLD_CACHE, CEILING = "prompt", "cold_cache", "ceiling"  # why to compact
# How. A digest is at its worst in a long turn, so in mid-turn a model writes a summary.
FOLD, SUMMARY = "fold", "summary"

_USUAL_READ_WEIGHT = 0.05
_LEAST_SHARE_FREED = 0.3
_LEAST_CONTEXT = window.LEAST - window.MARGIN  # the host cannot be made to compact less
# Below the size from which a model costs more, this much is left for a turn and for a step.
_TURN_ROOM, _STEP_ROOM = 20_000, 10_000
_LEAST_GROWTH = 15_000  # between two compactions that serve to stay below that size


def thresholds(profile: Profile, base: int, model: Model, setbacks: int = 0) -> Sizes | None:
    """The sizes of the whole context at which to compact, or None for never.

    `base` is the prefix, or the context just after the last compaction and what has come back
    since. `setbacks` counts the compactions in a row that failed or freed little.
    """
    if profile.growth is None:
        return None
    # A compaction's price is fixed while carrying costs by the read, as with any batch size.
    scale, patience = (_USUAL_READ_WEIGHT / model.cache_read) ** 0.5, 2**setbacks
    at_prompt, when_cold, ceiling = (int(round(n * scale, -3)) for n in profile.growth)
    if chosen := profile.compact_after:
        ceiling += max(chosen - at_prompt, 0)  # a turn keeps its room
        at_prompt, when_cold = chosen, min(when_cold, chosen)
    growth = at_prompt, when_cold, ceiling
    sizes = Sizes(*(max(base + n * patience, _LEAST_CONTEXT) for n in growth))
    earliest = sizes.at_prompt if chosen else base + _LEAST_GROWTH * patience
    return _below(model.dearer_above, sizes, earliest)


def _below(dearer_above: int, sizes: Sizes, earliest: int) -> Sizes:
    """The sizes that keep a model at its lower price, unless that means folding before `earliest`.

    A context that cannot stay below would otherwise be compacted at every step.
    """
    ceiling = dearer_above - _STEP_ROOM
    if not dearer_above or earliest > ceiling:
        return sizes
    at_prompt = max(dearer_above - _TURN_ROOM, earliest)
    return Sizes(*map(min, sizes, (at_prompt, at_prompt, ceiling)))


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

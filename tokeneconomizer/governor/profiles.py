"""How far each profile goes. docs/dev/rules.md says how the sizes were chosen."""

from typing import NamedTuple

from tokeneconomizer.settings import profile


class Sizes(NamedTuple):
    """Tokens at which to compact: at a typed prompt, at one on a cold cache, and at any step."""

    at_prompt: int
    when_cold: int
    ceiling: int


class Profile(NamedTuple):
    name: str
    gives_up: str
    growth: Sizes | None = None  # above the prefix, where a read weighs 0.1. None: never
    least_context: int = 0  # nothing smaller is compacted
    defers_agent: bool = False


LOSSLESS = Profile("lossless", "nothing. The first use of a deferred tool takes one more request.")
BALANCED = Profile(
    "balanced",
    "detail. Each compaction puts a summary in the conversation's place.",
    Sizes(90_000, 70_000, 140_000),
    least_context=100_000,
)
LEAN = Profile(
    "lean",
    "more detail. Its brief also changes how the model works, to an effect that is unmeasured.",
    Sizes(70_000, 50_000, 110_000),
    least_context=80_000,
    defers_agent=True,
)
PROFILES = {each.name: each for each in (LOSSLESS, BALANCED, LEAN)}


def in_force() -> Profile:
    return PROFILES[profile.in_force()]

"""How far each profile goes. docs/dev/rules.md says how the sizes were chosen."""

from typing import NamedTuple

from tokeneconomizer import settings
from tokeneconomizer.settings import profile
from tokeneconomizer.settings.sections import Context


class Sizes(NamedTuple):
    """Tokens at which to compact: at a typed prompt, at one on a cold cache, and at any step."""

    at_prompt: int
    when_cold: int
    ceiling: int


class Profile(NamedTuple):
    name: str
    gives_up: str
    growth: Sizes | None = None  # above the base, where a read weighs 0.05. None: never
    defers_agent: bool = False
    compact_after: int = 0  # the user's own growth at a prompt; 0 for none


LOSSLESS = Profile(
    "lossless",
    "a ping's price, if you do not come back. A deferred tool's first use takes one more request.",
)
BALANCED = Profile(
    "balanced",
    "old results and thinking, which leave the model's view. Results can be recalled, and your "
    "own words stay. A very long turn is summarised.",
    Sizes(60_000, 40_000, 198_000),
)
LEAN = Profile(
    "lean",
    "the same, sooner. The model also thinks less and works differently, and it may solve less.",
    Sizes(45_000, 30_000, 155_000),
    defers_agent=True,
)
PROFILES = {each.name: each for each in (LOSSLESS, BALANCED, LEAN)}


def configured(name: str) -> Profile:
    """A profile, with the user's own threshold."""
    return PROFILES[name]._replace(compact_after=settings.get(Context).compact_after)


def in_force() -> Profile:
    return configured(profile.in_force())

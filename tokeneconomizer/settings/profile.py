"""The profile in force."""

from tokeneconomizer import settings
from tokeneconomizer.settings.sections import Context

NAMES = ("lossless", "balanced", "lean")


def in_force() -> str:
    return from_environment() or settings.get(Context).profile


def from_environment() -> str:
    return settings.from_environment("TE_PROFILE", NAMES, "profile_invalid")

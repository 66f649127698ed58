"""The profile in force."""

import os

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.settings.sections import Context

NAMES = ("lossless", "balanced", "lean")


def in_force() -> str:
    return from_environment() or settings.get(Context).profile


def from_environment() -> str:
    written = os.environ.get("TE_PROFILE", "").strip().strip("\"'")
    if written and written.lower() not in NAMES:
        raise Fault(
            "profile_invalid",
            f"TE_PROFILE is {written[:20]!r}; set it to lossless, balanced or lean, or unset it",
        )
    return written.lower()

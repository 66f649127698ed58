"""The routing mode in force: `TE_ENFORCE`, else the settings."""

import os

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.settings.sections.routing import Routing

MODES = ("off", "shadow", "soft", "hard")


def current() -> str:
    written = os.environ.get("TE_ENFORCE", "").strip().strip("\"'")
    if not written:
        return settings.get(Routing).mode
    if written.lower() not in MODES:
        raise Fault(
            "mode_invalid",
            f"TE_ENFORCE is {written[:20]!r}, so nothing is routed; "
            "set it to off, shadow, soft or hard, or unset it",
        )
    return written.lower()

"""The routing mode and settings in force, and a prompt's route under them."""

import os

from tokeneconomizer import settings
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.claude.front_end import TERMINAL
from tokeneconomizer.claude.prompts import PASTE_TAG
from tokeneconomizer.local import decision
from tokeneconomizer.settings.sections import Routing

MODES = ("off", "shadow", "soft", "hard")


def current() -> str:
    """`TE_ENFORCE`, else the settings."""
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


def route(
    prompt: str,
    *,
    mode: str | None = None,
    machine_sent: bool = False,
    attachments: bool = False,
    front_end: str = TERMINAL,
) -> decision.Route:
    """`mode` replaces the one in force. Settings, which may be broken, are read only if needed."""
    asked = decision.by_wording(prompt, machine_sent=machine_sent)
    if asked.reason:
        return asked
    mode, chosen = mode or current(), Routing()
    attached = attachments or decision.mentions_attachment(asked.text) or PASTE_TAG in asked.text
    if mode != "off" and (attached or front_end != TERMINAL):
        chosen = settings.get(Routing)
    return decision.by_mode(asked, mode, chosen, attached=attached, front_end=front_end)

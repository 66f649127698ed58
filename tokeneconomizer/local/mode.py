"""The routing mode and settings in force, and a prompt's route under them."""

from tokeneconomizer import settings
from tokeneconomizer.claude.front_end import TERMINAL
from tokeneconomizer.claude.prompts import PASTE_TAG
from tokeneconomizer.local import decision
from tokeneconomizer.settings.sections import Routing

MODES = ("off", "shadow", "soft", "hard")


def current() -> str:
    """`TE_ENFORCE`, else the settings."""
    mode = settings.from_environment("TE_ENFORCE", MODES, "mode_invalid", ", so nothing is routed")
    return mode or settings.get(Routing).mode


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

"""What to do with one prompt, decided with no model, no socket and no change of state."""

from __future__ import annotations

import os

from tokeneconomizer import settings
from tokeneconomizer.host.front_end import HEADLESS, TERMINAL
from tokeneconomizer.host.prompts import PASTE_TAG
from tokeneconomizer.route import mode as modes
from tokeneconomizer.route import unroutable
from tokeneconomizer.settings.sections.routing import Routing

_ATTACHMENT_MARKS = ("[Image #", "[Pasted text #", "<ide_", '@"')


class Decision:
    """`reason` is why the prompt goes to Claude, or None if a local model is to be asked."""

    def __init__(self, reason: str | None, text: str = "") -> None:
        self.reason = reason
        self.text = text  # without its prefix
        self.mode: str | None = None  # None where the mode had no say
        self.requested = False  # by `local:`
        self.eligible: bool | None = None  # would `hard` try a local model? None if not judged
        self.refusal: str | None = None  # why it would not
        self.evidence = ""  # why it would


def decide(
    prompt: str,
    *,
    mode: str | None = None,
    machine_sent: bool = False,
    attachments: bool = False,
    front_end: str = TERMINAL,
) -> Decision:
    """`mode` replaces the one in force."""
    # All this comes before the settings, so that it works when they are broken.
    reason = unroutable.reason(prompt)
    if machine_sent and reason != "slash_command":
        reason = "injected"
    if reason:
        return Decision(reason)
    if (for_claude := _after_prefix(prompt, "claude:")) is not None:
        return Decision("claude_prefix", for_claude)

    for_local = _after_prefix(prompt, "local:")
    decision = Decision(None, for_local or prompt.strip())
    decision.mode, decision.requested = mode or modes.current(), bool(for_local)
    if decision.mode != "off":
        attached = attachments or mentions_attachment(decision.text) or PASTE_TAG in decision.text
        decision.refusal = _unfit_setting(attached, front_end)
        if decision.requested:
            decision.evidence = "marked with local:"
        elif not decision.refusal:
            from tokeneconomizer.route import gate

            decision.refusal, decision.evidence = gate.judge(decision.text)
        decision.eligible = decision.refusal is None
    acts = decision.mode == "hard" or (decision.mode == "soft" and decision.requested)
    decision.reason = decision.refusal if acts else f"mode_{decision.mode}"
    return decision


def _after_prefix(prompt: str, prefix: str) -> str | None:
    text = prompt.lstrip()
    if text[: len(prefix)].lower().replace("：", ":") != prefix:
        return None
    rest = text[len(prefix) :]
    is_address = rest[:1] in ("/", ":") or rest.partition(" ")[0].isdigit()  # local:8080
    return None if is_address and prefix == "local:" else rest.strip()


def mentions_attachment(text: str) -> bool:
    """Whether the host adds something to this prompt. It does not always tell the hook."""
    if any(mark in text for mark in _ATTACHMENT_MARKS):
        return True
    if "@" not in text:
        return False
    # The host attaches the file behind @src/app.py or @Makefile.
    mentions = (word[1:].rstrip(".,?!") for word in text.split() if word[0] == "@")
    return any("/" in name or "." in name or os.path.exists(name) for name in mentions)


def _unfit_setting(attached: bool, front_end: str) -> str | None:
    """What rules out a local answer whatever the prompt says."""
    if front_end == TERMINAL and not attached:
        return None
    chosen = settings.get(Routing)
    if front_end == HEADLESS and not chosen.allow_headless:
        return "headless"
    if front_end not in (TERMINAL, HEADLESS) and not chosen.allow_other_front_ends:
        return "hidden_answer"
    return "attachments" if attached and not chosen.allow_attachments else None

"""What to do with one prompt, decided with no model, no socket and no change of state."""

import os

from tokeneconomizer.base.values import Frozen
from tokeneconomizer.claude.front_end import HEADLESS, TERMINAL
from tokeneconomizer.claude.prompts import from_first_word, is_injected
from tokeneconomizer.local.acknowledgement import is_acknowledgement
from tokeneconomizer.settings.sections import Routing

_ATTACHMENT_MARKS = ("[Image #", "[Pasted text #", "<ide_", '@"')


class Route(Frozen):
    """`reason` is why the prompt goes to Claude, or None if a local model is to be asked."""

    reason: str | None = None
    text = ""  # without its prefix
    mode: str | None = None  # None where the prompt's wording alone decided
    requested = False  # by `local:`
    eligible: bool | None = None  # would `hard` try a local model? None if not judged
    refusal: str | None = None  # why it would not
    evidence = ""  # why it would


def by_wording(prompt: str, *, machine_sent: bool) -> Route:
    """What holds whatever the settings say. A route with no reason goes on to `by_mode`."""
    reason = why_not_routable(prompt)
    if machine_sent and reason != "slash_command":
        reason = "injected"
    if reason:
        return Route(reason=reason)
    if (for_claude := _after_prefix(prompt, "claude:")) is not None:
        return Route(reason="claude_prefix", text=for_claude)
    for_local = _after_prefix(prompt, "local:")
    return Route(text=for_local or prompt.strip(), requested=bool(for_local))


def by_mode(asked: Route, mode: str, chosen: Routing, *, attached: bool, front_end: str) -> Route:
    if mode == "off":
        return asked.but(mode=mode, reason="mode_off")
    refusal, evidence = _unfit_setting(chosen, attached, front_end), ""
    if asked.requested:
        evidence = "marked with local:"
    elif not refusal:
        from tokeneconomizer.local import gate

        refusal, evidence = gate.judge(asked.text)
    acts = mode == "hard" or (mode == "soft" and asked.requested)
    reason = refusal if acts else f"mode_{mode}"
    return asked.but(
        mode=mode, reason=reason, eligible=refusal is None, refusal=refusal, evidence=evidence
    )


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


def _unfit_setting(chosen: Routing, attached: bool, front_end: str) -> str | None:
    """What rules out a local answer whatever the prompt says."""
    if front_end == HEADLESS and not chosen.allow_headless:
        return "headless"
    if front_end not in (TERMINAL, HEADLESS) and not chosen.allow_other_front_ends:
        return "hidden_answer"
    return "attachments" if attached and not chosen.allow_attachments else None


def why_not_routable(prompt: str) -> str | None:
    """Slash commands, injected text and acknowledgements are no requests to route."""
    text = from_first_word(prompt)
    if _is_slash_command(text):
        return "slash_command"
    if is_injected(text):
        return "injected"
    return "acknowledgement" if is_acknowledgement(text) else None


def _is_slash_command(text: str) -> bool:
    if not text.startswith("/"):
        return False
    first, *rest = text[:300].split(None, 1)
    name = first[1:]
    if not name[:1].isalnum() or not all(c.isalnum() or c in "-_:" for c in name):
        return False
    return not (rest and os.path.isdir(first))  # "/tmp is full"

"""Prompts that are no request to route: slash commands, injected text and acknowledgements."""

import os

from tokeneconomizer.route.acknowledgement import is_acknowledgement

_INJECTED_OPENINGS = (
    "[request interrupted",
    "[system",
    "[scheduled",
    "[automated",
    "[tool ",
    "[your previous response",
    "this session is being continued",
    "this session continues",
    "this conversation is being continued",
    "caveat: the messages below",
    "base directory for this skill",
    "continue from where you left off.",
    "please continue the conversation from where we left",
    "your task is to create a detailed summary of the conversation",
    "stop hook feedback",
    "operation stopped by hook",
    "the user doesn't want to proceed with this tool use",
    "another claude session sent a message",
    "api error:",
)
PASTE_TAG = "<pasted_content"  # the host wraps a long paste in it
_PLAIN_TAGS = ("tick", "system", "channel", "event", "notification", "reminder")


def reason(prompt: str) -> str | None:
    """Why the prompt is not routable, or None if it is."""
    text = prompt.lstrip().lstrip("\ufeff")
    if _is_slash_command(text):
        return "slash_command"
    if _is_injected(text):
        return "injected"
    return "acknowledgement" if is_acknowledgement(text) else None


def as_typed(prompt: str) -> str:
    """Without the lines that the host puts around pasted text."""
    tags = (PASTE_TAG, "</" + PASTE_TAG[1:])
    return "\n".join(line for line in prompt.split("\n") if not line.startswith(tags)).strip("\n")


def _is_slash_command(text: str) -> bool:
    if not text.startswith("/"):
        return False
    first, *rest = text[:300].split(None, 1)
    name = first[1:]
    if not name[:1].isalnum() or not all(c.isalnum() or c in "-_:" for c in name):
        return False
    return not (rest and os.path.isdir(first))  # "/tmp is full"


def _is_injected(text: str) -> bool:
    if not text.startswith("<"):
        opening = text[:80].lower()
        return opening.startswith(_INJECTED_OPENINGS) or " hook feedback:" in opening[:40]
    if text.startswith(PASTE_TAG):
        return False
    name = (text[1:80].replace(">", " ").split() or [""])[0]
    # The host's tags are compound names, which no HTML element has, and it closes them.
    compound = ("-" in name or "_" in name) and name.replace("-", "").replace("_", "").isalpha()
    if not (compound or name in _PLAIN_TAGS):
        return False
    _, closed, after = text.rpartition(f"</{name}>")
    if name.startswith("ide_") and closed:
        # An editor puts the open file or the selection before what the user typed.
        return not after.strip() or after.rstrip().endswith(">")
    return bool(closed) or name.startswith(("system", "task-", "command-", "local-", "bash-"))

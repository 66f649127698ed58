"""Prompts that are no request to route: slash commands, injected text and acknowledgements."""

import os

from tokeneconomizer.claude.prompts import is_injected
from tokeneconomizer.local.acknowledgement import is_acknowledgement


def reason(prompt: str) -> str | None:
    """Why the prompt is not routable, or None if it is."""
    text = prompt.lstrip().lstrip("\ufeff")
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

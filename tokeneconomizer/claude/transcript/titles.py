"""What a person would know a session by. It is read when it is shown, and never stored."""

import os
from contextlib import suppress

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.values import text
from tokeneconomizer.claude.transcript import reader, steps

# The host names a session early, and writes its titles again as the transcript grows.
_END_BYTES = 128_000
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}  # the user's own name wins
_LONGEST = 120
_AFTER_A_PLAN = "Implement the following plan:"  # the host's words, before the plan's heading


def of_session(transcript: str) -> str:
    """Its title, or else the first words of its first prompt. Empty if it cannot be read."""
    with suppress(OSError):
        return first_words(_title(transcript) or _first_prompt(transcript))
    return ""


def first_words(said: str) -> str:
    """On one line."""
    if said.startswith(_AFTER_A_PLAN):
        said = said.removeprefix(_AFTER_A_PLAN).lstrip("# \n")
    words = " ".join(said[: 10 * _LONGEST].split())
    return words if len(words) <= _LONGEST else f"{words[: _LONGEST - 1]}…"


def _title(transcript: str) -> str:
    with open(transcript, "rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(os.fstat(file.fileno()).st_size - _END_BYTES, len(head)))
        lines = (head + file.read(_END_BYTES)).split(b"\n")
    found = [row for line in reversed(lines) if b'-title"' in line and (row := jsonl.parse(line))]
    named = (r.get(key) for kind, key in _TITLES.items() for r in found if r.get("type") == kind)
    return next(filter(str.strip, map(text, named)), "")


def _first_prompt(transcript: str) -> str:
    """The one that Claude first answered, and not a command such as /clear before it."""
    said = ""
    for step in reader.forwards(transcript):
        if isinstance(step, steps.Prompt):
            said = step.text
        elif said and isinstance(step, steps.Request):
            break
    return said

"""What a hook can say back to Claude Code. No reply approves or rewrites a command."""

from __future__ import annotations

from tokeneconomizer.base.jsonlite import Json

_SPECIFIC = "hookSpecificOutput"
PLAIN = "plain"


def block(text: str) -> Json:
    """Show the text instead of running the prompt. Later turns see neither."""
    return {"decision": "block", "reason": text, _SPECIFIC: {"suppressOriginalPrompt": True}}


def stop(text: str) -> Json:
    """End the turn and show the text. Later turns see the prompt and the text."""
    return {"continue": False, "stopReason": text}


def notice(text: str) -> Json:
    """Tell the user. The model is sent nothing."""
    return {"systemMessage": text}


def context(text: str) -> Json:
    """Tell the model."""
    return {_SPECIFIC: {"additionalContext": text}}


def plain(text: str) -> Json:
    """Print the text, and no JSON. PreCompact adds it to the summary's instructions."""
    return {PLAIN: text}


def as_injected(event_name: str, text: str) -> str:
    """What the model reads for `context(text)`. For some models the host adds a pair of tags."""
    return f"{event_name} hook additional context: {text}"


def tool_output(result: object) -> Json:
    """Replace a tool's result. It must have the tool's own shape, or the host ignores it."""
    return {_SPECIFIC: {"updatedToolOutput": result}}


def combine(event_name: str, replies: list[Json]) -> Json:
    """One reply that says all that these say."""
    combined: Json = {}
    specific: Json = {}
    for reply in replies:
        for target, source in ((combined, reply), (specific, reply.get(_SPECIFIC, {}))):
            for key, value in source.items():
                joins = key in target and key in ("systemMessage", "additionalContext")
                target[key] = f"{target[key]}\n{value}" if joins else value
    if specific:
        combined[_SPECIFIC] = {"hookEventName": event_name, **specific}
    return combined

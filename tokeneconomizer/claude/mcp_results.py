"""An MCP tool's result in PostToolUse, and what the host would send of it.

An end-to-end test pins each of the three sizes: sent whole, previewed, and saved before any hook.
"""

import os

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.text import size
from tokeneconomizer.claude import folders, limits
from tokeneconomizer.claude.events import Event
from tokeneconomizer.claude.tool_result import ToolResult, content_text
from tokeneconomizer.claude.tool_results import MAX_OUTPUT_BYTES

WHOLE_CHARS = 50_000  # past this, the model gets a path and a preview

_SAVED = " exceeds maximum allowed tokens. Output has been saved to "


def of(event: Event, most_bytes: int = MAX_OUTPUT_BYTES) -> ToolResult:
    """A part for each block, read back from the host's file if they were too large to pass."""
    response, folder = event.fields.get("tool_response"), folders.tool_results_dir(event.transcript)
    sent, path = content_text(response), ""
    if isinstance(response, str) and (path := saved_file(response, event.transcript)):
        response = _read(path, response, most_bytes)
    if isinstance(response, str):
        response = [{"type": "text", "text": _unwrapped(response)}]
    listed = response if isinstance(response, list) else []
    blocks = listed if all(isinstance(block, dict) for block in listed) else []
    if limits.length(sent) > WHOLE_CHARS:
        path = os.path.join(folder, event.tool_use_id + (".json" if len(blocks) > 1 else ".txt"))
        if len(blocks) > 1:
            import json

            sent = json.dumps(blocks, indent=2, ensure_ascii=False)
        sent = limits.preview(sent, len(sent), path)
    parts = tuple(content_text([block]) for block in blocks)
    return ToolResult(event.tool, event.tool_input, sent, False, event.tool_use_id).but(
        parts=parts, raw_bytes=sum(map(size, parts)), saved_path=path, response=blocks
    )


def saved_file(response: object, transcript: str) -> str:
    """A server could write such a message too, so only the host's own folder is believed."""
    first_line = content_text(response).partition("\n")[0]
    path = first_line.partition(_SAVED)[2].removesuffix(".")
    is_hosts = os.path.dirname(path) == folders.tool_results_dir(transcript)
    return path if first_line.startswith("Error: result (") and is_hosts else ""


def _read(path: str, message: str, most_bytes: int) -> object:
    if not os.path.isfile(path) or os.path.getsize(path) > most_bytes:
        return None
    with open(path, "rb") as file:
        saved = file.read().decode(errors="replace")
    return jsonlite.parsed(saved) if "\nFormat: JSON array" in message else saved


def _unwrapped(result: str) -> str:
    """Python servers wrap a plain string as `{"result": TEXT}`, and the host sends that JSON."""
    value = jsonlite.parsed(result) if result.startswith("{") else None
    values = list(value.values()) if isinstance(value, dict) else []
    return values[0] if len(values) == 1 and isinstance(values[0], str) else result

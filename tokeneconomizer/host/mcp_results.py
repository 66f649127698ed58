"""An MCP tool's result in PostToolUse, and what the host would send of it.

An end-to-end test pins each of the three sizes: sent whole, previewed, and saved before any hook.
"""

from __future__ import annotations

import os

from tokeneconomizer.base import jsonlite, text
from tokeneconomizer.host import folders, limits, tool_results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.host.events import Event

PREFIX = "mcp__"
WHOLE_CHARS = 50_000  # past this, the model gets a path and a preview

_SAVED = " exceeds maximum allowed tokens. Output has been saved to "


class McpResult:
    """`blocks` is the whole result, read back from the host's file if it was too large to pass."""

    def __init__(self, event: Event, most_bytes: int) -> None:
        self._event = event
        self._response = response = event.fields.get("tool_response")
        self.is_cut = False
        if isinstance(response, str) and (path := self._saved_path(response)):
            self.is_cut, response = True, _read(path, response, most_bytes)
        if isinstance(response, str):
            response = [{"type": "text", "text": _unwrapped(response)}]
        listed = response if isinstance(response, list) else []
        self.blocks: list[Json] = listed if all(isinstance(b, dict) for b in listed) else []
        sent = tool_results.content_text(self._response)
        self.is_cut = self.is_cut or len(sent.encode("utf-16-le", "replace")) > 2 * WHOLE_CHARS

    def host_bytes(self) -> int:
        sent = tool_results.content_text(self._response)
        if len(sent.encode("utf-16-le", "replace")) <= 2 * WHOLE_CHARS:
            return text.size(sent)
        suffix = ".txt"
        if len(self.blocks) > 1:
            import json

            sent, suffix = json.dumps(self.blocks, indent=2, ensure_ascii=False), ".json"
        folder = folders.tool_results_dir(self._event.transcript)
        path = os.path.join(folder, self._event.tool_use_id + suffix)
        return text.size(limits.preview(sent, len(sent), path))

    def _saved_path(self, response: str) -> str:
        """A server could write such a message too, so only the host's own folder is believed."""
        first_line = response.partition("\n")[0]
        path = first_line.partition(_SAVED)[2].removesuffix(".")
        is_hosts = os.path.dirname(path) == folders.tool_results_dir(self._event.transcript)
        return path if first_line.startswith("Error: result (") and is_hosts else ""


def _read(path: str, message: str, most_bytes: int) -> object:
    if not os.path.isfile(path) or os.path.getsize(path) > most_bytes:
        return None
    with open(path, "rb") as file:
        saved = file.read().decode(errors="replace")
    return _parsed(saved) if "\nFormat: JSON array" in message else saved


def _unwrapped(result: str) -> str:
    """Python servers wrap a plain string as `{"result": TEXT}`, and the host sends that JSON."""
    value = _parsed(result) if result.startswith("{") else None
    values = list(value.values()) if isinstance(value, dict) else []
    return values[0] if len(values) == 1 and isinstance(values[0], str) else result


def _parsed(result: str) -> object:
    try:
        return jsonlite.loads(result)
    except ValueError:
        return None

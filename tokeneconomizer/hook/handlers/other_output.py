"""Counts the output of every other tool, so that bytes avoided have a true denominator."""

from __future__ import annotations

from tokeneconomizer.base import state, text
from tokeneconomizer.hook import interception
from tokeneconomizer.host import mcp_results, tool_results
from tokeneconomizer.host.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    for fields in tool_results.batch(call.event):
        use = Event(call.event.name, fields)
        if use.tool != "Bash" and not _is_recorded(use):
            size = text.size(tool_results.content_text(fields.get("tool_response")))
            counts = interception.unchanged(size, size, "other_tool", use.tool_input)
            call.record("tool_output", tool=use.tool, tool_use_id=use.tool_use_id, **counts)


def _is_recorded(use: Event) -> bool:
    """A page from an MCP tool got its record when it came, with the counts known only then."""
    note = interception.recorded_note(use.tool_use_id)
    if not use.tool.startswith(mcp_results.PREFIX) or state.age(note) == float("inf"):
        return False
    state.forget(note)
    return True

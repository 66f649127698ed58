"""Counts the output of every other tool, so that bytes avoided have a true denominator."""

from __future__ import annotations

from tokeneconomizer.base import text
from tokeneconomizer.hook import interception
from tokeneconomizer.host import tool_results
from tokeneconomizer.host.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    for fields in tool_results.batch(call.event):
        use = Event(call.event.name, fields)
        if use.tool != "Bash":
            size = text.size(tool_results.content_text(fields.get("tool_response")))
            counts = interception.unchanged(size, size, "other_tool", use.tool_input)
            call.record("tool_output", tool=use.tool, tool_use_id=use.tool_use_id, **counts)

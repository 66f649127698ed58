"""The calls of one batch, and what kind of thing each tool does."""

from __future__ import annotations

from tokeneconomizer.host import tool_results
from tokeneconomizer.host.tool_result import ToolResult

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tokeneconomizer.host.events import Event

WAITING_TOOLS = ("BashOutput", "Monitor", "ScheduleWakeup", "Sleep", "TaskOutput")
READING_TOOLS = (
    *("Glob", "Grep", "LS", "LSP", "Read", "ToolSearch", "WebFetch", "WebSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"),
)


def in_batch(event: Event) -> Iterator[ToolResult]:
    for call in tool_results.batch(event):
        result = call.get("tool_response")
        is_error = tool_results.content_text(result).startswith("<tool_use_error>")
        yield ToolResult(call.get("tool_name"), call.get("tool_input"), result, is_error)

"""Counts the output of every other tool, so that bytes avoided have a true denominator."""

from tokeneconomizer.base import state
from tokeneconomizer.hook import passing
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import tool_results
from tokeneconomizer.host.tool_result import MCP_PREFIX, ToolResult


def handle(call: Call) -> None:
    for result in tool_results.in_batch(call.event):
        if result.tool != "Bash" and not _is_recorded(result):
            passing.record(call, result, "other_tool")


def _is_recorded(result: ToolResult) -> bool:
    """A page from an MCP tool got its record when it came, with the counts known only then."""
    note = passing.recorded_note(result.id)
    if not result.tool.startswith(MCP_PREFIX) or state.age(note) == float("inf"):
        return False
    state.forget(note)
    return True

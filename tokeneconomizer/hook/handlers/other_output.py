"""Counts each result that has no record yet, so that bytes avoided have a true denominator."""

from tokeneconomizer.base import state
from tokeneconomizer.base.text import size
from tokeneconomizer.hook import passing
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import mod, tool_results
from tokeneconomizer.host.tool_result import MCP_PREFIX, ToolResult


def handle(call: Call) -> None:
    has_mod = mod.is_present(call.event.session)
    for result in tool_results.in_batch(call.event):
        if _is_recorded(result):
            continue
        if result.tool != "Bash":
            passing.record(call, result, "other_tool")
        elif has_mod:  # without it, PostToolUse records every command
            _record_command(call, result)


def _record_command(call: Call, result: ToolResult) -> None:
    from tokeneconomizer.compress import gate
    from tokeneconomizer.shell.command import family

    record = passing.record(call, result, gate.screen(result) or "out_of_reach")
    record.update(family=family(result.command), raw_bytes=size(result.output))


def _is_recorded(result: ToolResult) -> bool:
    """One that went through the interception got its record there, with the counts known then."""
    note = passing.recorded_note(result.id)
    may_be = result.tool in ("Bash", "PowerShell") or result.tool.startswith(MCP_PREFIX)
    if not may_be or state.age(note) == float("inf"):
        return False
    state.forget(note)
    return True

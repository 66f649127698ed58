"""Counts each result that has no record yet, so that bytes avoided have a true denominator."""

from tokeneconomizer.base import state
from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import mod, tool_results
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult
from tokeneconomizer.output.results import passing


def handle(call: HookCall) -> None:
    has_mod = mod.is_present(call.event.session)
    for result in tool_results.in_batch(call.event):
        if _is_recorded(result):
            continue
        if result.tool != "Bash":
            passing.record(call, result, "other_tool")
        elif has_mod:  # without it, PostToolUse records every command
            _record_command(call, result)


def _record_command(call: HookCall, result: ToolResult) -> None:
    from tokeneconomizer.output import gate
    from tokeneconomizer.output.shell.command import family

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

"""The record that every tool result starts with, so that bytes avoided have a true denominator."""

from tokeneconomizer.base import state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import mod, originals, tool_results
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult
from tokeneconomizer.output.results import exit_trap


def handle(call: HookCall) -> None:
    """Count each result of a batch that has no record yet."""
    has_mod = mod.is_present()
    for answered in tool_results.answered_in_batch(call.event):
        if task := tool_results.task_in(answered.response):
            exit_trap.mark_background(task)
    for result in tool_results.in_batch(call.event):
        if _is_recorded(result):
            continue
        if result.tool != "Bash":
            record(call, result, "other_tool")
        elif has_mod:  # without it, PostToolUse records every command
            _record_command(call, result)


def _record_command(call: HookCall, result: ToolResult) -> None:
    from tokeneconomizer.output import gate
    from tokeneconomizer.output.shell.command import family

    made = record(call, result, gate.screen(result) or "out_of_reach")
    made.update(family=family(result.command), raw_bytes=size(result.output))


def _is_recorded(result: ToolResult) -> bool:
    """One that went through the interception got its record there, with the counts known then."""
    note = recorded_note(result.id)
    may_be = result.tool in ("Bash", "PowerShell") or result.tool.startswith(MCP_PREFIX)
    if not may_be or state.age(note) == float("inf"):
        return False
    state.forget(note)
    return True


def counts(result: ToolResult, reason: str) -> Json:
    readback, host_bytes = originals.is_read_by(result.arguments), result.host_bytes
    return {
        "raw_bytes": result.raw_bytes,
        "host_bytes": host_bytes,
        "sent_bytes": host_bytes,
        "filter": None,
        "reason": result.obstacle or ("readback" if readback else reason),
        "eligible": False,
        "intercepted": False,
        "readback": readback,
    }


def record(call: HookCall, result: ToolResult, reason: str) -> Json:
    fields = counts(result, reason)
    return call.record("tool_output", tool=result.tool, tool_use_id=result.id, **fields)


def recorded_note(tool_use_id: str) -> str:
    """The note that tells PostToolBatch that a result has its record already."""
    return f"recorded.{tool_use_id}"

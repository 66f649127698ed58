"""The record of a tool result that passes as it is. Every result starts with one."""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import originals
from tokeneconomizer.claude.tool_result import ToolResult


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

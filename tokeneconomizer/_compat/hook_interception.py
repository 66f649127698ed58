from tokeneconomizer import settings
from tokeneconomizer._compat.compress_decision import Decision
from tokeneconomizer._compat.compress_gate import decide
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.hook import interception, passing
from tokeneconomizer.hook.call import Call
from tokeneconomizer.hook.passing import recorded_note
from tokeneconomizer.host.tool_result import ToolResult
from tokeneconomizer.host.tool_results import MAX_OUTPUT_BYTES
from tokeneconomizer.settings.sections.compression import Compression

__all__ = ["MAX_OUTPUT_BYTES", "attempt", "recorded_note", "unchanged"]


def unchanged(raw_bytes: int | None, host_bytes: int, reason: str, tool_input: Json) -> Json:
    counts = passing.counts(ToolResult("", tool_input, "", False), reason)
    return {**counts, "raw_bytes": raw_bytes, "host_bytes": host_bytes, "sent_bytes": host_bytes}


def attempt(
    call: Call,
    counts: Json,
    command: str,
    output: str,
    exit_code: int,
    original_path: str,
    raw: bytes | None = None,
) -> Decision | None:
    if counts["readback"]:
        return None
    if not settings.get(Compression).enabled:
        counts["reason"] = "switched_off"
        return None
    decision = decide(
        command, output, exit_code, original_path=original_path, project=call.event.project, raw=raw
    )
    return decision if interception.may_send(call, counts, decision, "Bash") else None

"""Records each Bash result, and replaces a successful command's output with a shorter one."""

from __future__ import annotations

from tokeneconomizer.base import text
from tokeneconomizer.hook import interception, originals
from tokeneconomizer.host import replies, tool_results
from tokeneconomizer.shell.command import family

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    if call.event.tool != "Bash":
        return
    record = _failure(call) if call.event.name == "PostToolUseFailure" else _success(call)
    if record["reason"] == "other_hook":
        interception.explain_standing_down(call, "Bash")


def _record(call: Call, raw_bytes: int | None, host_bytes: int) -> Json:
    """The record of an output that passes. It stands as it is if a fault follows."""
    event = call.event
    counts = interception.unchanged(raw_bytes, host_bytes, "fault", event.tool_input)
    record = call.record("tool_output", tool="Bash", tool_use_id=event.tool_use_id, **counts)
    record["family"] = family(event.command)
    return record


def _success(call: Call) -> Json:
    result = tool_results.BashSuccess(call.event.fields.get("tool_response"))
    record = _record(call, result.raw_bytes, result.host_bytes())
    if result.unfinished:
        record["reason"] = "unfinished"
        if result.background_task:
            from tokeneconomizer.hook import exit_trap

            exit_trap.mark_background(result.background_task)
    elif not (result.understood and result.is_text):
        record["reason"] = "not_text"
    elif result.raw_bytes > interception.MAX_OUTPUT_BYTES:
        record["reason"] = "over_limit"
    elif result.excused and (counts := _trap_counts(call, result.output)).get("intercepted"):
        # The trap took this for a failure, but the host would have sent it as a success.
        record.update(counts, sent_bytes=record["sent_bytes"], host_bytes=counts["success_bytes"])
        del record["success_bytes"]
    else:
        _compress(call, record, result)
    return record


def _compress(call: Call, record: Json, result: tool_results.BashSuccess) -> None:
    event = call.event
    raw = result.output.encode(errors="replace")
    if result.saved_path:
        with open(result.saved_path, "rb") as file:
            raw = file.read(interception.MAX_OUTPUT_BYTES)
    path = originals.new_path(event.transcript)
    output = raw.decode(errors="replace")
    undecoded = raw if result.saved_path else None
    decision = interception.attempt(call, record, event.command, output, 0, path, undecoded)
    if decision is None or decision.text is None:
        return
    replacement = decision.text.rstrip()
    sent_bytes = text.size(replacement) + result.remark_bytes()
    if sent_bytes >= record["host_bytes"]:  # the user has set the host a lower limit
        record["reason"] = "no_gain"
        return
    interception.save_files(decision, path, raw)
    call.send(replies.tool_output(result.replaced_by(replacement)))
    record.update(sent_bytes=sent_bytes, intercepted=True, reason=decision.reason)


def _failure(call: Call) -> Json:
    event = call.event
    exit_code, output = tool_results.split_exit_code(event.text("error"))
    sent_bytes = text.size(event.text("error"))
    record = _record(call, None if tool_results.was_cut(output) else text.size(output), sent_bytes)
    if counts := _trap_counts(call, output):
        counts.pop("success_bytes", None)
        host_bytes = counts["host_bytes"] if counts["intercepted"] else sent_bytes
        record.update(counts, sent_bytes=sent_bytes, host_bytes=host_bytes)
    elif exit_code is None:
        record["reason"] = "unfinished"
    else:  # nothing can be replaced any more, but the record says whether it could have been
        path = originals.new_path(event.transcript)
        if interception.attempt(call, record, event.command, output, exit_code, path):
            record["reason"] = "out_of_reach"
    return record


def _trap_counts(call: Call, output: str) -> Json:
    from tokeneconomizer.hook import exit_trap

    return exit_trap.take_counts(call.event.session, output)

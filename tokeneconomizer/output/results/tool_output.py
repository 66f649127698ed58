"""Takes each Bash result, and each page from an MCP tool, through the interception.

That is the way on a host with no mod. Where the mod runs, mod_result.py has them instead.
"""

from tokeneconomizer import mechanisms
from tokeneconomizer.base import state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import mod, replies, tool_results, versions
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult
from tokeneconomizer.output import gate
from tokeneconomizer.output.results import counting, exit_trap, interception
from tokeneconomizer.output.shell.command import family
from tokeneconomizer.output.web import source


def handle(call: HookCall) -> None:
    if task := tool_results.task_in(call.event.fields.get("tool_response")):
        exit_trap.mark_background(task)
    if mod.is_present():
        return
    result = tool_results.of_bash(call.event) if call.event.tool == "Bash" else _page(call)
    if result is None:
        return

    def send(part: int, text: str) -> None:
        call.send(replies.tool_output(tool_results.replaced(result, part, text)))

    record = counting.record(call, result, "fault")
    if result.tool == "Bash":
        record["family"] = family(result.command)
    if counts := _from_trap(call, result):
        record.update(counts)
    else:
        interception.intercept(
            call,
            result,
            record,
            None if result.failed else send,  # no hook can replace a failure
            lambda: not versions.is_running_before(versions.BASH_REWRITES, call.event.transcript),
        )
    if record["reason"] in (interception.OTHER_HOOK, interception.UNREAD):
        interception.explain_standing_down(call, result.tool)


def _page(call: HookCall) -> ToolResult | None:
    """Any other result of an MCP tool is left for PostToolBatch to count."""
    event = call.event
    is_mcp = event.name == "PostToolUse" and event.tool.startswith(MCP_PREFIX) and event.tool_use_id
    if not (
        is_mcp and source.of_arguments(event.tool_input) and mechanisms.in_force("compression")
    ):
        return None
    from tokeneconomizer.claude import mcp_results

    if gate.screen(result := mcp_results.of(event)):
        return None
    state.first_time(counting.recorded_note(result.id))
    return result


def _from_trap(call: HookCall, result: ToolResult) -> Json:
    """The counts of an output that the trap has had already, or nothing."""
    if not (result.failed or (tool_results.is_excused(result) and not result.obstacle)):
        return {}
    counts = exit_trap.take_counts(call.event.session, result.output)
    as_success, sent_bytes = counts.pop("success_bytes", None), result.host_bytes
    if counts.get("intercepted"):
        # An excused command was a failure to the trap, but the host would have sent a success.
        host_bytes = counts["host_bytes"] if result.failed else as_success
        return {**counts, "host_bytes": host_bytes, "sent_bytes": sent_bytes}
    unchanged = {"host_bytes": sent_bytes, "sent_bytes": sent_bytes}
    return {**counts, **unchanged} if counts and result.failed else {}

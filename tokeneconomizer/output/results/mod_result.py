"""Takes a result that the mod has sent through the interception.

What arrived has been past every other hook, so shortening it undoes nothing. The text behind the
host's cut is another matter. It is used only with proof that no hook changed the result, and, where
no hook was even given it, only if the scan finds none that might have wanted to.
"""

import re

from tokeneconomizer import settings
from tokeneconomizer.base import state
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import texts
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import (
    appended,
    configured,
    limits,
    originals,
    other_hooks,
    tool_results,
)
from tokeneconomizer.claude.tool_result import MCP_PREFIX, ToolResult, content_text
from tokeneconomizer.output import gate
from tokeneconomizer.output.results import counting, exit_trap, interception
from tokeneconomizer.output.shell import programs
from tokeneconomizer.output.shell.command import family, parse
from tokeneconomizer.output.web import source
from tokeneconomizer.settings.sections import Compression

_POWERSHELL_SYNTAX = "$`{(@"
# A download is left at the usual limit, past which the host saves its very bytes.
_DOWNLOAD = r"\b(curl|wget)\b"
_HOOK_POLICY = re.compile("hooks|plugins", re.IGNORECASE)


def tell_least_size(call: HookCall) -> None:
    call.send({"leastChars": gate.MIN_CHARS})


def raise_read_limit(call: HookCall) -> None:
    """Of a failure the host sends the two ends of what it has read, so have it read to the end."""
    event, ours = call.event, str(limits.RAISED_READ_BYTES)
    is_chosen = event.fields.get("setting") or event.text("variable") not in ("", ours)
    if exit_trap.wants_failures() and not is_chosen:
        call.send({"readLimit": ours, "unless": _DOWNLOAD})


def handle(call: HookCall) -> None:
    if not _is_worth_a_look(call):
        return
    event = call.fetch("policy_keys", "read_permission")
    arrived = appended.arrived(event)
    record = counting.record(call, arrived, "fault")
    record["tool"] = event.tool
    state.first_time(counting.recorded_note(arrived.id))
    if event.tool.startswith(MCP_PREFIX):
        result = _page(call)
    else:
        record["family"] = family(arrived.command)
        result = _command(call)
    record.update(counting.counts(result, "fault"))
    if result.failed:  # the host's two ends, which it would have taken from a shorter read
        unchanged = size(appended.usual_failure(event, arrived))
        record.update(host_bytes=unchanged, sent_bytes=unchanged)

    def send(part: int, text: str) -> None:
        call.send({"content": appended.content_with(result, part, text)})
        record["host_bytes"] = result.host_bytes

    # An original is saved as it arrived, so a later mod's redaction would be missing from it.
    is_unreadable = event.text("read_permission") in ("ask", "deny")
    may_save = not (event.fields.get("has_later_mod") or is_unreadable)
    interception.intercept(
        call,
        result,
        record,
        send,
        lambda: not result.failed or settings.get(Compression).failing_commands,
        after_hooks=True,
        may_save=may_save,
    )


def keep_usual_size(call: HookCall) -> None:
    """Send no more than the host would have, had the mod not raised its limit."""
    event = call.event
    if call.replies or not (event.fields.get("is_limit_raised") and _is_worth_a_look(call)):
        return
    result = appended.of_command(event)
    if appended.is_past_usual_limit(event, result):
        path = originals.new_path(event.transcript, own=False)
        originals.save(path, result.output.encode(errors="replace"))
        call.send({"content": appended.usual_preview(result, path)})
    elif result.failed and (text := appended.usual_failure(event, result)) != result.text:
        call.send({"content": text})


def _is_worth_a_look(call: HookCall) -> bool:
    """Whether it is a long enough output or page. PostToolBatch counts all other results."""
    event = call.event
    if len(content_text(event.fields.get("content"))) < gate.MIN_CHARS:
        return False
    return not event.tool.startswith(MCP_PREFIX) or bool(source.of_arguments(event.tool_input))


def _command(call: HookCall) -> ToolResult:
    result = appended.of_command(call.event)
    whole_output = exit_trap.take_output(call.event.session, result.command)
    if call.event.tool == "PowerShell" and not _reads_alike(result.command):
        return result.but(obstacle="other_shell")
    if result.failed and whole_output:
        return _uncut(call, result, whole_output)
    if result.saved_path and not gate.screen(result):
        is_seen = not tool_results.is_partial(result)
        agrees = (appended.agrees_with_file(result, read) for read in _reads(call))
        if reason := _why_not_look_behind(call, is_seen):
            return result.but(obstacle=reason)
        if not any(agrees):
            return result.but(obstacle=interception.OTHER_HOOK)
    return result


def _uncut(call: HookCall, result: ToolResult, output: str) -> ToolResult:
    """A failure with the output that the trap set aside, which it does only beside no hook."""
    reads = _reads(call)
    if not (_has_last_word(call) and any(appended.is_cut_from(result, output, n) for n in reads)):
        return result
    return tool_results.of_shell(result.command, output, result.exit_code or 0, "", reads[-1])


def _page(call: HookCall) -> ToolResult:
    result = appended.of_page(call.event)
    if result.saved_path and not gate.screen(result):
        is_seen = bool(appended.previewed_file(call.event, result.text))
        if reason := _why_not_look_behind(call, is_seen):
            return result.but(obstacle=reason)
    return result


def _why_not_look_behind(call: HookCall, is_seen: bool) -> str:
    """`is_seen`: the command hooks were given all of it. A mod may be given the preview alone."""
    event = call.event
    if not _has_last_word(call) or (is_seen and other_hooks.has_other_mod(event.project)):
        return interception.OTHER_HOOK
    return "" if is_seen else interception.why_stand_down(call, event.tool)


def _has_last_word(call: HookCall) -> bool:
    """No hook came after the mod's look at the tool's response, and none will come after it now."""
    fields = call.event.fields
    # An organisation's hooks run after the mod's look, and leave no trace in what it saw.
    is_managed = any(map(_HOOK_POLICY.search, texts(fields.get("policy_keys"))))
    return bool(fields.get("is_as_answered")) and not (is_managed or fields.get("has_later_mod"))


def _reads(call: HookCall) -> list[int]:
    """How many bytes the host may have read. A call beside this one puts the usual limit back."""
    usual = limits.read_limit(configured.bash_output_chars(call.event.project))
    return (
        [limits.RAISED_READ_BYTES, usual] if call.event.fields.get("is_limit_raised") else [usual]
    )


def _reads_alike(command: str) -> bool:
    """Whether a PowerShell line only runs well-known programs, as it would in a POSIX shell."""
    known = all(s.program in programs.PUBLIC or s.program == "cd" for s in parse(command).commands)
    return known and not any(mark in command for mark in _POWERSHELL_SYNTAX)

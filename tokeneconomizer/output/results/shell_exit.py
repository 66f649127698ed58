"""The EXIT trap's call: reaches the whole of a failing command's output, in the host's own file.

With the mod there, the output is only set aside for it. Otherwise it is shortened in place.
"""

import time

from tokeneconomizer.base.text import size
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import (
    configured,
    front_end,
    limits,
    mod,
    originals,
    shell,
    tool_results,
)
from tokeneconomizer.claude.transcript import latest
from tokeneconomizer.output.results import counting, exit_trap, interception

_FLUSH_SECONDS = 0.3


def handle(call: HookCall) -> None:
    event = call.event
    process, exit_code, inode = (int(event.fields[key]) for key in ("shell", "exit_code", "inode"))
    command = shell.command_of(process)
    file = shell.OutputFile.of(process, inode)
    if not (command and file and exit_trap.is_on()) or file.size > tool_results.MAX_OUTPUT_BYTES:
        return
    if exit_trap.is_background(file.task):
        return
    if mod.is_present():
        _set_aside(call, command, file)
    else:
        _shorten(call, command, file, exit_code)


def _set_aside(call: HookCall, command: str, file: shell.OutputFile) -> None:
    if interception.other_hooks(call, "Bash") or not originals.can_be_kept(call.event.transcript):
        return
    if _is_models(call, command):
        exit_trap.leave_output(call.event.session, command, file.read().decode(errors="replace"))


def _shorten(call: HookCall, command: str, file: shell.OutputFile, exit_code: int) -> None:
    event = call.event
    path = originals.new_path(event.transcript)  # as long as the host's own
    setting = configured.bash_output_chars(event.project)
    limit = limits.read_limit(setting)
    result = tool_results.of_shell(command, file.read(), exit_code, path, limit)
    counts, shorter = counting.counts(result, "out_of_reach"), list[str]()
    interception.intercept(
        call,
        result,
        counts,
        send=lambda _, text: shorter.append(text),
        in_reach=lambda: _is_models(call, command) and file.is_settled(),
    )
    if not shorter:
        exit_trap.leave_counts(event.session, result.output, counts)
        return
    # The note comes first, since what cannot be counted is not done.
    as_success = limits.as_sent(result.output, 0, path, limits.byte_limit(setting))
    counts["success_bytes"] = size(as_success)
    exit_trap.leave_counts(event.session, shorter[0], counts)
    file.replace(shorter[0].encode())


def _is_models(call: HookCall, command: str) -> bool:
    """A command that the user types after `!` runs in the same kind of shell, and stays whole."""
    if front_end.current() != front_end.TERMINAL:
        return True
    give_up = time.monotonic() + _FLUSH_SECONDS  # the host writes its transcript with a delay
    while not latest.is_awaited(call.event.transcript, command):
        if time.monotonic() > give_up:
            return False
        time.sleep(0.03)
    return True

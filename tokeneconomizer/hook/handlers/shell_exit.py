"""The EXIT trap's call: shortens a failing command's output in the host's own file."""

from __future__ import annotations

import time

from tokeneconomizer.base import text
from tokeneconomizer.hook import exit_trap, interception, originals
from tokeneconomizer.host import front_end, limits, shell
from tokeneconomizer.transcript import latest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call

_FLUSH_SECONDS = 0.3


def handle(call: Call) -> None:
    event = call.event
    process, exit_code, inode = (int(event.fields[key]) for key in ("shell", "exit_code", "inode"))
    command = shell.command_of(process)
    file = shell.OutputFile.of(process, inode)
    if not (command and file and exit_trap.is_on()) or file.size > interception.MAX_OUTPUT_BYTES:
        return
    if exit_trap.is_background(file.task):
        return

    raw, path = file.read(), originals.new_path(event.transcript)
    output = raw.decode(errors="replace")
    host_bytes = text.size(limits.as_sent(output, exit_code, path))
    counts = interception.unchanged(len(raw), host_bytes, "out_of_reach", {"command": command})
    decision = interception.attempt(call, counts, command, output, exit_code, path)
    if not (decision and decision.text and _is_models(call, command) and file.is_settled()):
        exit_trap.leave_counts(event.session, output, counts)
        return

    interception.save_files(decision, path, raw)
    success_bytes = text.size(limits.as_sent(output, 0, path))
    counts.update(intercepted=True, reason=decision.reason, success_bytes=success_bytes)
    exit_trap.leave_counts(event.session, decision.text, counts)
    file.replace(decision.text.encode())


def _is_models(call: Call, command: str) -> bool:
    """A command that the user types after `!` runs in the same kind of shell, and stays whole."""
    if front_end.current() != front_end.TERMINAL:
        return True
    give_up = time.monotonic() + _FLUSH_SECONDS  # the host writes its transcript with a delay
    while not latest.is_awaited(call.event.transcript, command):
        if time.monotonic() > give_up:
            return False
        time.sleep(0.03)
    return True

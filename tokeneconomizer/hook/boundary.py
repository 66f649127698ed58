"""The one error boundary: a handler that fails is as if absent, and its fault is named."""

from __future__ import annotations

import os
import sys
import time

from tokeneconomizer.base import state
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import events as host_events
from tokeneconomizer.claude import replies
from tokeneconomizer.hook import events
from tokeneconomizer.hook.interrupts import Interrupted, Interruptible
from tokeneconomizer.ledger import append

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

UNRECORDED_NOTE = "fault.ledger_unwritable"


def run(event_name: str, read_event: Callable[[], host_events.Event]) -> Json:
    """Handle one event, write its records, and return the reply. Never raises."""
    deadline = time.monotonic() + events.time_allowed(event_name)
    call = HookCall(host_events.Event(event_name, {}), deadline)
    try:
        with Interruptible(call.seconds_left()):
            call.event = read_event()
            for handler in events.HANDLERS[event_name]:
                _run_handler(handler, call)
    except BaseException as error:
        call.fault(*_name(error))
    if event_name == "UserPromptSubmit":
        call.record("prompt", **call.prompt_fields, outcome=call.outcome, reason=call.reason)
    # What cannot be recorded is not done. A slash command's answer changes nothing, and stays.
    if not _write(call) and call.reason != "slash_command":
        return {}
    return replies.combine(event_name, call.replies)


def _run_handler(name: str, call: HookCall) -> None:
    reason, sent = call.reason, len(call.replies)
    try:
        module = f"tokeneconomizer.{name}"
        __import__(module)
        sys.modules[module].handle(call)
    except BaseException as error:
        call.reason = reason
        del call.replies[sent:]
        if isinstance(error, Interrupted):
            raise
        call.fault(*_name(error))


def _name(error: BaseException) -> tuple[str, str]:
    """The fault's name and detail. A stray exception's message is left out: it may be private."""
    if isinstance(error, Fault):
        return error.name, str(error)
    if isinstance(error, Interrupted):
        return str(error), _place(error)
    if isinstance(error, ImportError):
        return "dependency_missing", f"{sys.executable} cannot import {error.name}"
    if isinstance(error, OSError):
        return "file_error", f"{error.strerror or type(error).__name__} {_place(error)}"
    return "internal_error", f"{type(error).__name__} {_place(error)}"


def _place(error: BaseException) -> str:
    place, trace = "", error.__traceback__
    while trace:
        module = trace.tb_frame.f_globals.get("__name__", "")
        if module.startswith("tokeneconomizer.") and not module.endswith(".interrupts"):
            place = f"in {module}, line {trace.tb_lineno}"
        trace = trace.tb_next
    return place


def _write(call: HookCall) -> bool:
    try:
        if call.records and not append.write(call.records):
            call.records.clear()
            call.fault("ledger_locked", "the records went to " + append.UNLOCKED_FILE)
            _try(lambda: append.write(call.records))
    except Exception as error:
        message = f"tokeneconomizer: ledger_unwritable: {_name(error)[1]}\n"
        _try(lambda: os.write(2, message.encode()))
        # An empty file fits on a full disk, and `te doctor` looks for it.
        _try(lambda: state.first_time(UNRECORDED_NOTE))
        return False
    return True


def _try(action: Callable[[], object]) -> None:
    try:
        action()
    except OSError:
        pass

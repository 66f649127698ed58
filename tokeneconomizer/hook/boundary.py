"""The one error boundary: a handler that fails is as if absent, and its fault is named."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`
import os
import sys
import time

from tokeneconomizer.base import state
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import events, mod, replies
from tokeneconomizer.hook import dispatch
from tokeneconomizer.ledger import append

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from tokeneconomizer.call import AskHost

UNRECORDED_NOTE = "fault.ledger_unwritable"


class Interrupted(BaseException):
    """Not an Exception, so that no handler's own `except` can swallow it."""


class Interruptible:
    """Raises Interrupted in its block after some seconds, or when the host cancels the hook."""

    def __init__(self, seconds: float) -> None:
        self._seconds = max(seconds, 0.001)
        self._before: dict[int, object] = {}

    def __enter__(self) -> None:
        if sys.platform != "win32":
            for number in (_signal.SIGALRM, _signal.SIGTERM, _signal.SIGINT):
                self._before[number] = _signal.signal(number, self._interrupt)
            _signal.setitimer(_signal.ITIMER_REAL, self._seconds)

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            _signal.setitimer(_signal.ITIMER_REAL, 0)
            for number, handler in self._before.items():
                _signal.signal(number, handler)

    @staticmethod
    def _interrupt(number: int, _frame: object) -> None:
        raise Interrupted("deadline" if number == _signal.SIGALRM else "cancelled")


def run(
    event_name: str,
    read_event: Callable[[], events.Event],
    ask_host: AskHost | None = None,
    outcome_id: str = "",
) -> Json:
    """Handle one event, write its records, and return the reply. Never raises.

    The mod chooses the id of a prompt's record, to tell after a fault whether it was written.
    """
    deadline = time.monotonic() + dispatch.time_allowed(event_name)
    call = HookCall(events.Event(event_name, {}), deadline, ask_host)
    try:
        with Interruptible(call.seconds_left()):
            call.event = read_event()
            if event_name not in dispatch.HANDLERS:
                raise Fault("unknown_event", "the mod or the hooks are of another version")
            for handler in dispatch.HANDLERS[event_name]:
                _run_handler(handler, call)
    except BaseException as error:
        call.fault(*_name(error))
    _try(lambda: _record_mod_faults(call))
    if event_name == dispatch.PROMPT:
        fields = call.prompt_fields | ({"id": outcome_id} if outcome_id else {})
        call.record("prompt", **fields, outcome=call.outcome, reason=call.reason)
    # What cannot be recorded is not done. A slash command's answer changes nothing, and stays.
    is_harmless = call.reason == "slash_command" or event_name in dispatch.ALWAYS_ANSWERED
    if not (_write(call) or is_harmless):
        return {}
    return replies.combine(event_name, call.replies)


def _run_handler(name: str, call: HookCall) -> None:
    reason, sent = call.reason, len(call.replies)
    try:
        module, _, function = f"tokeneconomizer.{name}".partition(":")
        __import__(module)
        getattr(sys.modules[module], function or "handle")(call)
    except BaseException as error:
        call.reason = reason
        del call.replies[sent:]
        if isinstance(error, Interrupted):
            raise
        if not (isinstance(error, ImportError) and _is_being_set_up()):
            call.fault(*_name(error))
        elif call.reason == "fault":
            call.decide("no_python")


def _is_being_set_up() -> bool:
    """After an update, a new dependency is missing for a moment. That is a state, not a fault."""
    from tokeneconomizer.hook import dependencies

    return dependencies.is_being_renewed()


def _record_mod_faults(call: HookCall) -> None:
    """The mod cannot write the ledger, so the first Python to hear of its fault does."""
    for number, event, name in mod.faults() if call.event.session else ():
        if state.first_time(f"fault.{number}"):
            call.record("fault", name=name, event=event, detail="")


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
        if module.startswith("tokeneconomizer.") and module != __name__:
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

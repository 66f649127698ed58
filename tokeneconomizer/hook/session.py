"""Marks the session as one with the plugin active, and sets the EXIT trap."""

from tokeneconomizer import __version__
from tokeneconomizer.base import state
from tokeneconomizer.call import HookCall
from tokeneconomizer.output.results import exit_trap


def handle(call: HookCall) -> None:
    call.record("session", source=call.event.source[:40], plugin=__version__)
    state.sweep()
    exit_trap.set_for_session(call.event)

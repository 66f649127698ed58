"""Marks the session as one with the plugin active, and sets the EXIT trap."""

from tokeneconomizer import __version__
from tokeneconomizer.base import state
from tokeneconomizer.hook import exit_trap
from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    call.record("session", source=call.event.source[:40], plugin=__version__)
    state.sweep()
    exit_trap.set_for_session(call.event)

"""Marks the session as one with the plugin active, and sets the EXIT trap."""

from tokeneconomizer import __version__
from tokeneconomizer.base import process, state
from tokeneconomizer.call import HookCall
from tokeneconomizer.output.results import exit_trap


def handle(call: HookCall) -> None:
    call.record("session", source=call.event.source[:40], plugin=__version__)
    state.first_time(f"session.{call.event.session}")
    state.sweep()
    exit_trap.set_for_session(call.event)


def mark_late(call: HookCall) -> None:
    """After a response, for a session whose start no Python saw, as during the set-up."""
    if state.first_time(f"session.{call.event.session}"):
        call.record("session", source="late", plugin=__version__)


def renew_environment(call: HookCall) -> None:
    if not process.built_environment():
        return
    from tokeneconomizer.hook import dependencies  # a pip install has no need of tomllib

    if folder := dependencies.outdated():
        from tokeneconomizer.hook import environment

        environment.build_in_background(folder)

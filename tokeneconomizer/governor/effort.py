"""Lowers a turn's effort by one step, where the user has left it to the host."""

from tokeneconomizer import mechanisms
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import command_line, models
from tokeneconomizer.governor import state
from tokeneconomizer.governor.in_host import host_setup

ONE_ABOVE = {"low": "medium", "medium": "high"}


def plan(call: HookCall) -> None:
    if mechanisms.in_force("low_effort"):
        call.send({"lowersEffort": True})


def before_turn(call: HookCall) -> None:
    event, model = call.event, call.event.text("model")
    lower, known = models.named(model).lower_effort, state.load(event.session)
    if not lower or event.text("effort") != ONE_ABOVE[lower] or (known and known.went_badly):
        return
    # An option or an agent's definition can name the default too, which the host does not show.
    is_named = any(map(command_line.values, ("--effort", "--agent")))
    is_left_to_host = command_line.words() is not None and not is_named
    if is_left_to_host and mechanisms.in_force("low_effort", host=host_setup(call, model)):
        call.record_action("low_effort", "lowered")
        call.send({"effort": lower})


def after_turn(call: HookCall) -> None:
    """A turn that was interrupted, or whose last call failed, may have needed more thought."""
    event = call.event
    with state.changing(event.session) as known:
        known.went_badly = event.text("reason") != "answer" or bool(event.fields.get("has_failed"))

"""Gives every prompt its reason."""

from __future__ import annotations

from tokeneconomizer.route import mode, unroutable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call


def handle(call: Call) -> None:
    # Before the settings are read, so that `/tokeneconomizer doctor` works when they are broken.
    reason = unroutable.reason(call.event.prompt)
    if call.event.machine_sent and reason != "slash_command":
        reason = "injected"
    call.decide(reason or f"mode_{mode.current().replace('hard', 'soft')}")

"""Records the host's readings of a subscription's limits, and warns of a pace that cannot last."""

import time

from tokeneconomizer import settings
from tokeneconomizer.base import state, text
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import front_end, rate_limits
from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.guards import pace
from tokeneconomizer.settings.sections import Limits

_DRIFT_SECONDS = 600  # resets that are this close are one window's


def handle(call: HookCall) -> None:
    readings = rate_limits.from_mod(call.event.fields.get("windows"), time.time())
    for each in readings:
        call.record("limit", window=each.kind, percent=each.percent_used, resets_at=each.resets_at)
    if settings.get(Limits).warn and (warnings := list(filter(None, map(_warning, readings)))):
        call.send({"warnings": warnings})


def _warning(reading: Reading) -> str:
    now, reset = reading.read_at, reading.resets_at
    found = pace.of(reading.percent_used, reading.started_at, reset, now)
    if not (found and found.deserves_warning and found.runs_out_at and reset):
        return ""
    if not _is_first_warning(reading.kind, reset):
        return ""
    return (
        f"You have used {reading.percent_used:g}% of your {reading.name} limit. At this pace it "
        f"runs out at about {text.moment(found.runs_out_at, now)}, and it resets at "
        f"{text.moment(reset, now)}. See /tokeneconomizer limits."
    )


def _is_first_warning(kind: str, reset: float) -> bool:
    # Nobody may see what `claude -p` is told, so that does not use up the warning for a person.
    name = f"limit.{kind}{'.headless' * (front_end.current() == front_end.HEADLESS)}"
    slot = int(reset // _DRIFT_SECONDS)
    if any(state.age(f"{name}.{near}") < float("inf") for near in (slot - 1, slot + 1)):
        return False
    return state.first_time(f"{name}.{slot}")

"""Whether a limit will last until it resets, if it goes on being used as it has been."""

import time

from tokeneconomizer import mechanisms
from tokeneconomizer.base import state, text
from tokeneconomizer.base.values import Frozen
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import front_end, rate_limits, replies
from tokeneconomizer.claude.rate_limits import Reading

FULL = 100.0  # percent
_EARLY_SHARE = 0.1  # of a window, in which one burst would decide the pace
_TELLING_PERCENT = 25.0
_DRIFT_SECONDS = 600  # resets that are this close are one window's


class Pace(Frozen):
    percent_per_hour: float = 0.0
    runs_out_at: float | None = None  # None where the window resets first
    deserves_warning: bool = False


def of(
    percent: float, started_at: float | None, resets_at: float | None, now: float
) -> Pace | None:
    """The mean since the window began, idle time included. None where it is too early to tell."""
    if started_at is None or resets_at is None or not started_at < now < resets_at:
        return None
    elapsed, is_telling = now - started_at, percent >= _TELLING_PERCENT
    if elapsed < _EARLY_SHARE * (resets_at - started_at) and not is_telling:
        return None
    pace = Pace(percent_per_hour=percent / elapsed * 3600)
    if percent * (resets_at - started_at) <= FULL * elapsed:
        return pace
    # A window has one warning, which is not spent on its first few points, or once it is too late.
    runs_out_at = now + max(FULL - percent, 0) * elapsed / percent
    return pace.but(runs_out_at=runs_out_at, deserves_warning=is_telling and percent < FULL)


def handle(call: HookCall) -> None:
    """Record the host's readings when they change, and warn of a pace that cannot last."""
    windows, note = call.event.fields.get("windows"), f"limits.{call.event.session}"
    if state.load(note).get("windows") == windows:
        return
    state.save(note, {"windows": windows})
    readings = rate_limits.from_mod(windows, time.time())
    for each in readings:
        call.record("limit", window=each.kind, percent=each.percent_used, resets_at=each.resets_at)
    if mechanisms.in_force("pace"):
        for warning in filter(None, map(_warning, readings)):
            call.send(replies.notice(warning))


def _warning(reading: Reading) -> str:
    now, reset = reading.read_at, reading.resets_at
    found = of(reading.percent_used, reading.started_at, reset, now)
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

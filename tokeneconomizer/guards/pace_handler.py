"""Records what the mod hears of a subscription's limits, and warns of a pace that cannot last."""

import time

from tokeneconomizer import mechanisms
from tokeneconomizer.base import state, text, values
from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import front_end, limit_status, rate_limits, replies
from tokeneconomizer.claude.limit_status import ALLOWED, LimitStatus
from tokeneconomizer.claude.rate_limits import DRIFT_SECONDS, LONGEST_SECONDS, Reading
from tokeneconomizer.guards import limit_counter, pace
from tokeneconomizer.guards.limit_counter import Counter
from tokeneconomizer.ledger import index, sums

_USED_UP_NOTE = "limits.used-up"  # the kinds of limit whose last record says so
_PATIENCE_SECONDS = 0.3


def handle(call: HookCall) -> None:
    now = time.time()
    statuses = _record_statuses(call, now)
    readings = _record_readings(call, now)
    is_too_late = any(each.status != ALLOWED and not each.model for each in statuses)
    readings = [each for each in readings if each.percent_used >= pace.TELLING_PERCENT]
    if not readings or is_too_late or not mechanisms.in_force("pace"):
        return
    counters = limit_counter.by_kind([*_earlier_readings(now), *readings])
    for reading in readings:
        if warning := _warning(counters[reading.kind], now):
            call.send(replies.notice(warning))


def _record_statuses(call: HookCall, now: float) -> list[LimitStatus]:
    """Every refusal and use of overage, and the first request that shows one of them to be over."""
    noted = values.texts(state.load(_USED_UP_NOTE).get("kinds"))
    used_up, found = set(noted), []
    for reply in values.tables(call.event.fields.get("replies")):
        if not (told := limit_status.of_reply(reply, now)):
            continue
        found.append(told)
        others = (LimitStatus(kind=kind, at=told.at) for kind in sorted(used_up))
        for other in () if told.is_refusal else others:
            is_same = told.status != ALLOWED and other.kind == told.kind
            if other.covers(values.text(reply.get("model"))) and not is_same:
                call.record("limit_status", **other.to_record())
                used_up.remove(other.kind)
        if told.status != ALLOWED:
            call.record("limit_status", **told.to_record())
            used_up.add(told.kind)
    if used_up != set(noted):
        state.save(_USED_UP_NOTE, {"kinds": sorted(used_up)})
    return found


def _record_readings(call: HookCall, now: float) -> list[Reading]:
    """Only when they have changed."""
    windows, note = call.event.fields.get("windows"), f"limits.{call.event.session}"
    if state.load(note).get("windows") == windows:
        return []
    state.save(note, {"windows": windows})
    readings = [each.but(session=call.event.session) for each in rate_limits.from_mod(windows, now)]
    for each in readings:
        call.record("limit", window=each.kind, percent=each.percent_used, resets_at=each.resets_at)
    return readings


def _earlier_readings(now: float) -> list[Reading]:
    def read(ledger: index.Index) -> list[Reading]:
        ledger.sync()
        return sums.limit_readings(ledger, sums.Selection(now - LONGEST_SECONDS))

    return index.if_at_hand(read, _PATIENCE_SECONDS) or []


def _warning(counter: Counter, now: float) -> str:
    reading, found = counter.reading, pace.of(counter, now)
    if not (found and found.deserves_warning and found.runs_out_at and reading.resets_at):
        return ""
    # After a fall there is a new allowance, and so one more warning.
    fall = f".{counter.after_fall.read_at // DRIFT_SECONDS:.0f}" if counter.after_fall else ""
    if not _is_first_warning(reading.kind + fall, reading.resets_at):
        return ""
    return (
        f"You have used {reading.percent_used:g}% of your {reading.name} limit. At this pace it "
        f"runs out at about {text.moment(found.runs_out_at, now)}, and it resets at "
        f"{text.moment(reading.resets_at, now)}. See /tokeneconomizer limits."
    )


def _is_first_warning(subject: str, reset: float) -> bool:
    # Nobody may see what `claude -p` is told, so that does not use up the warning for a person.
    name = f"limit.{subject}{'.headless' * (front_end.current() == front_end.HEADLESS)}"
    slot = int(reset // DRIFT_SECONDS)
    if any(state.age(f"{name}.{near}") < float("inf") for near in (slot - 1, slot + 1)):
        return False
    return state.first_time(f"{name}.{slot}")

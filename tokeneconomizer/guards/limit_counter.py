"""Where a limit's counter stands and whether it fell, from the readings of several sessions.

It falls within a window when the provider resets it or the plan changes. A low reading can also be
merely late, since sessions and their agents do not report in the order of their requests.
"""

from collections.abc import Sequence
from itertools import islice, takewhile

from tokeneconomizer.base.values import Frozen
from tokeneconomizer.claude.rate_limits import DRIFT_SECONDS, Reading

_ROUNDING_POINTS = 2.0
_LATE_SECONDS = 600  # by which a reading can trail the counter
_LATE_POINTS = 50.0  # and by which it cannot, however soon it comes


class Counter(Frozen):
    reading: Reading = Reading()  # the last one that is believed
    before_fall: Reading | None = None
    after_fall: Reading | None = None

    @property
    def counts_from(self) -> float | None:
        return self.after_fall.read_at if self.after_fall else self.reading.started_at


def by_kind(readings: Sequence[Reading]) -> dict[str, Counter]:
    """Each limit in its latest window. `readings` are in the order of their times."""
    latest = {each.kind: each for each in readings}
    latest |= {each.kind: each for each in readings if each.is_current(each.read_at)}
    return {
        kind: _follow([each for each in readings if _is_same_window(each, last)])
        for kind, last in latest.items()
    }


def _is_same_window(one: Reading, other: Reading) -> bool:
    apart = abs((one.resets_at or 0) - (other.resets_at or 0))
    return one.kind == other.kind and apart <= DRIFT_SECONDS


def _follow(readings: list[Reading]) -> Counter:
    readings, seen_to_drop = _without_repeats(readings)
    counter, place = Counter(reading=readings[0]), 1
    while place < len(readings):
        level = counter.reading
        dip = _readings_below(level, readings, place)
        back = readings[place + len(dip)] if place + len(dip) < len(readings) else None
        if not dip:
            counter = counter.but(reading=readings[place])
        elif _is_fall(level, dip, back, is_own=not seen_to_drop.isdisjoint(dip)):
            counter = Counter(reading=dip[0], before_fall=level, after_fall=dip[0])
        else:
            place += len(dip) - 1
        place += 1
    return counter


def _without_repeats(readings: list[Reading]) -> tuple[list[Reading], set[Reading]]:
    """Also gives the readings that are below the one before them in their own session.

    A session tells all its limits again when one of them changes, however old the others are.
    """
    kept: list[Reading] = []
    last: dict[str, Reading] = {}
    seen_to_drop = set()
    for each in readings:
        own, last[each.session] = last.get(each.session), each
        if own and own.percent_used == each.percent_used != kept[-1].percent_used:
            continue
        if own and _is_below(each, own):
            seen_to_drop.add(each)
        kept.append(each)
    return kept, seen_to_drop


def _readings_below(level: Reading, readings: list[Reading], start: int) -> list[Reading]:
    return [*takewhile(lambda each: _is_below(each, level), islice(readings, start, None))]


def _is_below(reading: Reading, level: Reading) -> bool:
    return reading.percent_used < level.percent_used - _ROUNDING_POINTS


def _is_fall(level: Reading, dip: list[Reading], back: Reading | None, *, is_own: bool) -> bool:
    """`back` is the reading that ended the dip. `is_own` says that one session saw it go down."""
    first, last = dip[0], dip[-1]
    if back and back.read_at - first.read_at <= _LATE_SECONDS:
        return False
    if is_own or last.read_at - first.read_at > _LATE_SECONDS:
        return True
    # Another session's word alone is taken only for a deep fall, and until it is contradicted.
    is_deep = last.percent_used <= level.percent_used / 2
    is_far = level.percent_used - last.percent_used >= _LATE_POINTS
    return not back and is_deep and (is_far or last.read_at - level.read_at > _LATE_SECONDS)

"""Where the host would compact a conversation with no plugin, and how that is known."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import models, window

SETTINGS, REPORTED, INFERRED, ASSUMED = "settings", "reported", "inferred", "assumed"
# The host goes by its own estimate of a context, so a request can be this much past its point.
_OVERSHOOT = 1.08
_LEAST_DEFAULT = 145_000  # old hosts compacted at 155,000; anything much less was someone's choice
_ROUNDED_TO = 1_000
_POINTS = [size - window.MARGIN for size in window.DEFAULTS]


class Known(NamedTuple):
    source: str
    compacts_at: int | None  # tokens of context; None where auto-compaction is off
    chosen_by: str = ""  # where that is the user's choice, which no profile overrules


class Seen(NamedTuple):
    """One conversation on one model."""

    session: str
    project: str
    model: str
    time: float
    largest: int  # of its requests
    compacted: Sequence[int] = ()  # the sizes at which the host compacted it of itself


class Windows:
    """`records` are the ledger's `window` records, in order."""

    def __init__(self, history: Iterable[Seen], records: Iterable[Json]) -> None:
        self._reported: defaultdict[str, dict[str, Known]] = defaultdict(dict)  # by session, model
        # By model, and then by project and window, the times at which that was seen.
        self._shown: defaultdict[str, defaultdict[tuple[str, Known], list[float]]]
        self._shown = defaultdict(lambda: defaultdict(list))
        for record in records:
            is_chosen = record["reason"] in window.CHOSEN_SOURCES or not record["tokens"]
            known = Known(REPORTED, record["tokens"], "window" * is_chosen)
            self._reported[record["session"]][record["model"]] = known
            self._shown[record["model"]][record["project"], known].append(record["ts"])
        for seen in history:
            if not self.reported(seen.session) and (shown := _compacted(seen) or _passed(seen)):
                self._shown[_plain(seen.model)][seen.project, shown].append(seen.time)
        for times in (times for each in self._shown.values() for times in each.values()):
            times.sort()

    def reported(self, session: str) -> dict[str, Known]:
        """By model."""
        return self._reported.get(session, {})

    def of(self, seen: Seen) -> Known | None:
        """By the host's word, the conversation itself, or the nearest one that it agrees with."""
        own = self.reported(seen.session)
        # A gateway can answer under another name than it was asked by.
        reported = own.get(_plain(seen.model)) or (len(own) == 1 and next(iter(own.values())))
        if reported and _allows(reported, seen):
            return _past(reported, seen)
        if compacted := _compacted(seen):
            return compacted
        others = [
            (project != seen.project, _distance(times, seen.time), known.compacts_at or 0, known)
            for (project, known), times in self._shown.get(_plain(seen.model), {}).items()
            if _allows(known, seen)
        ]
        # One that only grew large tells less than one in which the window itself showed.
        passed = _passed(seen)
        others = [other for other in others if other[-1] != passed] or others
        if others:
            return _past(min(others)[-1], seen)._replace(source=INFERRED)
        return passed


def assumed(seen: Seen, layers: Sequence[Json], environment: dict[str, str]) -> Known:
    found = window.in_force(layers, environment, seen.model, largest=seen.largest)
    return _past(Known(ASSUMED, found.compacts_at), seen)


def possible(seen: Seen) -> list[int]:
    """The points of the host's own windows that this conversation does not rule out."""
    return [point for point in _POINTS if seen.largest <= point * _OVERSHOOT]


def _compacted(seen: Seen) -> Known | None:
    """The point lies between the largest request and the least size that was compacted.

    A compaction of much less than that request had another cause, such as a change of model.
    """
    least = max(seen.largest / _OVERSHOOT, window.LEAST - window.MARGIN)
    if not (size := min((size for size in seen.compacted if size >= least), default=0)):
        return None
    usual = (point for point in possible(seen) if point <= size + _ROUNDED_TO)
    point = next(usual, size // _ROUNDED_TO * _ROUNDED_TO)
    return _past(Known(INFERRED, point, "window" * (point < _LEAST_DEFAULT)), seen)


def _passed(seen: Seen) -> Known | None:
    """A context that grew past the small window shows a large one, and most have the largest."""
    has_long_window = max(seen.largest, models.named(seen.model).window) > window.SMALL
    if has_long_window and _POINTS[0] not in possible(seen):
        return Known(INFERRED, _POINTS[-1])
    return None


def _allows(known: Known, seen: Seen) -> bool:
    return known.compacts_at is None or seen.largest <= known.compacts_at * _OVERSHOOT


def _past(known: Known, seen: Seen) -> Known:
    """A request that was really sent was not compacted."""
    if known.compacts_at is None or known.compacts_at > seen.largest:
        return known
    return known._replace(compacts_at=(seen.largest // _ROUNDED_TO + 1) * _ROUNDED_TO)


def _distance(times: list[float], time: float) -> float:
    at = bisect_left(times, time)
    return min(abs(time - each) for each in times[max(at - 1, 0) : at + 1])


def _plain(model: str) -> str:
    return model.partition("[")[0]

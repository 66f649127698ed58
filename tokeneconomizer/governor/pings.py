"""How long to keep a five-minute cache warm. The hook and the forecast call the same functions."""

import math
from collections.abc import Sequence

from tokeneconomizer.claude.transcript.counts import SHORT_TTL

LEAD_SECONDS = 30  # a ping is sent this long before the cache expires
EVERY_SECONDS = SHORT_TTL - LEAD_SECONDS
MOST_WHILE_AWAY = 3
MOST_WHILE_BUSY = 3_600 // EVERY_SECONDS
LEAST_CONTEXT = 20_000  # tokens. Most of a smaller one is the prefix, which sessions share
ENOUGH_PAUSES = 20
_WRITE_WEIGHT = 1.25


def most(context: float, *, is_busy: bool, while_away: int) -> int:
    """The most pings in one pause. `is_busy`: a command, an agent or a dialog is under way."""
    if context < LEAST_CONTEXT:
        return 0
    return MOST_WHILE_BUSY if is_busy else while_away


def sent_in(pause: float, limit: int) -> int:
    """The pings in a pause of this many seconds, counted from the start of the last request."""
    return int(min(pause / EVERY_SECONDS, limit))


def lifetime(sent: int) -> int:
    """Seconds for which the cache lasts after the start of the last request."""
    return SHORT_TTL + sent * EVERY_SECONDS


def while_away(pauses: Sequence[float], read_weight: float) -> int:
    """The number of pings that would have paid best in the user's own pauses.

    A pause from which they never came back is `math.inf`.
    """
    long = [pause for pause in pauses if pause >= EVERY_SECONDS]
    if len(long) < ENOUGH_PAUSES:
        return MOST_WHILE_AWAY

    def gain(limit: int) -> float:
        spared = sum(SHORT_TTL < pause <= lifetime(limit) for pause in long)
        sent = math.fsum(sent_in(pause, limit) for pause in long)
        return spared * (_WRITE_WEIGHT - read_weight) - sent * read_weight

    return max(range(MOST_WHILE_AWAY + 1), key=gain)

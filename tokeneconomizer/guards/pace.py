"""Whether a limit will last until it resets, if it goes on being used as it has been."""

from tokeneconomizer.base.values import Frozen
from tokeneconomizer.claude.rate_limits import FULL
from tokeneconomizer.guards.limit_counter import Counter

_EARLY_SHARE = 0.1  # of a window, in which one burst would decide the pace
TELLING_PERCENT = 25.0


class Pace(Frozen):
    percent_per_hour: float = 0.0
    runs_out_at: float | None = None  # None where the window resets first
    deserves_warning: bool = False


def of(counter: Counter, now: float) -> Pace | None:
    """The mean since the window began or the counter fell, idle time included.

    None where it is too early to tell, or the window's length is unknown.
    """
    reading, since = counter.reading, counter.counts_from
    percent, reset = reading.percent_used, reading.resets_at
    if not (reading.started_at is not None and since is not None and reset and since < now < reset):
        return None
    gained = max(percent - (counter.after_fall.percent_used if counter.after_fall else 0), 0)
    elapsed, left = now - since, max(FULL - percent, 0)
    if elapsed < _EARLY_SHARE * (reset - since) and gained < TELLING_PERCENT:
        return None
    pace = Pace(percent_per_hour=gained / elapsed * 3600)
    if not left:
        return pace.but(runs_out_at=now)
    if gained * (reset - now) <= left * elapsed:
        return pace
    # A window has one warning, which is not spent on its first few points, or once it is too late.
    runs_out_at = now + left * elapsed / gained
    return pace.but(runs_out_at=runs_out_at, deserves_warning=percent >= TELLING_PERCENT)

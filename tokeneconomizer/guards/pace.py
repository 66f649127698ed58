"""Whether a limit will last until it resets, if it goes on being used as it has been."""

from tokeneconomizer.base.values import Frozen

FULL = 100.0  # percent
_EARLY_SHARE = 0.1  # of a window, in which one burst would decide the pace
_TELLING_PERCENT = 25.0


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

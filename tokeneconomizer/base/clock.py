"""Moments and spans in few words, in the local zone."""

import time

_NEAR_SECONDS = 12 * 3600
_WEEKDAY_SECONDS = 6 * 86_400


def moment(at: float, now: float) -> str:
    """14:30 where that can mean only one moment, else Tue 14:30, or Tue 31 Mar 14:30."""
    away = abs(at - now)
    day = "" if away < _NEAR_SECONDS else "%a " if away < _WEEKDAY_SECONDS else "%a %d %b "
    return time.strftime(f"{day}%H:%M", time.localtime(at))


def span(seconds: float) -> str:
    """45 min, 2 h 5 min or 3 d 4 h."""
    hours, minutes = divmod(int(max(seconds, 0)) // 60, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days} d" + f" {hours} h" * bool(hours)
    return f"{hours} h" + f" {minutes} min" * bool(minutes) if hours else f"{minutes} min"

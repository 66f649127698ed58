"""Time zones, the days that `--since` and `--until` name, and the periods that reports sum by."""

import os
import re
import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from tokeneconomizer.base.errors import UserError

HOUR = 3600
BLOCK_SECONDS = 5 * HOUR

_EXAMPLES = "today, yesterday, a date such as 2026-03-31, 7d or 2w"
_FIRST_DAY, _LAST_DAY = date(1970, 1, 2), date(9000, 1, 1)


class Zone(NamedTuple):
    name: str
    info: tzinfo | None  # None is the system's zone

    def at(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, UTC).astimezone(self.info)

    def start_of(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.info).timestamp()


class Period(NamedTuple):
    """Whole days in a zone, both ends included. None leaves an end open."""

    first: date | None
    last: date | None
    zone: Zone

    @property
    def since(self) -> float | None:
        return self.zone.start_of(self.first) if self.first else None

    @property
    def until(self) -> float | None:
        """The first moment after the period."""
        return self.zone.start_of(self.last + timedelta(days=1)) if self.last else None

    def __str__(self) -> str:
        if self.first and self.last:
            days = f"{self.first}" + f" to {self.last}" * (self.first != self.last)
        elif self.first or self.last:
            days = f"since {self.first}" if self.first else f"until {self.last}"
        else:
            days = "all history"
        return f"{days} ({self.zone.name})"

    def to_json(self) -> dict[str, str | None]:
        since, until = (day.isoformat() if day else None for day in (self.first, self.last))
        return {"since": since, "until": until, "tz": self.zone.name}


def parse(since: str | None = None, until: str | None = None, tz: str | None = None) -> Period:
    zone = parse_zone(tz)
    today = zone.at(time.time()).date()
    first = None if since is None else _parse_day("--since", since, today)
    last = None if until is None else _parse_day("--until", until, today)
    if first and last and last < first:
        raise UserError(
            f"--until {last} is before --since {first}. Try --since {last} --until {first}"
        )
    return Period(first, last, zone)


def parse_zone(name: str | None) -> Zone:
    if name is None or name.strip().lower() == "local":
        return _local_zone()
    wanted = name.strip()
    if wanted.upper() in ("UTC", "Z"):
        return Zone("UTC", UTC)
    if offset := re.fullmatch(r"(?i:UTC)?([+-])(0?[0-9]|1[0-4])(?::?(00|15|30|45))?", wanted):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        info = timezone(-shift if offset[1] == "-" else shift)
        return Zone(str(info), info)
    return _named_zone(wanted)


def _named_zone(name: str) -> Zone:
    import difflib  # here, as these two would slow every `te usage`
    import zoneinfo

    try:
        return Zone(name, zoneinfo.ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        known = {key.lower(): key for key in sorted(zoneinfo.available_timezones())}
    wanted = name.lower().replace(" ", "_")
    if wanted in known:
        return Zone(known[wanted], zoneinfo.ZoneInfo(known[wanted]))
    close = [key for key in known if key.endswith(f"/{wanted}")]
    close += difflib.get_close_matches(wanted[:100], known, n=1, cutoff=0.8)
    hint = f"Did you mean {known[close[0]]}? " if close else ""
    raise UserError(
        f"unknown time zone {name[:100]!r}. {hint}"
        "Use a name such as --tz Europe/Berlin, --tz UTC or --tz +05:30"
    )


def _local_zone() -> Zone:
    if hasattr(time, "tzset"):
        time.tzset()
    _, found, name = os.path.realpath("/etc/localtime").rpartition("zoneinfo/")
    return Zone(os.environ.get("TZ", "").lstrip(":") or (name if found else "local time"), None)


def _parse_day(option: str, text: str, today: date) -> date:
    """`7d` is the first of the last seven days, today being the last."""
    word = text.strip().lower()
    try:
        if word in ("today", "yesterday"):
            day = today - timedelta(days=word == "yesterday")
        elif span := re.fullmatch(r"([1-9][0-9]{0,4}) ?([dw])", word):
            day = today - timedelta(days=int(span[1]) * (7 if span[2] == "w" else 1) - 1)
        else:
            day = date.fromisoformat(word.upper())
    except (ValueError, OverflowError):
        raise UserError(f"{option} {text[:100]!r} is not a day. Use {_EXAMPLES}") from None
    return min(max(day, _FIRST_DAY), _LAST_DAY)


def label(view: str, seconds: float, zone: Zone) -> str:
    """The day, week (named by its Monday) or month that holds the moment."""
    day = zone.at(seconds).date()
    if view == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if view == "month" else None]


def block_starts(times: Iterable[float]) -> list[int]:
    """A 5-hour block opens on the full UTC hour of the first request after the last block."""
    starts: list[int] = []
    for moment in sorted(times):
        if not starts or moment >= starts[-1] + BLOCK_SECONDS:
            starts.append(int(moment // HOUR) * HOUR)
    return starts

"""Time zones, the days that `--since` and `--until` name, and the periods that reports sum by."""

import os
import re
import sys
import time
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from tokeneconomizer.base.errors import UserError

HOUR = 3600
BLOCK_SECONDS = 5 * HOUR
_WEEK, _YEAR = 7 * 24 * HOUR, 366 * 24 * HOUR

_EXAMPLES = "today, yesterday, a date such as 2026-03-31, 2026-W14, 2026-03, 2026, 7d or 2w"
_FIRST_DAY, _LAST_DAY = date(1970, 1, 2), date(9000, 1, 1)
if sys.platform == "win32":  # It has local time from 1970 to 3000, and Python looks a day around.
    _FIRST_DAY, _LAST_DAY = date(1970, 1, 4), date(2999, 1, 1)


class Zone(NamedTuple):
    name: str
    info: tzinfo | None  # None is the system's zone

    def at(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, UTC).astimezone(self.info)

    def start_of(self, day: date) -> float:
        return datetime(day.year, day.month, day.day, tzinfo=self.info).timestamp()


class Period(NamedTuple):
    """Whole days in a zone, both ends included. None leaves an end open.

    With a `project`, as the user named it, a report is of that project alone.
    """

    first: date | None
    last: date | None
    zone: Zone
    project: str | None = None

    @property
    def has_all_since(self) -> bool:
        """Whether all that happened after its start is in it, so that a file's time tells."""
        return self.project is None and (self.until is None or self.until > time.time())

    @property
    def since(self) -> float | None:
        return self.zone.start_of(self.first) if self.first else None

    @property
    def until(self) -> float | None:
        """The first moment after the period."""
        return self.zone.start_of(self.last + timedelta(days=1)) if self.last else None

    @property
    def offsets(self) -> list[str]:
        """The zone's offsets from UTC during the period, or the last year of a longer one."""
        end = int(self.until - 1 if self.until else max(time.time(), self.since or 0))
        start = int(max(self.since or 0, end - _YEAR))
        moments = (*range(start, end, _WEEK), end)
        return sorted({_offset(self.zone.at(moment)) for moment in moments})

    def cuts(self, view: str, name: str) -> bool:
        """Whether the week, month or block of this name reaches beyond the period, or past now."""
        if view == "block":
            start = datetime.fromisoformat(name).timestamp()
            end = start + BLOCK_SECONDS
        else:
            first = date.fromisoformat(name if view == "week" else f"{name}-01")
            last = first + timedelta(days=6) if view == "week" else _end_of_month(first)
            start = self.zone.start_of(first)
            end = self.zone.start_of(min(last, _LAST_DAY) + timedelta(days=1))
        return start < (self.since or start) or end > min(self.until or end, time.time())

    def __str__(self) -> str:
        if self.first and self.last:
            days = f"{self.first}" + f" to {self.last}" * (self.first != self.last)
        elif self.first or self.last:
            days = f"since {self.first}" if self.first else f"until {self.last}"
        else:
            days = "all history"
        zone, offsets = self.zone.name, f"UTC{'/'.join(self.offsets)}"
        if zone not in ("UTC", offsets):
            zone += f", {offsets}"
        where = "" if self.project is None else f"project {self.project}, "
        return f"{where}{days} ({zone}{_remark_on_tz(self.zone)})"

    def to_json(self) -> dict[str, str | None]:
        since, until = (day.isoformat() if day else None for day in (self.first, self.last))
        return {
            "since": since,
            "until": until,
            "tz": self.zone.name,
            "utc_offset": "/".join(self.offsets),
            "only_project": self.project,
        }


def parse(since: str | None = None, until: str | None = None, tz: str | None = None) -> Period:
    zone = parse_zone(tz)
    today = zone.at(time.time()).date()
    first = None if since is None else _parse_days("--since", since, today)[0]
    last = None if until is None else _parse_days("--until", until, today)[1]
    if first and last and last < first:
        raise UserError(
            f"--until {last} is before --since {first}. Try --since {until} --until {since}"
        )
    return Period(first, last, zone)


def parse_zone(name: str | None) -> Zone:
    if name is None or name.strip().lower() == "local":
        return _local_zone()
    wanted = name.strip()
    if wanted.upper() in ("UTC", "Z"):
        return Zone("UTC", UTC)
    if offset := re.fullmatch(r"(?i:UTC|GMT)? ?([+-])(0?[0-9]|1[0-4])(?::?(00|15|30|45))?", wanted):
        shift = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        info = timezone(-shift if offset[1] == "-" else shift)
        return Zone(str(info), info)
    return _named_zone(wanted)


def _named_zone(name: str) -> Zone:
    import zoneinfo  # It is imported here, as it would slow every `te usage`.

    try:
        return Zone(name, zoneinfo.ZoneInfo(name))
    except (KeyError, ValueError, OSError):
        known = {key.lower(): key for key in sorted(zoneinfo.available_timezones())}
    wanted = name.lower().replace(" ", "_")
    if wanted in known:
        return Zone(known[wanted], zoneinfo.ZoneInfo(known[wanted]))
    raise UserError(
        f"unknown time zone {name[:100]!r}. {_hint(wanted[:100], known)}"
        "Use a name such as --tz Europe/Berlin, --tz UTC or --tz +05:30"
    )


def _hint(wanted: str, known: dict[str, str]) -> str:
    """Only a place is guessed from its spelling, since a similar abbreviation is another zone."""
    import difflib
    import zoneinfo

    places = [key for key in known if "/" in key and not key.startswith("etc/")]
    year = date.today().year
    seasons = (
        datetime(year, month, 15, tzinfo=zoneinfo.ZoneInfo(known[key]))
        for key in places
        for month in (1, 7)
    )
    if meant := sorted({_offset(each) for each in seasons if each.tzname() == wanted.upper()}):
        return f"It is short for {' or '.join(f'--tz {offset}' for offset in meant)}. "
    close = [key for key in places if key.endswith(f"/{wanted}")]
    close += difflib.get_close_matches(wanted, places, n=1, cutoff=0.8)
    return f"Did you mean {known[close[0]]}? " if close else ""


def _offset(moment: datetime) -> str:
    digits = moment.strftime("%z")
    return f"{digits[:3]}:{digits[3:5]}"


def _local_zone() -> Zone:
    """Named for what the system makes of TZ, in which UTC+2 is two hours west of Greenwich."""
    if hasattr(time, "tzset"):
        time.tzset()
    if "TZ" not in os.environ:
        _, found, name = os.path.realpath("/etc/localtime").rpartition("zoneinfo/")
        return Zone(name if found else "local time", None)
    name = os.environ["TZ"].lstrip(":")
    if _is_zone_file(name) or time.daylight:
        return Zone(name, None)
    return Zone(str(timezone(timedelta(seconds=-time.timezone))), None)


def _is_zone_file(name: str) -> bool:
    return os.path.isfile(os.path.join(os.environ.get("TZDIR") or "/usr/share/zoneinfo", name))


def _remark_on_tz(zone: Zone) -> str:
    """A remark for when the zone that was used is not what TZ seems to say."""
    written = os.environ.get("TZ", "").lstrip(":")
    if zone.info or written in ("", zone.name):
        return ""
    is_rule = re.fullmatch(r"([A-Za-z]{3,}|<.+>)[+-]?[0-9:]+", written)
    if is_rule or time.timezone:
        return f", from TZ={written[:40]}"
    return f", as TZ={written[:40]} is unknown"


def _parse_days(option: str, text: str, today: date) -> tuple[date, date]:
    """The first and last day that the text names. `7d` is the first of the last seven days."""
    word = text.strip().lower()
    try:
        if word in ("today", "yesterday"):
            first = last = today - timedelta(days=word == "yesterday")
        elif span := re.fullmatch(r"([1-9][0-9]{0,4}) ?([dw])", word):
            first = last = today - timedelta(days=int(span[1]) * (7 if span[2] == "w" else 1) - 1)
        elif week := re.fullmatch(r"([0-9]{4})-?w([0-9]{1,2})", word):
            first, last = (date.fromisocalendar(int(week[1]), int(week[2]), day) for day in (1, 7))
        elif month := re.fullmatch(r"([0-9]{4})-([0-9]{2})", word):
            first = date(int(month[1]), int(month[2]), 1)
            last = _end_of_month(first)
        elif re.fullmatch(r"(19|20)[0-9]{2}", word):
            first, last = date(int(word), 1, 1), date(int(word), 12, 31)
        else:
            first = last = date.fromisoformat(word.upper())
    except (ValueError, OverflowError):
        raise UserError(f"{option} {text[:100]!r} is not a day. Use {_EXAMPLES}") from None
    return min(max(first, _FIRST_DAY), _LAST_DAY), min(max(last, _FIRST_DAY), _LAST_DAY)


def _end_of_month(first: date) -> date:
    return (first + timedelta(days=31)).replace(day=1) - timedelta(days=1)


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

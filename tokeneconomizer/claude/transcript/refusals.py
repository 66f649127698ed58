"""The row that Claude Code writes when a subscription's limit refuses a request."""

import re
from datetime import datetime, timedelta, tzinfo

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import moment, table, text
from tokeneconomizer.claude.tool_result import content_text

REFUSED = "refused"
OVERAGE_USED_UP = "overage_used_up"  # refused, since the paid extra usage has run out too
FABLE = "seven_day_overage_included"  # the API's name for that model's own limit

_KIND = re.compile(r"[a-z0-9_]{1,40}")
_NO_OVERAGE_LEFT = re.compile(r"out_of_credits|spend|disabled_until")  # else it was never on

# Before a row had `quotaLimits`, only its wording told. Some hosts name no limit, or no time.
_SAYS_REFUSED = re.compile(
    r"(?:You've (?:hit|reached) your|You're out of) ([^·∙.]*)|([\w -]{0,30})limit reached", re.I
)
_SAYS_NO_OVERAGE_LEFT = re.compile(r"extra usage|credits|spend", re.I)
_KIND_BY_WORD = {
    "opus": "seven_day_opus",
    "sonnet": "seven_day_sonnet",
    "fable": FABLE,
    "weekly": "seven_day",
    "session": "five_hour",
    "5-hour": "five_hour",
}
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_RESET = re.compile(
    rf"resets (?:at )?(?:(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?)(?:, \d{{4}})?(?:,| at) )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))?\s?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]+)\))?"
)


def of_row(row: Json, at: float) -> Json | None:
    """A `limit_status` record's fields, for a row with the error `rate_limit`.

    None if no plan's limit refused, as with an API key or a busy server.
    """
    told = table(row.get("quotaLimits"))
    if told.get("status") == "rejected":
        return {
            "window": kind_of(told.get("rateLimitType")),
            "status": status_of(told.get("overageDisabledReason")),
            "resets_at": moment(told.get("resetsAt")),
        }
    said = content_text(table(row.get("message")).get("content"))[:500]
    if not (found := _SAYS_REFUSED.match(said)):
        return None
    words = (found[1] or found[2] or "").lower()
    if "fast" in words:
        return None  # requests go on at the usual speed
    return {
        "window": next((kind for word, kind in _KIND_BY_WORD.items() if word in words), ""),
        "status": OVERAGE_USED_UP if _SAYS_NO_OVERAGE_LEFT.search(words) else REFUSED,
        "resets_at": _reset_in(said, at),
    }


def kind_of(claim: object) -> str:
    return text(claim) if _KIND.fullmatch(text(claim)) else ""


def status_of(why_no_overage: object) -> str:
    return OVERAGE_USED_UP if _NO_OVERAGE_LEFT.search(text(why_no_overage)) else REFUSED


def _reset_in(said: str, at: float) -> float | None:
    """The first time from `at` on that fits words such as "resets Jan 2, 5:30pm (Asia/Tokyo)"."""
    if not (found := _RESET.search(said)):
        return None
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "p")
    named = found["month"] and (_MONTHS.index(found["month"]) + 1, int(found["day"]))
    try:
        first = datetime.fromtimestamp(at, _zone(found["zone"]))
        first = first.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
        days = (first + timedelta(days=count) for count in range(367))
        times = (day.timestamp() for day in days if named in (None, (day.month, day.day)))
        return moment(next((time for time in times if time > at - 60), None))  # seconds are cut
    except (ValueError, OverflowError, OSError):
        return None


def _zone(name: str | None) -> tzinfo | None:
    """None is the local zone, which the host used too if it ran on this machine."""
    import zoneinfo  # few rows need it, and it is slow to import

    try:
        return zoneinfo.ZoneInfo(name) if name else None
    except (KeyError, ValueError, OSError):
        return None

"""A subscription's limits, as Claude Code tells the mod and the status line of them."""

from tokeneconomizer.base.values import Frozen, moment, number, table, tables, text
from tokeneconomizer.claude.transcript.rows import epoch_seconds

SECONDS = {"five_hour": 5 * 3600, "seven_day": 7 * 86_400}  # a gateway can have other kinds
LONGEST_SECONDS = max(SECONDS.values())
FULL = 100.0  # percent
DRIFT_SECONDS = 600  # resets that are this close are one window's
_NAMES = {"five_hour": "5-hour", "seven_day": "weekly", "overage": "extra usage", "": "usage"}
_LONGEST_KIND = 40
# A plan's counter stops near 100, and a gateway's can run far past it. More is no percentage.
_MOST_PERCENT_OF_A_PLAN, _MOST_PERCENT = 150, 1000


class Reading(Frozen):
    kind: str = ""
    percent_used: float = 0.0
    resets_at: float | None = None  # in epoch seconds, like `read_at`
    read_at: float = 0.0
    session: str = ""

    @property
    def name(self) -> str:
        return name_of(self.kind)

    @property
    def started_at(self) -> float | None:
        length = SECONDS.get(self.kind)
        return self.resets_at - length if self.resets_at and length else None

    @property
    def is_plausible(self) -> bool:
        most = _MOST_PERCENT_OF_A_PLAN if self.kind in SECONDS else _MOST_PERCENT
        return bool(self.kind) and 0 <= self.percent_used <= most

    def is_current(self, now: float) -> bool:
        """With no time for its reset, it is trusted for as long as the shortest window lasts."""
        return now < (self.resets_at or self.read_at + min(SECONDS.values()))


def name_of(kind: str) -> str:
    plain = kind.removesuffix("_limit").replace("seven_day_", "weekly ")
    return _NAMES.get(kind) or plain.replace("_", " ")


def from_mod(windows: object, now: float) -> list[Reading]:
    found = (
        _reading(each.get("kind"), each.get("percentUsed"), each.get("resetsAt"), now)
        for each in tables(windows)
    )
    return list(filter(None, found))


def from_status_line(windows: object, now: float) -> list[Reading]:
    found = (
        _reading(kind, table(each).get("used_percentage"), table(each).get("resets_at"), now)
        for kind, each in table(windows).items()
    )
    return list(filter(None, found))


def _reading(kind: object, percent: object, reset: object, now: float) -> Reading | None:
    name, used = text(kind)[:_LONGEST_KIND], number(percent)
    if used is None:
        return None
    resets_at = moment(epoch_seconds(reset) if isinstance(reset, str) else reset)
    found = Reading(kind=name, percent_used=used, resets_at=resets_at, read_at=now)
    return found if found.is_plausible else None

"""A subscription's limits, as Claude Code tells the mod and the status line of them."""

from tokeneconomizer.base.values import Frozen, moment, number, table, tables, text
from tokeneconomizer.claude.transcript.rows import epoch_seconds

SECONDS = {"five_hour": 5 * 3600, "seven_day": 7 * 86_400}  # a gateway can have other kinds
_NAMES = {"five_hour": "5-hour", "seven_day": "weekly"}
_LONGEST_KIND = 40


class Reading(Frozen):
    kind: str = ""
    percent_used: float = 0.0
    resets_at: float | None = None  # in epoch seconds, like `read_at`
    read_at: float = 0.0

    @property
    def name(self) -> str:
        return _NAMES.get(self.kind) or self.kind.removesuffix("_limit").replace("_", " ")

    @property
    def started_at(self) -> float | None:
        length = SECONDS.get(self.kind)
        return self.resets_at - length if self.resets_at and length else None

    def is_current(self, now: float) -> bool:
        """With no time for its reset, it is trusted for as long as the shortest window lasts."""
        return now < (self.resets_at or self.read_at + min(SECONDS.values()))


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
    if not name or used is None:
        return None
    resets_at = moment(epoch_seconds(reset) if isinstance(reset, str) else reset)
    return Reading(kind=name, percent_used=used, resets_at=resets_at, read_at=now)

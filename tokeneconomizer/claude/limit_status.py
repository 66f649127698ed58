"""What no percentage shows: that a limit refused a request, or let it pass as paid extra usage.

A refusal has a row in the transcript. Extra usage shows only in a reply's headers.
"""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import Frozen, moment, number, table, text
from tokeneconomizer.claude.rate_limits import LONGEST_SECONDS, SECONDS
from tokeneconomizer.claude.transcript import refusals

OVERAGE = "overage"  # the request passed, as paid extra usage
ALLOWED = "allowed"

_WEEKLY = "seven_day_"  # and a model's name, for that model's own limit
_OF_NO_MODEL = ("seven_day_oauth_apps", "seven_day_cowork")


class LimitStatus(Frozen):
    kind: str = ""  # of the limit; empty where the host did not say
    status: str = ALLOWED
    resets_at: float | None = None  # in epoch seconds, like `at`
    at: float = 0.0
    session: str = ""
    agent: str = ""

    @property
    def is_refusal(self) -> bool:
        return self.status in (refusals.REFUSED, refusals.OVERAGE_USED_UP)

    @property
    def model(self) -> str:
        """The family of models whose own limit it is. Empty for a limit of all."""
        if self.kind == refusals.FABLE:
            return "fable"
        is_own = self.kind.startswith(_WEEKLY) and self.kind not in _OF_NO_MODEL
        return self.kind.removeprefix(_WEEKLY) if is_own else ""

    def covers(self, model: str) -> bool:
        return self.model in model.lower()

    def is_current(self, now: float) -> bool:
        """With no time for its reset, it is trusted for as long as its window can last."""
        return now < (self.resets_at or self.at + SECONDS.get(self.kind, LONGEST_SECONDS))

    def to_record(self) -> Json:
        fields = {"window": self.kind, "status": self.status, "resets_at": self.resets_at}
        return fields | {"ts": self.at}


def of_reply(reply: Json, now: float) -> LimitStatus | None:
    """`reply` is from hooks/limits.js. None where it says nothing of the plan's limits."""
    said, code = table(reply.get("headers")), reply.get("code")
    at = min((number(reply.get("at")) or 0) / 1000 or now, now)
    if code == 200 and text(said.get("status")).startswith(ALLOWED):
        return LimitStatus(at=at)
    if said.get("status") != "rejected":
        return None
    kind, reset = refusals.kind_of(said.get("representative-claim")), text(said.get("reset"))
    resets_at = moment(int(reset)) if reset.isdecimal() and len(reset) < 20 else None
    found = LimitStatus(kind=kind, resets_at=resets_at, at=at)
    if code == 200 and text(said.get("overage-status")).startswith(ALLOWED):
        return found.but(status=OVERAGE)
    # As for the host, a 429 that names no limit only means that the server is busy.
    if code == 429 and kind:
        return found.but(status=refusals.status_of(said.get("overage-disabled-reason")))
    return None

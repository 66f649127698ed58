"""Which of a conversation's requests went back to an earlier point of it, by the ledger alone."""

from bisect import bisect_right

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.ledger.schema import AT_SUMMARY


class Rewinds:
    """`compactions` has their records, by the place of the request that followed."""

    def __init__(
        self, requests: list[BilledRequest], events: list[Json], compactions: dict[int, Json]
    ) -> None:
        self._requests, times = requests, [request.time for request in requests]
        told = {bisect_right(times, e["ts"]): e for e in events if e["kind"] == "continuation"}
        # By a request's place, that of the first one that it takes out of the conversation.
        self.replaced: dict[int, int] = {}
        # A request that goes back to just after a compaction follows it too.
        self.compactions = dict(compactions)
        self._live = live = [0]  # the places of the requests that the conversation still has
        for at in range(1, len(requests)):
            if (kept := self._kept(at, told.get(at))) < len(live):
                self.replaced[at] = gone = live[kept]
                del live[kept:]
                if gone in self.compactions and requests[at].context < requests[live[-1]].context:
                    self.compactions.setdefault(at, self.compactions[gone])
            live.append(at)

    def _kept(self, at: int, told: Json | None) -> int:
        """How many of the live requests the one at this place follows."""
        requests, live = self._requests, self._live
        request, last = requests[at], requests[live[-1]]
        if told and told["tokens"]:
            return self._up_to(told["tokens"]) or len(live)
        if at in self.compactions:
            return self._up_to(self.compactions[at]["before"], with_output=True) or len(live)
        if request.tokens.cache_read <= last.context <= request.context:
            return len(live)
        if told and told["reason"] != AT_SUMMARY:
            return 0
        # With no record the cache shows it: a request reads just what the one before it sent.
        if not told and (kept := self._up_to(request.tokens.cache_read)):
            return kept
        latest = next((n for n in range(len(live))[::-1] if live[n] in self.compactions), 0)
        # Or else it has less than the second request after the latest compaction had.
        second = requests[live[min(latest + 1, len(live) - 1)]]
        return latest if latest and (told or request.context < second.context) else len(live)

    def _up_to(self, size: int | None, *, with_output: bool = False) -> int:
        """The number of live requests up to the latest of this size; 0 if there is none."""
        for count in range(len(self._live), 0, -1):
            request = self._requests[self._live[count - 1]]
            if request.context + with_output * request.tokens.output == size:
                return count
        return 0

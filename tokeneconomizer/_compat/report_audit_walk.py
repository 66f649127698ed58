from collections.abc import Callable
from contextlib import nullcontext

from tokeneconomizer._compat.report_audit_replay import Replay
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.requests import Requests
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.ledger import traces


class Walk:
    def __init__(
        self,
        requests: Requests,
        tally: Tally,
        replay: Replay,
        projects: dict[str, str],
        deadline: float,
    ) -> None:
        self._requests, self._tally, self._replay = requests, tally, replay
        self._history = History(requests.ledger, requests.selection, deadline)
        self.size, self.complete = self._history.unread_bytes, True

    def run(self, advance: Callable[[int], None]) -> None:
        history = self._history
        history.refresh(lambda _: nullcontext(advance))
        for path, summary in history.summaries():
            if not history.out_of_time() and (packed := history.trace(path)):
                trace = traces.unpack(packed)
                matched = self._requests.match(trace)
                self._requests.claim_all([request.number for request in matched if request.number])
                pricing = Pricing(trace, matched, self._tally)
                pricing.book()
                self._replay.take(pricing, summary.session, self._replay.intercepted)
                self._tally.used.update(summary.used)
        for request in self._requests.unclaimed():
            self._tally.book_unread(request)
        self.complete = history.complete

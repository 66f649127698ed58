"""One session's costs: its requests from the ledger, and its context's items from its trace."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from tokeneconomizer.base.outcomes import CONTINUATION, DIRECT_SKIP
from tokeneconomizer.cost import prompts
from tokeneconomizer.cost.history import History
from tokeneconomizer.cost.pricing import Pricing
from tokeneconomizer.cost.prompts import PromptCost
from tokeneconomizer.cost.requests import BilledRequest, Requests, follow_main_agent, of_ledger
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import DIGESTS, PREFIX, RECALLS, REMAINDER, SUMMARIES, Item, Trace
from tokeneconomizer.governor.timing import FOLD, SUMMARY
from tokeneconomizer.ledger import receipts, traces
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.settings.sections import ColdCache, Weights


class Carried(NamedTuple):
    """Something in the context, with what all the requests that carried it paid for it."""

    item: Item
    cost: float
    requests: int
    joined: int  # the number of the request after which it came; 0 is before the first
    message: str = ""  # that request's id
    place: int = 0  # among the items between that request and the next


class SessionCost:
    """`requests` are the main agent's in the period, and the marks are by their places there.

    Without a transcript there is no `path` and nothing `carried`, and the marks are those that
    the hooks recorded.
    """

    def __init__(
        self, ledger: Index, selection: Selection, session: str, history: History, weights: Weights
    ) -> None:
        self.id, self.path, self._tally = session, "", Tally(weights, ColdCache())
        self.carried: list[Carried] = []
        self.prompts: set[int] = set()
        self.compactions: dict[int, str] = {}  # FOLD or SUMMARY
        self.recalls: Counter[int] = Counter()
        self._agent_calls: Counter[int] = Counter()
        self.subagent_starts: dict[str, float] = {}
        billed = of_ledger(ledger, selection, session)
        self.requests = [request for request in follow_main_agent(billed) if request.in_period]
        for request in billed:
            if request.agent:
                self.subagent_starts.setdefault(request.agent, request.time)
        if trace := self._find_trace(history):
            self._take_trace(trace, Requests(ledger, selection).match(trace))
        else:
            self._take_records(ledger, selection)
        # The transcript knows more of the main agent's requests than the ledger does.
        main = {request.number: request for request in self.requests}
        self._billed = [main.get(each.number, each) for each in billed if each.in_period]

    def by_prompt(self) -> tuple[list[PromptCost], PromptCost]:
        starts = {place: self.requests[place] for place in self.prompts}
        return prompts.by_prompt(starts, self._agent_calls, self._billed, self._tally.cost)

    @property
    def misses(self) -> dict[int, BilledRequest]:
        """By place, the requests that wrote a lost cache again."""
        return {place: each for place, each in enumerate(self.requests) if each.rewritten}

    def rewrite_cost(self, request: BilledRequest) -> float:
        return request.rewritten * self._tally.write_price(request)

    def made_by(self, time: float) -> int:
        """How many of the requests had been made."""
        return bisect_right(self.requests, time, key=lambda request: request.time)

    def _find_trace(self, history: History) -> Trace | None:
        """Where several folders have a copy of the transcript, the longest counts."""
        own = {p: s for p, s in history.summaries() if s.session == self.id and not s.agent}
        path = max(own, key=lambda each: own[each].requests, default="")
        if not (path and (packed := history.trace(path))):
            return None
        self.path = path
        trace: Trace = traces.unpack(packed)
        return trace

    def _take_trace(self, trace: Trace, matched: list[BilledRequest]) -> None:
        places = {request.number: place for place, request in enumerate(self.requests)}
        numbers = [0]
        for turn, request in zip(trace.turns, matched, strict=True):
            place = places.get(request.number)
            numbers.append(numbers[-1] if place is None else place + 1)
            if place is None:  # such as what a fork or a resumed session took over
                request.in_period = False
                continue
            self.requests[place] = request  # the transcript knows more of why a cache was lost
            if turn.agents:
                self._agent_calls[place] = turn.agents
            if turn.at_prompt:
                self.prompts.add(place)
            if turn.compaction:
                self.compactions[place] = FOLD if turn.folded else SUMMARY
            self.recalls.update(place for item in turn.items if item.account == RECALLS)
        pricing = Pricing(trace, matched, self._tally)
        carried = [*_items(trace, pricing, numbers), self._prefix(trace, pricing)]
        self.carried = sorted((c for c in carried if c.cost >= 1), key=lambda c: -c.cost)

    def _prefix(self, trace: Trace, pricing: Pricing) -> Carried:
        """As one item, of its size in the end."""
        pricing.book_prefix()
        size = sum(item.tokens for items in trace.prefixes[-1:] for item in items)
        cost = sum(self._tally.tokens.values())
        return Carried(Item((PREFIX, "", ""), size), cost, len(self.requests), 0)

    def _take_records(self, ledger: Index, selection: Selection) -> None:
        for event in receipts.events(ledger, self.id):
            time = event["at"] or event["ts"]
            place = self.made_by(time)
            if event["agent"] or time < (selection.since or 0):
                continue
            if place and receipts.is_recall(event):
                self.recalls[place - 1] += 1
            if place == len(self.requests):
                continue
            if event["outcome"] in (CONTINUATION, DIRECT_SKIP):
                self.prompts.add(place)
            elif event["kind"] == "compaction":
                self.compactions[place] = event["method"] or SUMMARY
                self.requests[place].rewritten = 0  # what it writes is new


def _items(trace: Trace, pricing: Pricing, numbers: list[int]) -> Iterator[Carried]:
    """All that one compaction kept is one item."""
    messages = ["", *(turn.id for turn in trace.turns)]
    stretches = pricing.stretches()
    for (items, carry, _), number, message in zip(stretches, numbers, messages, strict=True):
        for account in (DIGESTS, SUMMARIES):
            kept = Item(account, sum(item.tokens for item in items if item.account == account))
            yield Carried(kept, carry.cost(kept), carry.requests, number)
        for place, item in enumerate(items):
            if item.account not in (DIGESTS, SUMMARIES) and item.account[0] != REMAINDER:
                yield Carried(item, carry.cost(item), carry.requests, number, message, place)

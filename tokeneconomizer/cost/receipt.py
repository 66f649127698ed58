"""What the plugin avoided in one session, net, from what the ledger says really happened.

The session is replayed with one mechanism after another taken back. A mechanism is credited with
what taking it back adds to the cost, so the lines add up to the whole difference.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tokeneconomizer import mechanisms
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.claude import models, window
from tokeneconomizer.cost.replay import Assumptions, Policy, Replay, scenarios
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.requests import BilledRequest, of_ledger
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, MANUAL, Turn
from tokeneconomizer.governor.deferral import SEARCH_OUTPUT_TOKENS
from tokeneconomizer.governor.timing import FOLD
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.database import QUARTER_SECONDS
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.receipts import Row
from tokeneconomizer.ledger.reconcile import UNLISTED
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD, SEPARATE_OVERHEAD
from tokeneconomizer.settings.sections import ColdCache, Weights

# For each scenario: a size that comes from bytes is off by this factor, and a local answer stands
# for this many tokens of Claude's output.
_SIZE_FACTORS, _ANSWER_TOKENS = (1.0, 0.7, 1.2), (200, 50, 400)
DEFERRAL, COMPACTIONS, FILTERS, ANSWERS = (
    mechanisms.named(name).line for name in ("deferral", "compaction", "compression", "routing")
)
_HOOK_SECONDS = 30
_LAST_REQUEST_SECONDS = 3_600  # a request this long after the last record ran without the plugin

Book = Callable[[float, str, float], None]  # a time, a mechanism, and the tokens avoided


def keep(ledger: Index, sessions: list[str], weights: Weights, stamp: str) -> None:
    """Work out these sessions' receipts, inside the index's `write`."""
    tally, everything = Tally(weights, ColdCache()), Selection(all_sessions=True)
    for session in sessions:
        requests = of_ledger(ledger, everything, session)
        receipts.keep(
            ledger, session, stamp, _rows(requests, receipts.events(ledger, session), tally)
        )


def _rows(requests: list[BilledRequest], events: list[Json], tally: Tally) -> list[Row]:
    sums: defaultdict[tuple[int, str], list[float]] = defaultdict(lambda: [0.0] * 4)

    def column(number: int) -> Book:
        def book(time: float, mechanism: str, amount: float) -> None:
            if amount and mechanism:
                sums[int(time // QUARTER_SECONDS) * QUARTER_SECONDS, mechanism][number] += amount

        return book

    if not (actions := [action for action in _actions(events) if action[1]]):
        return []
    for action in actions:
        column(0)(*action)
    until = events[-1]["ts"] + _LAST_REQUEST_SECONDS
    by_agent: defaultdict[str, list[BilledRequest]] = defaultdict(list)
    for request in requests:
        if request.source == "response" and request.context and request.time < until:
            by_agent[request.agent].append(request)
    summary = _summary_cost(requests, events, tally)
    cases = zip(scenarios(Assumptions()).values(), _SIZE_FACTORS, _ANSWER_TOKENS, strict=True)
    for number, case in enumerate(map(_Case._make, cases), 1):
        _book_local_models(by_agent.get("", []), events, tally, case, column(number))
        for agent, own in by_agent.items():
            its = [event for event in events if event["agent"] == agent]
            _Undoing(own, its, tally, case, column(number)).run(summary)
    return [(*key, int(times), a, b, c) for key, (times, a, b, c) in sums.items()]


class _Case(NamedTuple):
    assumed: Assumptions
    size_factor: float
    answer_tokens: int


def _actions(events: list[Json]) -> Iterator[tuple[float, str, int]]:
    """A time, a line, and how often its mechanism acted. A guard counts only where it cost."""
    for event in events:
        acting = None if event["kind"] == "guard" else mechanisms.acting_in(event.get)
        if acting:
            yield event["ts"], acting.line, len(event["tools"]) or 1
        elif event["overhead"]:
            yield event["ts"], _payer(event), int(_payer(event) != COMPACTIONS)
        elif receipts.is_recall(event):
            yield event["ts"], COMPACTIONS, 0


def _payer(event: Json) -> str:
    """The line that is charged with a record's overhead."""
    if event["kind"] != "guard":
        return ANSWERS
    # Another version of the plugin may have written it. Its cost is real, and is shown as unknown.
    mechanism = mechanisms.BY_NAME.get(event["mechanism"])
    return mechanism.line if mechanism else mechanisms.UNKNOWN_LINE


def _injected(event: Json) -> int:
    return event["overhead"].get(INJECTED_OVERHEAD) or 0


def _summary_cost(requests: list[BilledRequest], events: list[Json], tally: Tally) -> float | None:
    """Of one summary's request, once the host's totals have told it. It takes in side requests."""
    unlisted = [request for request in requests if request.source == UNLISTED]
    summaries = (e for e in events if e["kind"] == "compaction" and e["method"] != FOLD)
    times = [event["at"] or event["ts"] for event in summaries]
    # Such a row bears the time of the last summary that it covers, which precedes the record's.
    if not (times and unlisted and unlisted[-1].time >= times[-1] - _HOOK_SECONDS):
        return None
    cost = sum(map(tally.cost, unlisted)) / len(times)
    if any(request.tokens.placeholders for request in requests):
        # The totals also make up for those counts, so they only bound the summary's.
        output = sum(request.tokens.output for request in unlisted) / len(times)
        cost -= tally.weights.output * max(output - Assumptions().summary, 0)
    return cost


def _book_local_models(
    requests: list[BilledRequest], events: list[Json], tally: Tally, case: _Case, book: Book
) -> None:
    """A local answer spares one request, unless the user then asks Claude after all."""
    times, spared = [request.time for request in requests], 0.0
    for event in events:
        own = sum(event["overhead"].get(name) or 0 for name in SEPARATE_OVERHEAD)
        book(event["ts"], _payer(event), -own * tally.weights.overhead)
        if event["outcome"] == DIRECT:
            spared = tally.weights.output * case.answer_tokens
            if requests:
                near = requests[max(bisect_right(times, event["ts"]) - 1, 0)]
                spared += tally.weights_of(near.model).cache_read * near.context
            book(event["ts"], ANSWERS, spared)
        elif event["reason"] == "answer_rejected":
            book(event["ts"], ANSWERS, -spared)


class _Undoing:
    """One agent's requests, from which each step takes one more mechanism back."""

    def __init__(
        self,
        requests: list[BilledRequest],
        events: list[Json],
        tally: Tally,
        case: _Case,
        book: Book,
    ) -> None:
        self._events, self._case, self._book = events, case, book
        self._times, self._model = [request.time for request in requests], requests[-1].model
        self._tokens_per_byte = case.size_factor / models.named(self._model).bytes_per_token
        self._compactions = {
            at: event
            for event in events
            if event["kind"] == "compaction"
            and 0 < (at := bisect_right(self._times, event["at"] or event["ts"])) < len(requests)
        }
        at_the_start = (event for event in events if event["ts"] < requests[0].time)
        prefix = max(requests[0].context - sum(map(_injected, at_the_start)), 0)
        self._requests: list[ReplayRequest] = []
        for at, request in enumerate(requests):
            request.follow(requests[at - 1] if at else None)
            turn = Turn("", "", request.time, request.time, request.model, (), request.context)
            turn.compaction = MANUAL if at in self._compactions else ""
            last = self._requests[-1] if at else None
            self._requests.append(ReplayRequest(turn, request, prefix, last, tally))
        self._policy = Policy(as_it_was=False)
        self._costs = self._replayed()

    def run(self, summary_cost: float | None) -> None:
        self._undo_injected_text()
        self._undo_filters()
        self._undo_deferral()
        self._undo_compactions(summary_cost)
        self._undo_recalls()

    def _undo_injected_text(self) -> None:
        for mechanism in mechanisms.LINES:
            own = (
                event for event in self._events if _injected(event) and _payer(event) == mechanism
            )
            self._put_back(mechanism, [(event, -_injected(event)) for event in own])

    def _undo_filters(self) -> None:
        rate, changes = self._tokens_per_byte, []
        for event in self._events:
            if event["readback"]:
                changes.append((event, -(event["sent_bytes"] or 0) * rate))
                self._charge_a_request(event, FILTERS)
            elif event["intercepted"]:
                changes.append(
                    (event, ((event["host_bytes"] or 0) - (event["sent_bytes"] or 0)) * rate)
                )
        self._put_back(FILTERS, changes)

    def _undo_deferral(self) -> None:
        deferred: Json = next((e["tools"] for e in self._events if e["kind"] == "deferral"), {})
        unloaded = {tool: (n or 0) * self._case.size_factor for tool, n in deferred.items()}
        if not unloaded:
            return
        self._policy = self._policy._replace(prefix_change=sum(unloaded.values()))
        for event in self._events:
            if event["tool"] in unloaded:  # from its first use on, the schema was carried anyway
                self._request_before(event).removed -= unloaded.pop(event["tool"])
                self._charge_a_request(event, DEFERRAL)
        self._credit(DEFERRAL)

    def _undo_compactions(self, summary_cost: float | None) -> None:
        assumed = self._case.assumed
        ours = [at for at, event in self._compactions.items() if event["cause"] == "plugin"]
        for at in ours:
            request, before = self._requests[at], self._requests[at - 1]
            measured = self._read_again(at)
            request.compaction, left = AUTO, float(max(assumed.reread, measured))
            price = before.write_price if request.cold else before.read_price
            estimate = (
                price * (before.prefix + before.body) + request.output_price * assumed.summary
            )
            if self._compactions[at]["method"] != FOLD:
                self._book(self._times[at], COMPACTIONS, -(summary_cost or estimate))
            for number, later in enumerate(self._requests[at + 1 : self._next_compaction(at)]):
                later.only_rereads = number < assumed.requests
                if later.only_rereads or measured:
                    later.reread = min(max(later.growth, 0.0), left)
                    left -= later.reread
        if ours:
            largest = round(max(request.prefix + request.body for request in self._requests))
            host = window.in_force([], {}, self._model, largest=largest)
            self._policy = self._policy._replace(host_compacts_at=host.compacts_at)
            self._credit(COMPACTIONS)

    def _next_compaction(self, at: int) -> int:
        return next((later for later in self._compactions if later > at), len(self._requests))

    def _read_again(self, at: int) -> int:
        """The governor measures this, but only when another compaction is due."""
        ends = [*self._times, math.inf][self._next_compaction(at)]
        between = (event for event in self._events if self._times[at] < event["ts"] < ends)
        return max((event["tokens"] or 0 for event in between), default=0)

    def _undo_recalls(self) -> None:
        recalls = [event for event in self._events if receipts.is_recall(event)]
        # One request can make several, and those that are taken to reread are charged already.
        for request, event in {self._request_before(each): each for each in recalls}.items():
            if not request.only_rereads:
                self._charge_a_request(event, COMPACTIONS)
        sizes = [(each, -(each["sent_bytes"] or 0) * self._tokens_per_byte) for each in recalls]
        self._put_back(COMPACTIONS, sizes)

    def _put_back(self, mechanism: str, changes: list[tuple[Json, float]]) -> None:
        for event, tokens in changes:
            if (following := bisect_right(self._times, event["ts"])) < len(self._requests):
                self._requests[following].removed += tokens
        if changes:
            self._credit(mechanism)

    def _charge_a_request(self, event: Json, mechanism: str) -> None:
        request = self._request_before(event)
        cost = (
            request.read_price * (request.prefix + request.body)
            + request.output_price * SEARCH_OUTPUT_TOKENS
        )
        self._book(event["ts"], mechanism, -cost)

    def _request_before(self, event: Json) -> ReplayRequest:
        return self._requests[max(bisect_right(self._times, event["ts"]) - 1, 0)]

    def _credit(self, mechanism: str) -> None:
        before, self._costs = self._costs, self._replayed()
        for time, was, would_be in zip(self._times, before, self._costs, strict=True):
            self._book(time, mechanism, would_be - was)

    def _replayed(self) -> list[float]:
        replay = Replay(self._policy, self._case.assumed)
        replay.run(self._requests)
        return replay.costs

"""What the plugin avoided in one session, net, from what the ledger says really happened.

The session is replayed with one mechanism after another taken back. A mechanism is credited with
what taking it back adds to the cost, so the lines add up to the whole difference.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from tokeneconomizer import mechanisms
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.cost import host_compacting, summary_requests
from tokeneconomizer.cost.host_compacting import Host
from tokeneconomizer.cost.requests import BilledRequest, follow_main_agent, of_ledger
from tokeneconomizer.cost.summary_requests import SummaryRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.undoing import (
    ANSWERS,
    CASES,
    COMPACTIONS,
    PINGS,
    Book,
    Case,
    Undoing,
    payer,
)
from tokeneconomizer.cost.windows import Known, Windows
from tokeneconomizer.governor.state import PLUGIN
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.database import QUARTER_SECONDS
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.receipts import Row
from tokeneconomizer.ledger.schema import PING
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import SEPARATE_OVERHEAD
from tokeneconomizer.settings.sections import ColdCache, Weights

_GUARDS = mechanisms.named("loops").line
_COUNTED_BY_COST = (_GUARDS, ANSWERS, mechanisms.UNKNOWN_LINE)
_LAST_REQUEST_SECONDS = 3_600  # a request this long after the last record ran without the plugin
_MOST_FORKS = 20  # in a line of descent

Sums = defaultdict[tuple[int, str], float]  # by quarter and line


def keep(ledger: Index, sessions: list[str], weights: Weights, stamp: str) -> None:
    """Work out these sessions' receipts, inside the index's `write`."""
    tally, history = Tally(weights, ColdCache()), cache(lambda: host_compacting.in_ledger(ledger))
    for session in sessions:
        receipts.keep(ledger, session, stamp, _Session(ledger, session, tally, history).rows())


def _with_parents(
    ledger: Index, session: str, depth: int = _MOST_FORKS
) -> tuple[list[BilledRequest], list[Json]]:
    """A fork goes on from its parent's context, and so from what the plugin had made of that."""
    requests = of_ledger(ledger, Selection(all_sessions=True), session)
    events = receipts.events(ledger, session)
    parent = next((event["parent"] for event in events if event["parent"]), "")
    if not (parent and requests and depth):
        return requests, events
    earlier, recorded = _with_parents(ledger, parent, depth - 1)
    began = events[0]["ts"]
    if not (earlier := [each for each in earlier if each.time < began and not each.agent]):
        return requests, events
    # A fork records its parent's listings as its own, in case the parent's records are gone.
    own = [e for e in events if e["mechanism"] != "listings" or e["ts"] > requests[0].time]
    return earlier + requests, [e for e in recorded if e["ts"] < began and not e["agent"]] + own


class _Session:
    """One session's requests and records, by agent."""

    def __init__(
        self, ledger: Index, session: str, tally: Tally, history: Callable[[], Windows]
    ) -> None:
        self._session, self._tally, self._history = session, tally, history
        self._billed, events = _with_parents(ledger, session)
        self._own = [event for event in events if event["session"] == session]
        is_fork = any(request.session != session for request in self._billed)
        self._began = self._own[0]["ts"] if is_fork else 0.0  # what came before is the parent's
        self._pings = [r for r in self._billed if r.source == PING and r.session == session]
        until = events[-1]["ts"] + _LAST_REQUEST_SECONDS if events else 0
        self._requests: defaultdict[str, list[BilledRequest]] = defaultdict(list)  # by agent
        for request in self._billed:
            if request.source == "response" and request.context and request.time < until:
                self._requests[request.agent].append(request)
        self._events: defaultdict[str, list[Json]] = defaultdict(list)
        for event in events:
            self._events[event["agent"]].append(event)
        self._main = follow_main_agent(self._requests.pop("", []))
        self._folds = [e for e in events if e["kind"] == "compaction" and e["cause"] == PLUGIN]

    def rows(self) -> list[Row]:
        times: Sums = defaultdict(float)
        for action in (*_actions(self._own), *((ping.time, PINGS, 1) for ping in self._pings)):
            self._booking(times)(*action)
        kinds = {event["kind"] for event in (*self._own, *self._folds)}
        if not (times or kinds & {"guard", "compaction"} or any(_actions(self._own))):
            return []
        known, likely, others = host_compacting.of(self._main, self._events[""], self._history)
        summaries = summary_requests.find(self._main, self._billed, self._events[""], self._tally)

        def of_main(case: Case, host: Host) -> Sums:
            sums: Sums = defaultdict(float)
            if self._main:
                undoing = Undoing(
                    self._main, self._events[""], self._tally, case, self._booking(sums)
                )
                undoing.run(host, summaries)
            return sums

        columns = [of_main(CASES[0], likely)]
        for case, pick in zip(CASES[1:], (min, max), strict=True):
            tried = (of_main(case, host) for host in (likely, *others))
            columns.append(pick(tried, key=lambda sums: sum(sums.values())))
        for case, sums in zip(CASES, columns, strict=True):
            self._book_the_rest(case, self._booking(sums))
        keys = {key for sums in (times, *columns) for key in sums}
        usual, worse, better = columns
        rows: list[Row] = [(*k, int(times[k]), usual[k], worse[k], better[k]) for k in keys]
        quarters = [quarter for quarter, line in keys if line == COMPACTIONS]
        return rows + [
            (q, note, 0, 0, 0, 0) for note in self._notes(known, summaries) for q in quarters
        ]

    def _booking(self, sums: Sums) -> Book:
        def book(time: float, mechanism: str, amount: float) -> None:
            if amount and mechanism and time >= self._began:
                sums[int(time // QUARTER_SECONDS) * QUARTER_SECONDS, mechanism] += amount

        return book

    def _book_the_rest(self, case: Case, book: Book) -> None:
        _book_local_models(self._main, self._own, self._tally, case, book)
        for ping in self._pings:
            book(ping.time, PINGS, -self._tally.cost(ping))
        for agent, own in self._requests.items():
            Undoing(own, self._events[agent], self._tally, case, book).run()

    def _notes(self, known: Known | None, summaries: list[SummaryRequest]) -> Iterator[str]:
        if not self._folds and any(each.is_ours and each.costs[0] for each in summaries):
            yield receipts.FAILED_SUMMARY
        if known and self._folds:
            yield f"{receipts.WINDOW} {known.source} {known.compacts_at or 0}"
        if any(event["unsent"] is None for event in self._folds):
            yield receipts.ASSUMED_REREADING


def _actions(events: list[Json]) -> Iterator[tuple[float, str, int]]:
    """A time, a line, and how often its mechanism acted. A guard counts only where it cost.

    Pings are counted by their requests, and compactions by their own records.
    """
    for event in events:
        acting = mechanisms.acting_in(event.get)
        if acting and event["kind"] == "guard" and acting.line in (_GUARDS, PINGS, COMPACTIONS):
            acting = None
        if acting:
            yield event["ts"], acting.line, len(event["tools"]) or 1
        elif event["overhead"]:
            yield event["ts"], payer(event), int(payer(event) in _COUNTED_BY_COST)
        elif receipts.is_recall(event):
            yield event["ts"], COMPACTIONS, 0


def _book_local_models(
    requests: list[BilledRequest], events: list[Json], tally: Tally, case: Case, book: Book
) -> None:
    """A local answer spares one request, unless the user then asks Claude after all."""
    times, spared = [request.time for request in requests], 0.0
    for event in events:
        own = sum(event["overhead"].get(name) or 0 for name in SEPARATE_OVERHEAD)
        book(event["ts"], payer(event), -own * tally.weights.overhead)
        if event["outcome"] == DIRECT:
            spared = tally.weights.output * case.answer_tokens
            if requests:
                near = requests[max(bisect_right(times, event["ts"]) - 1, 0)]
                spared += tally.weights_of(near.model).cache_read * near.context
            book(event["ts"], ANSWERS, spared)
        elif event["reason"] == "answer_rejected":
            book(event["ts"], ANSWERS, -spared)

"""What the plugin avoided in one session, net, from what the ledger says really happened.

The session is replayed with one mechanism after another taken back. A mechanism is credited with
what taking it back adds to the cost, so the lines add up to the whole difference.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from tokeneconomizer import mechanisms
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.outcomes import DIRECT
from tokeneconomizer.cost.replay import Assumptions, scenarios
from tokeneconomizer.cost.requests import BilledRequest, of_ledger
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.undoing import ANSWERS, COMPACTIONS, PINGS, Book, Case, Undoing, payer
from tokeneconomizer.governor.timing import FOLD
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.database import QUARTER_SECONDS
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.receipts import Row
from tokeneconomizer.ledger.schema import PING, UNLISTED
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import SEPARATE_OVERHEAD
from tokeneconomizer.settings.sections import ColdCache, Weights

_SIZE_FACTORS, _ANSWER_TOKENS = (1.0, 0.7, 1.2), (200, 50, 400)  # for each scenario's Case
_GUARDS = mechanisms.named("loops").line
_COUNTED_BY_COST = (_GUARDS, ANSWERS, mechanisms.UNKNOWN_LINE)
_HOOK_SECONDS = 30
_LAST_REQUEST_SECONDS = 3_600  # a request this long after the last record ran without the plugin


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

    pings = [request for request in requests if request.source == PING]
    actions = [action for action in _actions(events) if action[1]]
    if not (actions or pings):
        return []
    for action in (*actions, *((ping.time, PINGS, 1) for ping in pings)):
        column(0)(*action)
    until = events[-1]["ts"] + _LAST_REQUEST_SECONDS
    by_agent: defaultdict[str, list[BilledRequest]] = defaultdict(list)
    for request in requests:
        if request.source == "response" and request.context and request.time < until:
            by_agent[request.agent].append(request)
    events_of: defaultdict[str, list[Json]] = defaultdict(list)
    for event in events:
        events_of[event["agent"]].append(event)
    summary = _summary_cost(requests, events, tally)
    cases = zip(scenarios(Assumptions()).values(), _SIZE_FACTORS, _ANSWER_TOKENS, strict=True)
    for number, case in enumerate(map(Case._make, cases), 1):
        _book_local_models(by_agent.get("", []), events, tally, case, column(number))
        for ping in pings:
            column(number)(ping.time, PINGS, -tally.cost(ping))
        for agent, own in by_agent.items():
            Undoing(own, events_of[agent], tally, case, column(number)).run(summary)
    return [(*key, int(times), a, b, c) for key, (times, a, b, c) in sums.items()]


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

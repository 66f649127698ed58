"""Taking the plugin's mechanisms back, one after another, from one agent's real requests."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from tokeneconomizer import mechanisms
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import models, window
from tokeneconomizer.cost.past_changes import HOSTS_LIFETIME
from tokeneconomizer.cost.replay import Assumptions, Caching, Policy, Replay
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, MANUAL, Turn
from tokeneconomizer.governor.deferral import SEARCH_OUTPUT_TOKENS
from tokeneconomizer.governor.timing import FOLD
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD

COMPACTIONS, FILTERS, ANSWERS, PINGS = (
    mechanisms.named(name).line for name in ("compaction", "compression", "routing", "keep_warm")
)

Book = Callable[[float, str, float], None]  # a time, a line of the receipt, and the tokens avoided


class Case(NamedTuple):
    assumed: Assumptions
    size_factor: float  # by which a size that comes from bytes is off
    answer_tokens: int  # of Claude's output, for which a local answer stands


def payer(event: Json) -> str:
    """The line that is charged with a record's overhead."""
    if event["kind"] != "guard":
        return ANSWERS
    # Another version of the plugin may have written it. Its cost is real, and is shown as unknown.
    mechanism = mechanisms.BY_NAME.get(event["mechanism"])
    return mechanism.line if mechanism else mechanisms.UNKNOWN_LINE


def _injected(event: Json) -> int:
    return event["overhead"].get(INJECTED_OVERHEAD) or 0


class Undoing:
    """One agent's requests, from which each step takes one more mechanism back."""

    def __init__(
        self,
        requests: list[BilledRequest],
        events: list[Json],
        tally: Tally,
        case: Case,
        book: Book,
    ) -> None:
        self._events, self._case, self._book = events, case, book
        self._acts: defaultdict[str, list[Json]] = defaultdict(list)  # by mechanism
        for event in events:
            if acting := mechanisms.acting_in(event.get):
                self._acts[acting.name].append(event)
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
        # The cache comes first, so that all sizes are priced as they would be with no plugin.
        self._undo_pings()
        self._undo_lifetime()
        self._undo_stagger()
        self._undo_injected_text()
        self._undo_filters()
        for name in ("thin_numbers", "skill_pointer", "listings"):
            self._undo_shortening(name)
        for name in ("agent_deferral", "deferral"):
            self._undo_deferral(name)
        self._undo_compactions(summary_cost)
        self._undo_recalls()

    def _undo_pings(self) -> None:
        """The cache now expires in each pause that is longer than its lifetime."""
        if any(request.was_pinged for request in self._requests):
            self._policy = self._policy._replace(caching=Caching())
            self._credit(PINGS)

    def _undo_lifetime(self) -> None:
        """A run without the setting has the host's lifetime already, so it is left as it is."""
        for event in self._acts["lifetime"][-1:]:
            self._policy = self._policy.with_lifetime(HOSTS_LIFETIME.get(event["action"], 0))
            self._credit(mechanisms.named("lifetime").line)

    def _undo_stagger(self) -> None:
        for event in self._acts["stagger"][:1]:
            self._policy = self._policy._replace(first_read_change=-(event["tokens"] or 0))
            self._credit(mechanisms.named("stagger").line)

    def _undo_injected_text(self) -> None:
        injecting = [event for event in self._events if _injected(event)]
        for line in mechanisms.LINES:
            self._put_back(line, [(e, -_injected(e)) for e in injecting if payer(e) == line])

    def _undo_shortening(self, name: str) -> None:
        sizes = [(e, (e["tokens"] or 0) * self._case.size_factor) for e in self._acts[name]]
        self._put_back(mechanisms.named(name).line, sizes)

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

    def _undo_deferral(self, name: str) -> None:
        line = mechanisms.named(name).line
        deferred: Json = next((event["tools"] for event in self._acts[name]), {})
        unloaded = {tool: (n or 0) * self._case.size_factor for tool, n in deferred.items()}
        if not unloaded:
            return
        change = self._policy.prefix_change + sum(unloaded.values())
        self._policy = self._policy._replace(prefix_change=change)
        for event in self._events:
            if event["tool"] in unloaded:  # from its first use on, the schema was carried anyway
                self._request_before(event).removed -= unloaded.pop(event["tool"])
                self._charge_a_request(event, line)
        self._credit(line)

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
        return max((e["tokens"] or 0 for e in between if e["action"] == "read_again"), default=0)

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
            following = bisect_right(self._times, event["ts"])
            compaction = self._compactions.get(following)
            if compaction and event["ts"] >= (compaction["at"] or compaction["ts"]):
                # It is sent anew after the compaction, and so not at all once that is taken back.
                self._requests[following].body += tokens
            elif following < len(self._requests):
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

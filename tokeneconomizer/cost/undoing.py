"""Taking the plugin's mechanisms back, one after another, from one agent's real requests."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import itemgetter
from statistics import mean
from typing import NamedTuple

from tokeneconomizer import mechanisms
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude import models
from tokeneconomizer.cost.host_compacting import Host
from tokeneconomizer.cost.past_changes import HOSTS_LIFETIME
from tokeneconomizer.cost.replay import (
    LIKELY,
    WORSE,
    Assumptions,
    Caching,
    Policy,
    Replay,
    scenarios,
)
from tokeneconomizer.cost.replay_requests import ReplayRequest
from tokeneconomizer.cost.requests import BilledRequest
from tokeneconomizer.cost.rewinds import Rewinds
from tokeneconomizer.cost.summary_requests import SummaryRequest
from tokeneconomizer.cost.tally import Tally
from tokeneconomizer.cost.trace import AUTO, MANUAL, Turn
from tokeneconomizer.governor.deferral import SEARCH_OUTPUT_TOKENS
from tokeneconomizer.governor.state import HOST, PLUGIN, USER
from tokeneconomizer.ledger import receipts
from tokeneconomizer.ledger.tokens import INJECTED_OVERHEAD

COMPACTIONS, FILTERS, ANSWERS, PINGS = (
    mechanisms.named(name).line for name in ("compaction", "compression", "routing", "keep_warm")
)

Book = Callable[[float, str, float], None]  # a time, a line of the receipt, and the tokens avoided


_BESIDE_A_SUMMARY = 1_000  # tokens that the host puts around one
_UNSHARED_PREFIX = 4_000  # the listings and instructions, which it then writes again


class Case(NamedTuple):
    number: int  # 0 for the likely one, 1 for the worse and 2 for the better
    assumed: Assumptions  # with the rereading of a session whose hooks did not watch for it
    unseen: Assumptions  # with the rereading that they could not see
    caused: float  # the share of what they saw that the model would not have read again anyway
    size_factor: float  # by which a size that comes from bytes is off
    answer_tokens: int  # of Claude's output, for which a local answer stands


_ASSUMED, _NONE = scenarios(Assumptions()), Assumptions(reread=0, requests=0)
CASES = (
    Case(0, _ASSUMED[LIKELY], _NONE, 1.0, 1.0, 200),
    Case(1, _ASSUMED[WORSE], Assumptions(), 1.0, 0.7, 50),
    Case(2, _NONE, _NONE, 0.5, 1.2, 400),
)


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
        self._of_kind: defaultdict[str, list[Json]] = defaultdict(list)
        for event in events:
            self._of_kind[event["kind"]].append(event)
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
        self._requests: list[ReplayRequest] = []
        self._follow(requests, tally)
        self._policy = Policy(as_it_was=False, keeps_last_step=True)
        self._assumed = case.assumed
        self._costs = self._replayed()

    def _follow(self, requests: list[BilledRequest], tally: Tally) -> None:
        at_the_start = (event for event in self._events if event["ts"] < requests[0].time)
        # A fork whose parent is not on record begins with much more than its prefix.
        least = min(request.context for request in requests)
        prefix = max(least - sum(map(_injected, at_the_start)), 0)
        rewinds = Rewinds(requests, self._events, self._compactions)
        self._compactions = rewinds.compactions
        follows: list[int | None] = []
        for at, request in enumerate(requests):
            request.follow(requests[at - 1] if at else None)
            gone = rewinds.replaced.get(at)
            follows.append(follows[gone] if gone is not None else at - 1 if at else None)
            last = None if (place := follows[at]) is None else self._requests[place]
            turn = Turn("", "", request.time, request.time, request.model, (), request.context)
            turn.compaction = MANUAL if at in self._compactions else ""
            self._requests.append(made := ReplayRequest(turn, request, prefix, last, tally))
            if last and turn.compaction:
                made.unsent = last.output + (self._compactions[at]["unsent"] or 0)
            if gone is not None:
                made.replaces = gone
                made.ordinary = self._requests[gone].ordinary = False
                # The cache of an earlier point lasts from when it was last used.
                made.cold |= request.time - requests[gone].time > made.lifetime

    def run(self, host: Host | None = None, summaries: Sequence[SummaryRequest] = ()) -> None:
        """`host` and `summaries` are the main agent's."""
        causes = {event["cause"] for event in self._compactions.values()}
        if host and host.is_reported and not causes & {PLUGIN, HOST}:
            self._compact_as(host, summaries)  # a smaller prefix alone can spare a compaction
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
        self._undo_kept_words()
        if host:
            self._undo_compactions(host, summaries)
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

    def _undo_kept_words(self) -> None:
        """They are a cost of their own behind a summary that would have come anyway."""
        for event in self._acts["carry_over"]:
            if (following := bisect_right(self._times, event["ts"])) in self._compactions:
                self._requests[following].body -= _injected(event)
        if self._acts["carry_over"]:
            self._credit(COMPACTIONS)

    def _undo_compactions(self, host: Host, summaries: Sequence[SummaryRequest]) -> None:
        """From the first that the plugin caused or put off, only the window decides on them."""
        ours = (at for at, event in self._compactions.items() if event["cause"] == PLUGIN)
        first = min((*ours, self._first_past_the_point(host)))
        undone = [at for at, e in self._compactions.items() if at >= first and e["cause"] != USER]
        for each in summaries:
            if each.is_ours or each.before in undone:
                self._book(each.time, COMPACTIONS, -each.costs[self._case.number])
        for at in undone:
            self._requests[at].compaction = AUTO
            self._mark_rereading(at)
        if first < math.inf:
            self._compact_as(host, summaries)
            self._credit(COMPACTIONS)

    def _first_past_the_point(self, host: Host) -> float:
        """The place of a request that the host would not have sent, at its size with no plugin."""
        if host.compacts_sooner:
            (replay := Replay(self._policy, self._assumed)).run(self._requests)
            for at, (request, size) in enumerate(zip(self._requests, replay.contexts, strict=True)):
                if size >= (host.compacts_at.get(request.model_name) or math.inf):
                    return at
        return math.inf

    def _compact_as(self, host: Host, summaries: Sequence[SummaryRequest]) -> None:
        """The host's own compactions are taken to be like those that this session had."""
        told = [each.output for each in summaries if each.output]
        summary = round((mean(told) if told else Assumptions().summary) * host.dearer_by)
        reread, requests = self._usual_rereading()
        if host.dearer_by > 1:
            reread, requests = reread + Assumptions().reread, requests + Assumptions().requests
        self._assumed = self._case.assumed._replace(
            summary=summary,
            restart=summary + _BESIDE_A_SUMMARY,
            rewritten=summary + _BESIDE_A_SUMMARY + _UNSHARED_PREFIX,
            reread=round(reread * min(host.dearer_by, 1)),
            requests=round(requests * min(host.dearer_by, 1)),
        )
        self._policy = self._policy._replace(by_model=host.compacts_at)

    def _usual_rereading(self) -> tuple[float, float]:
        """The mean tokens and requests that this session is charged after a compaction."""
        tokens = requests = 0.0
        for at in self._compactions:
            if self._is_watched(at):
                records = self._after(at, "reread")
                tokens += sum(map(self._tokens_in, records))
                requests += sum(record["requests"] or 0 for record in records)
            else:
                tokens += self._case.assumed.reread
                requests += self._case.assumed.requests
        return tokens / (len(self._compactions) or 1), requests / (len(self._compactions) or 1)

    def _tokens_in(self, record: Json) -> float:
        return float(record["sent_bytes"] or 0) / models.named(self._model).bytes_per_token

    def _mark_rereading(self, at: int) -> None:
        """Say which requests and tokens after a compaction were only its consequence."""
        case, later = self._case, self._requests[at + 1 : self._next_compaction(at)]
        if self._is_watched(at):
            for record in self._after(at, "reread"):
                self._mark_seen(record)
            tokens, requests, judged = float(case.unseen.reread), case.unseen.requests, 0
        else:  # the governor measured it only when another compaction was due
            guards = (e for e in self._after(at, "guard") if e["action"] == "read_again")
            judged = max((event["tokens"] or 0 for event in guards), default=0)
            tokens, requests = float(max(case.assumed.reread, judged)), case.assumed.requests
        for number, request in enumerate(each for each in later if not each.only_rereads):
            request.only_rereads = number < requests
            if request.only_rereads or judged:
                more = min(max(request.growth - request.reread, 0.0), tokens)
                request.reread, tokens = request.reread + more, tokens - more

    def _mark_seen(self, record: Json) -> None:
        place, share = bisect_right(self._times, record["ts"]), self._case.caused
        self._requests[place - 1].only_rereads = bool(record["requests"]) and share == 1
        for following in self._requests[place : place + 1]:
            if following.replaces is not None:
                continue
            whole = max(following.unsent or following.growth, 0.0) + following.removed
            tokens = share * (whole if record["requests"] else min(self._tokens_in(record), whole))
            if following.compaction:
                following.unsent = max(following.unsent - tokens, 1.0)
            else:
                following.reread = tokens

    def _is_watched(self, at: int) -> bool:
        """The release that records `unsent` also records all that it sees being read again."""
        return self._compactions[at]["unsent"] is not None

    def _next_compaction(self, at: int) -> int:
        return min((n for n in self._compactions if n > at), default=len(self._requests))

    def _after(self, at: int, kind: str) -> list[Json]:
        """The records between the compaction at this place and the next."""
        ends, records = self._next_compaction(at), self._of_kind[kind]
        first, last = (
            bisect_right(records, time, key=itemgetter("ts"))
            for time in (
                self._times[at],
                self._times[ends] if ends < len(self._times) else math.inf,
            )
        )
        return records[first:last]

    def _undo_recalls(self) -> None:
        """Those that have not left along with a compaction."""
        undone = (at for at in self._compactions if self._requests[at].compaction == AUTO)
        left = {id(e) for at in undone if self._is_watched(at) for e in self._after(at, "recall")}
        recalls = [e for e in self._events if receipts.is_recall(e) and id(e) not in left]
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
        replay = Replay(self._policy, self._assumed)
        replay.run(self._requests)
        return replay.costs

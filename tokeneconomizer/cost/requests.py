"""The ledger's requests, each with what it paid to write a lost cache again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tokeneconomizer.claude import models
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.cost.trace import Trace, Turn
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.schema import PING, UNLISTED
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.ledger.weights import Tariff

IDLE, SWITCH, OTHER = "after an idle gap", "after a model switch", "for no logged reason"
SEARCH, PARALLEL = "after a ToolSearch", "after many parallel calls"
PREFIX_CHANGED, EDITED = "after the prefix changed", "after earlier messages changed"
# By the API's own `cache_miss_reason`. It has others, such as "unavailable", that tell nothing.
TOLD_BY_THE_API = {
    "model_changed": SWITCH,
    "messages_changed": EDITED,
    "tools_changed": "after the tools changed",
    "system_changed": "after the system prompt changed",
    "previous_message_not_found": "the API no longer had the last request",
}
# The end of the context is often written twice without the cache having been lost.
_LEAST_SHARE_LOST = 0.1
# A context that shrank to less than this was compacted, so what it writes is new.
_LEAST_SHARE_KEPT = 0.5


@dataclass(slots=True)
class BilledRequest:
    time: float
    model: str
    tokens: Tokens
    number: int = 0  # its row in the index; 0 for the copy of another session's request
    agent: str = ""
    source: str = "response"
    message: str = ""
    premium: str = ""
    in_period: bool = False
    ttl: int | None = None  # of the cache that it left
    opening: int = 0  # the context of the first request in its conversation
    before: int | None = None  # the context of the request before it
    rewritten: int = 0  # tokens that were in the cache, and were written again
    cause: str = ""
    session: str = ""
    started: float = 0.0  # where a transcript tells it
    pause: float = 0.0  # seconds since the request before it
    cold: bool = False  # it came after the cache had expired
    pings: tuple["BilledRequest", ...] = ()  # that the plugin sent between it and the next

    @property
    def context(self) -> int:
        return self.tokens.input + self.tokens.cache_read + self.tokens.cache_write

    @property
    def weight(self) -> float:
        """What each of its effective tokens costs, against one of the default model."""
        return models.weight(self.model, self.premium, self.context * (self.source != UNLISTED))

    def follow(self, previous: "BilledRequest | None", suspect: str = "", told: str = "") -> None:
        """Should the cache prove lost within its lifetime, the cause is `told`, else `suspect`."""
        used = self.tokens
        own_ttl = SHORT_TTL if used.cache_write_5m else LONG_TTL if used.cache_write_1h else None
        self.ttl = own_ttl or (previous.ttl if previous else None)
        self.opening = previous.opening if previous else self.context
        if previous is None:
            return
        self.before = previous.context
        # The lifetime runs from a request's start, of which older transcripts have only a hint.
        gap = (self.started or self.time) - (previous.started or previous.time)
        self.pause = gap = max(gap, self.time - previous.time)
        if renewed := [ping.time for ping in previous.pings if ping.tokens.cache_read]:
            gap = (self.started or self.time) - renewed[-1]
        self.cold = gap > (previous.ttl or self.ttl or SHORT_TTL)
        cached = previous.tokens.cache_read + previous.tokens.cache_write
        lost = min(used.cache_write, cached - used.cache_read)
        if lost <= _LEAST_SHARE_LOST * cached or self.context < _LEAST_SHARE_KEPT * self.before:
            return
        if self.cold:
            self.rewritten, self.cause = lost, IDLE
        elif told:
            self.rewritten, self.cause = lost, told
        elif self.model != previous.model:
            self.rewritten, self.cause = lost, SWITCH
        elif suspect or self.context >= self.before:  # or else the user went back to an old message
            self.rewritten, self.cause = lost, suspect or OTHER


def of_ledger(
    ledger: Index, selection: Selection, session: str, *, responses: bool = True
) -> list[BilledRequest]:
    rows = sums.requests(ledger, selection, session, responses=responses)
    found = [
        BilledRequest(time, model, used, *others, session=session)  # type: ignore[misc]
        for (time, model, *others), used in rows
    ]
    latest: dict[str, BilledRequest] = {}  # by agent
    for request in found:
        if request.source == "response":
            latest[request.agent or ""] = request
        elif request.source == PING and (last := latest.get(request.agent or "")):
            last.pings += (request,)
    return found


def follow_main_agent(requests: list[BilledRequest]) -> list[BilledRequest]:
    """The main agent's requests, each of which has now followed the one before it."""
    main = [r for r in requests if r.source == "response" and not r.agent and r.context]
    for previous, request in zip([None, *main], main, strict=False):
        request.follow(previous)
    return main


class Requests:
    """Hands each request out once: to the transcript that shows it, or else as `unclaimed`."""

    def __init__(self, ledger: Index, selection: Selection) -> None:
        self.ledger, self.selection = ledger, selection
        self._claimed = bytearray(sums.last_request(ledger) + 1)
        self._by_session: dict[str, dict[tuple[bool, str, float | None], BilledRequest]] = {}

    def load(self, sessions: Iterable[str]) -> None:
        """After this, `match` asks the index nothing for these sessions. Others are let go."""
        wanted = set(sessions)
        self._by_session = {s: kept for s, kept in self._by_session.items() if s in wanted}
        self._by_session |= {s: self._keyed(s) for s in wanted - self._by_session.keys()}

    def match(self, trace: Trace, taken: set[int] | None = None) -> list[BilledRequest]:
        """One for each turn, still to be claimed. That of a fork's copy is in no period.

        `taken` has the numbers that other traces are about to claim, and gains this one's.
        """
        matched, previous, taken = [], None, set() if taken is None else taken
        for turn in trace.turns:
            request = self._find(turn, subagent=bool(trace.agent))
            if request is None or request.number in taken:
                request = BilledRequest(turn.time, turn.model, Tokens(*turn.counts))
            taken.add(request.number)
            request.started, request.rewritten = turn.started, 0
            if request.context:
                request.follow(previous, turn.suspect, TOLD_BY_THE_API.get(turn.miss_reason, ""))
                if turn.compaction:  # what it writes is new
                    request.rewritten, request.cause = 0, ""
                previous = request
            matched.append(request)
        return matched

    def claim_all(self, numbers: list[int]) -> bool:
        """False, with none claimed, if any of them is taken or gone."""
        claimed = self._claimed
        if max(numbers, default=0) >= len(claimed) or any(map(claimed.__getitem__, numbers)):
            return False
        for number in numbers:
            claimed[number] = True
        return True

    def unclaimed_in_agents(self) -> list[tuple[Tariff, Tokens]]:
        """Subagents' responses come summed, since nothing is worked out for a single one."""
        return sums.unmarked_in_agents(self.ledger, self.selection, self._claimed)

    def unclaimed(self) -> Iterator[BilledRequest]:
        """All the others."""
        ledger, selection = self.ledger, self.selection
        for session, in_main in sums.unmarked_sessions(ledger, selection, self._claimed):
            requests = of_ledger(ledger, selection, session, responses=in_main)
            follow_main_agent(requests)
            for request in requests:
                is_summed = request.agent and request.source == "response"
                if request.in_period and not (self._claimed[request.number] or is_summed):
                    yield request

    def _find(self, turn: Turn, *, subagent: bool) -> BilledRequest | None:
        if turn.session not in self._by_session:
            self._by_session[turn.session] = self._keyed(turn.session)
        keyed = self._by_session[turn.session]
        request = keyed.get((subagent, turn.id, None)) or keyed.get((subagent, turn.id, turn.time))
        return None if request is None or self._claimed[request.number] else request

    def _keyed(self, session: str) -> dict[tuple[bool, str, float | None], BilledRequest]:
        """By message id, and by time as well where a gateway gives many responses one id."""
        listed = [
            r for r in of_ledger(self.ledger, self.selection, session) if r.source == "response"
        ]
        ids = Counter(r.message for r in listed)
        return {
            (bool(r.agent), r.message, r.time if ids[r.message] > 1 else None): r for r in listed
        }

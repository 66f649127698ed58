"""The ledger's requests, each with what it paid to write a lost cache again."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.transcript import steps
from tokeneconomizer.transcript.counts import LONG_TTL, NAMES, SHORT_TTL

IDLE, SWITCH, OTHER = "after an idle gap", "after a model switch", "for another reason"
# The end of the context is often written twice without the cache having been lost.
_LEAST_SHARE_LOST = 0.1
# A context that shrank to less than this was compacted, so what it writes is new.
_LEAST_SHARE_KEPT = 0.5


@dataclass(slots=True)
class Request:
    time: float
    model: str
    tokens: Tokens
    number: int = 0  # its row in the index; 0 for the copy of another session's request
    agent: str = ""
    source: str = "response"
    message: str = ""
    in_period: bool = False
    ttl: int | None = None  # of the cache that it left
    opening: int = 0  # the context of the first request in its conversation
    before: int | None = None  # the context of the request before it
    rewritten: int = 0  # tokens that were in the cache, and were written again
    cause: str = ""

    @property
    def context(self) -> int:
        return self.tokens.input + self.tokens.cache_read + self.tokens.cache_write

    def follow(self, previous: "Request | None") -> None:
        used = self.tokens
        own_ttl = SHORT_TTL if used.cache_write_5m else LONG_TTL if used.cache_write_1h else None
        self.ttl = own_ttl or (previous.ttl if previous else None)
        self.opening = previous.opening if previous else self.context
        if previous is None:
            return
        self.before = previous.context
        cached = previous.tokens.cache_read + previous.tokens.cache_write
        lost = min(used.cache_write, cached - used.cache_read)
        if lost <= _LEAST_SHARE_LOST * cached or self.context < _LEAST_SHARE_KEPT * self.before:
            return
        if self.time - previous.time > (previous.ttl or self.ttl or SHORT_TTL):
            self.rewritten, self.cause = lost, IDLE
        elif self.model != previous.model:
            self.rewritten, self.cause = lost, SWITCH
        elif self.context >= previous.context:  # or else the user went back to an earlier message
            self.rewritten, self.cause = lost, OTHER


def copy_of(response: steps.Request) -> Request:
    used = Tokens(*(response.counts[name] or 0 for name in NAMES))
    return Request(response.time, response.model, used)


class Requests:
    """Hands each request out once: to the transcript that shows it, or else as `unclaimed`."""

    def __init__(self, ledger: Index, selection: Selection) -> None:
        self._ledger, self._selection = ledger, selection
        self._claimed = bytearray(sums.last_request(ledger) + 1)
        self._by_session: dict[str, dict[tuple[bool, str, float | None], Request]] = {}
        self.sessions = sums.session_ids(ledger, selection)
        self.other_sessions = sums.session_ids(ledger, Selection(all_sessions=True)) - self.sessions

    def claim(self, response: steps.Request, *, subagent: bool) -> Request | None:
        """None for a further row of a response, and for a copy in a fork or an aside."""
        if response.session not in self._by_session:
            self._by_session[response.session] = self._keyed(response.session)
        keyed, name = self._by_session[response.session], (subagent, response.id)
        request = keyed.get((*name, None)) or keyed.get((*name, response.time))
        if request is None or self._claimed[request.number]:
            return None
        self._claimed[request.number] = True
        return request

    def release(self) -> None:
        """Free the memory that the claims of one transcript took."""
        self._by_session.clear()

    def unclaimed(self) -> Iterator[Request]:
        for session in sorted(self.sessions):
            for request in self._of_session(session):
                if request.in_period and not self._claimed[request.number]:
                    yield request

    def _keyed(self, session: str) -> dict[tuple[bool, str, float | None], Request]:
        """By message id, and by time as well where a gateway gives many responses one id."""
        listed = [r for r in self._of_session(session) if r.source == "response"]
        ids = Counter(r.message for r in listed)
        return {
            (bool(r.agent), r.message, r.time if ids[r.message] > 1 else None): r for r in listed
        }

    def _of_session(self, session: str) -> Iterator[Request]:
        previous = None
        for (time, model, *rest), used in sums.requests(self._ledger, self._selection, session):
            request = Request(time, model, used, *rest)
            if request.source == "response" and not request.agent and request.context:
                request.follow(previous)
                previous = request
            yield request

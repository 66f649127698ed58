"""What the end of a transcript tells. Cheap enough for every prompt."""

from tokeneconomizer.base.values import table, text
from tokeneconomizer.claude.transcript import find, reader, rows
from tokeneconomizer.claude.transcript.steps import Call, Compaction, Request

_REQUESTS_TO_FIND_TTL = 20
_AGENTS_AT_ONCE = 16
_RECENT_BYTES = 1_000_000


class LastRequest:
    def __init__(self, request: Request, *, compacted_since: bool) -> None:
        self.started = request.started or request.ended  # the cache's lifetime runs from here
        self.time = request.ended  # of the response's last row, in epoch seconds
        self.model = request.model
        self.context = None if compacted_since else request.context or None  # in tokens
        self.ttl = request.ttl  # seconds for which the cache lasts; None if nothing shows a cache

    def cache_seconds_left(self, now: float) -> float | None:
        """Negative once the cache has expired."""
        return None if self.ttl is None else min(self.started - now, 0) + self.ttl


def last_request(transcript: str) -> LastRequest | None:
    """The main agent's last request, or None if the end of the file shows none."""
    last, compacted, seen = None, False, 0
    for step in reader.backwards(transcript):
        compacted = compacted or isinstance(step, Compaction)
        if not (isinstance(step, Request) and step.ended):
            continue
        last = last or LastRequest(step, compacted_since=compacted)
        last.ttl, seen = step.ttl, seen + 1
        if last.ttl or seen == _REQUESTS_TO_FIND_TTL:
            break
    return last


def branched_from(transcript: str) -> str:
    """The session of which /branch has just made this one, if it has."""
    named = (
        table(row.get("forkedFrom")).get("sessionId")
        for row in rows.backwards(transcript, _RECENT_BYTES)
    )
    return text(next(filter(None, named), ""))


def branch(transcript: str) -> str:
    """The git branch that the session was last on."""
    named = (row.get("gitBranch") for row in rows.backwards(transcript, _RECENT_BYTES))
    return text(next(filter(None, named), ""))


def has_call(transcript: str, tool_use_id: str) -> bool:
    """Whether the last response that is written has this call."""
    last = next((s for s in reader.backwards(transcript) if isinstance(s, Request)), None)
    return bool(last and any(call.id == tool_use_id for call in last.calls))


def is_awaited(transcript: str, command: str) -> bool:
    """Whether the model, or one of its subagents, asked for this command and awaits its result."""
    newest_first = sorted(find.of_session(transcript), key=lambda found: -found[2])
    for path, _, _ in newest_first[:_AGENTS_AT_ONCE]:
        answered = set()
        for step in reader.backwards(path, sidechains=True, limit=_RECENT_BYTES):
            if isinstance(step, Call):
                answered.add(step.result.id)
            elif isinstance(step, Request) and any(
                command in call.command and call.id not in answered for call in step.calls
            ):
                return True
    return False

"""A session's last request, from the end of its transcript. Cheap enough for every prompt."""

from __future__ import annotations

from tokeneconomizer.transcript import counts, rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json

SHORT_TTL, LONG_TTL = 300, 3600
_ROWS_TO_FIND_TTL = 40


class LastRequest:
    def __init__(self, time: float, model: str, context: int | None, ttl: int | None) -> None:
        self.time = time  # of the response's last row, in epoch seconds
        self.model = model
        self.context = context  # tokens that it sent; None if unreported, or compacted since
        self.ttl = ttl  # seconds for which the cache lasts; None if nothing shows a cache

    def cache_seconds_left(self, now: float) -> float | None:
        """Negative once the cache has expired."""
        return None if self.ttl is None else min(self.time - now, 0) + self.ttl


def last_request(transcript: str) -> LastRequest | None:
    """The main agent's last request, or None if the end of the file shows none."""
    last, compacted, seen = None, False, 0
    for row in rows.backwards(transcript, b'"assistant"', b'"compact_boundary"'):
        compacted = compacted or row.get("subtype") == "compact_boundary"
        message, time = row.get("message"), rows.time_of(row)
        if row.get("type") != "assistant" or row.get("isSidechain") or time is None:
            continue
        if not isinstance(message, dict) or message.get("model") == counts.SYNTHETIC_MODEL:
            continue
        used = counts.read(message.get("usage"), row.get("promptCacheRequested"))
        if last is None:
            context = None if compacted else counts.context(used) or None
            last = LastRequest(time, rows.text(message.get("model")), context, None)
        last.ttl, seen = _ttl(used, row), seen + 1
        if last.ttl or seen == _ROWS_TO_FIND_TTL:
            break
    return last


def _ttl(used: Json, row: Json) -> int | None:
    """Where a request wrote both kinds, the conversation is in the shorter: that comes last."""
    if used["cache_write_5m"]:
        return SHORT_TTL
    if used["cache_write_1h"]:
        return LONG_TTL
    requested = rows.text(row.get("promptCacheRequested")) if used["cache_read"] else ""
    return {"5m": SHORT_TTL, "1h": LONG_TTL}.get(requested)

"""When two sightings of one message id are one response.

Mostly they are: the host writes a row for each content block, and forks and asides copy rows. But
some gateways give every response the same id, so evidence that two differ is heeded.
"""

from __future__ import annotations

from tokeneconomizer.host.transcripts import counts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json


def same_response(one: Json, other: Json, *, id_is_reused: bool) -> bool:
    """`id_is_reused`: this message id is known to name several responses, so it proves nothing."""
    if one["id"] == other["id"]:  # the very same row, or a copy
        return True
    if one["ref"] and other["ref"]:  # the host's own name for the request
        return bool(one["ref"] == other["ref"])
    if one["request"] and one["request"] == other["request"]:
        return True
    same_session = one["session"] == other["session"]
    same_time = one["ts"] == other["ts"]
    aside = same_session and bool(one["agent"]) != bool(other["agent"])
    if not _same_input(one, other):
        return same_time and aside and not id_is_reused
    if same_time:
        return True
    if id_is_reused:
        return False
    return aside or not (one["request"] and other["request"])


def _same_input(one: Json, other: Json) -> bool:
    """Only the output grows while a response streams. A copy's counts may be zeroed."""
    pairs = [(one[name], other[name]) for name in ("input", "cache_read")]
    pairs.append((counts.cache_write(one), counts.cache_write(other)))
    return all(a == b or not a or not b for a, b in pairs)

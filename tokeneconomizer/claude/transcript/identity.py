"""When two sightings of one message id are one response.

Mostly they are: the host writes a row for each content block, and forks and asides copy rows. But
some gateways give every response the same id, so evidence that two differ is heeded.
"""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude.transcript import counts


def of_row(row: Json, used: Json, time: float) -> Json:
    """What tells a response apart within one transcript."""
    request, stop = text(row.get("requestId")), table(row.get("message")).get("stop_reason")
    return {
        "id": text(row.get("uuid")) or f"{time}:{request}:{counts.context(used)}",
        "ts": time,
        "session": row.get("sessionId"),
        "agent": row.get("isSidechain"),
        "output_state": counts.FINAL if stop else counts.PLACEHOLDER,
        "request": request,
        "ref": text(row.get("requestRef")),
        **used,
    }


def continues(
    response: Json, seen: Json, *, stop: str, answered: bool, content: object = None
) -> bool:
    """Whether a row is a further one of the response before it, which has the same message id.

    `stop` is that response's stop reason so far, and `answered` says that a user row came between.
    `content` is the blocks of the row.
    """
    if lack_input(response, seen) and not _are_named(response, seen):
        return named_alike(response, seen) or _follows(response, seen, stop, answered, content)
    if not same_response(response, seen, id_is_reused=False):
        return False
    if named_alike(response, seen) or response["agent"] != seen["agent"]:
        return True
    if response["request"] and seen["request"]:
        return bool(response["ts"] == seen["ts"])
    # Only the order of rows is left to go by. Parallel tool calls have results between them.
    parallel = stop == "tool_use" and response["output"] == seen["output"]
    return bool(parallel or not (answered and stop))


def same_response(one: Json, other: Json, *, id_is_reused: bool) -> bool:
    """`id_is_reused`: this message id is known to name several responses, so it proves nothing."""
    if named_alike(one, other):
        return True
    if one["ref"] and other["ref"]:
        return False
    same_session, same_time = one["session"] == other["session"], one["ts"] == other["ts"]
    if not _same_input(one, other):
        aside = same_session and bool(one["agent"]) != bool(other["agent"])
        return same_time and aside and not id_is_reused
    if same_time or id_is_reused or lack_input(one, other):
        return bool(same_time)
    # An aside replays its session's messages under new request ids.
    return same_session or not (one["request"] and other["request"])


def named_alike(one: Json, other: Json) -> bool:
    """They are one row or its copy, or of one request: by the host's name for it, or the API's."""
    name = "ref" if one["ref"] and other["ref"] else "request"
    return bool(one["id"] == other["id"] or (one[name] and one[name] == other[name]))


def lack_input(one: Json, other: Json) -> bool:
    """Some gateways report the output alone. Equal input is then no sign of one response."""
    return not (counts.context(one) or counts.context(other))


def _are_named(one: Json, other: Json) -> bool:
    return any(one[name] and other[name] for name in ("ref", "request"))


def _follows(response: Json, seen: Json, stop: str, answered: bool, content: object) -> bool:
    """By the output count and the order of rows, where there is nothing else to go by."""
    if response["agent"] != seen["agent"]:
        return bool(response["ts"] == seen["ts"])
    growth = (seen["output"] or 0) - (response["output"] or 0)
    ends = seen["output_state"] == counts.FINAL
    if growth < 0 or (stop and (growth or not ends)):
        return False  # a count never falls, and a final one stays
    if not answered:
        return True
    # After a result, only a further parallel call can belong to the same response.
    is_call = all(block.get("type") == "tool_use" for block in tables(content))
    return is_call and stop in ("", "tool_use") and (ends or not growth)


def _same_input(one: Json, other: Json) -> bool:
    """Only the output grows while a response streams. A copy's counts may be zeroed."""
    pairs = [(one[name], other[name]) for name in ("input", "cache_read")]
    pairs.append((counts.cache_write(one), counts.cache_write(other)))
    return all(a == b or not a or not b for a, b in pairs)

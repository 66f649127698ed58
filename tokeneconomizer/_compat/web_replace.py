from tokeneconomizer._compat.compress_decision import Decision
from tokeneconomizer.compress.pages import MAX_BYTES, judge
from tokeneconomizer.web.source import Source

__all__ = ["MAX_BYTES", "replace"]


def replace(
    decision: Decision,
    source: Source,
    data: bytes | str,
    path: str,
    *,
    room: int,
    may_outline: bool,
) -> str | None:
    verdict = judge(decision, source, data, path, room=room, may_outline=may_outline)
    if verdict is None:
        return None
    vars(decision).update(vars(verdict), reason=decision.reason)
    return verdict.reason

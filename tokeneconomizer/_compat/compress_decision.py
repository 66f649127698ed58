from tokeneconomizer.compress.decision import Verdict


class Decision(Verdict):
    __setattr__ = object.__setattr__  # type: ignore[assignment]

    def __init__(self, reason: str, host_bytes: int) -> None:
        super().__init__(reason=reason, host_bytes=host_bytes, sent_bytes=host_bytes)


def as_decision(verdict: Verdict) -> Decision:
    decision = Decision(verdict.reason, verdict.host_bytes)
    vars(decision).update(vars(verdict))
    return decision

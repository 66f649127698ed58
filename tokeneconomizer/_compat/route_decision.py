from tokeneconomizer.host.front_end import TERMINAL
from tokeneconomizer.route.decision import Route
from tokeneconomizer.route.mode import route


class Decision(Route):
    __setattr__ = object.__setattr__  # type: ignore[assignment]

    def __init__(self, reason: str | None, text: str = "") -> None:
        super().__init__(reason=reason, text=text)


def decide(
    prompt: str,
    *,
    mode: str | None = None,
    machine_sent: bool = False,
    attachments: bool = False,
    front_end: str = TERMINAL,
) -> Decision:
    found = route(
        prompt, mode=mode, machine_sent=machine_sent, attachments=attachments, front_end=front_end
    )
    decision = Decision(None)
    vars(decision).update(vars(found))
    return decision

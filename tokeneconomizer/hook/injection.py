"""Text for the model. It is always booked as overhead."""

from tokeneconomizer.base import text
from tokeneconomizer.hook.call import Call
from tokeneconomizer.host import replies


def overhead(call: Call, message: str) -> dict[str, int]:
    injected = replies.as_injected(call.event.name, message)
    return {"optimizer_tokens": text.estimated_tokens(injected)}


def tell_model(call: Call, mechanism: str, action: str, message: str) -> None:
    call.record("guard", mechanism=mechanism, action=action, overhead=overhead(call, message))
    call.send(replies.context(message))

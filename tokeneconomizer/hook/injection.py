"""Text for the model. It is always booked as overhead."""

from __future__ import annotations

from tokeneconomizer.base import text
from tokeneconomizer.host import replies

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.hook.call import Call


def tell_model(call: Call, mechanism: str, action: str, message: str) -> None:
    overhead = {
        "optimizer_tokens": text.estimated_tokens(replies.as_injected(call.event.name, message))
    }
    call.record("guard", mechanism=mechanism, action=action, overhead=overhead)
    call.send(replies.context(message))

"""One hook call, as its handlers see it."""

from __future__ import annotations

import time

from tokeneconomizer import mechanisms
from tokeneconomizer.base import text
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.outcomes import OUTCOME_OF
from tokeneconomizer.claude import replies
from tokeneconomizer.claude.events import Event
from tokeneconomizer.ledger.append import new_record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    AskHost = Callable[[list[str]], Json]

MODEL_MARGIN_SECONDS = 1.0  # a local model is given up this long before the handlers are


class HookCall:
    """Handlers only collect here. The boundary writes the records, and then sends the replies."""

    def __init__(self, event: Event, deadline: float, ask_host: AskHost | None = None) -> None:
        self.event = event
        self.deadline = deadline  # on the monotonic clock; handlers are interrupted there
        self._ask_host = ask_host
        self.replies: list[Json] = []
        self.records: list[Json] = []
        # A prompt's one record is made from these two, so no handler can add or lose an outcome.
        self.reason = "fault"
        self.prompt_fields: Json = {}

    @property
    def outcome(self) -> str:
        return OUTCOME_OF[self.reason]

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def fetch(self, *facts: str) -> Event:
        """The event, with these of the mod's `facts` (hooks/register.js) among its fields.

        Its transcript is then the current one too, where it was else the one at the last prompt.
        """
        event = self.event
        if self._ask_host and (missing := [name for name in facts if name not in event.fields]):
            self.event = Event(event.name, event.fields | self._ask_host(missing))
            if refused := [name for name in missing if name not in self.event.fields]:
                raise Fault("host_refused", f"Claude Code did not tell the mod its {refused[0]}")
        return self.event

    def decide(self, reason: str) -> None:
        """Set the prompt's reason, and with it the outcome."""
        if reason not in OUTCOME_OF:
            raise ValueError(f"{reason} is not in the list of reasons")
        self.reason = reason

    def send(self, reply: Json) -> None:
        self.replies.append(reply)

    def record(self, kind: str, **fields: object) -> Json:
        """Add a record. It is written at the end, even after a fault, and may change until then."""
        event = self.event
        record = new_record(kind, session=event.session, project=event.project, **fields)
        if event.agent:
            record["agent"] = event.agent
        self.records.append(record)
        return record

    def record_action(self, mechanism: str, action: str, **fields: object) -> Json:
        """Record what a mechanism did. One that is not in the table is a fault."""
        name = mechanisms.named(mechanism).name
        return self.record("guard", mechanism=name, action=action, **fields)

    def overhead(self, message: str) -> dict[str, int]:
        """What this text for the model is booked as."""
        injected = replies.as_injected(self.event.name, message)
        return {"optimizer_tokens": text.estimated_tokens(injected)}

    def tell_model(self, mechanism: str, action: str, message: str) -> None:
        self.record_action(mechanism, action, overhead=self.overhead(message))
        self.send(replies.context(message))

    def fault(self, name: str, detail: str = "") -> None:
        if not any(r["kind"] == "fault" and r["name"] == name for r in self.records):
            self.record("fault", name=name, event=self.event.name, detail=detail[:500])

"""The ledger's record types. Fields and kinds that this version does not know are kept."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, NonNegativeInt

from tokeneconomizer.ledger.tokens import Tokens

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Flag = Annotated[bool, BeforeValidator(bool)]
Count = NonNegativeInt | None  # None is unknown


class Record(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)

    v: int
    kind: str
    id: str
    ts: float  # epoch seconds
    session: Text = ""
    project: Text = ""
    agent: Text = ""  # empty for the main agent
    overhead: dict[str, Count] | None = None

    def get(self, name: str, default: Any = None) -> Any:
        """Any field, declared here or not."""
        if name in type(self).model_fields:
            return getattr(self, name)
        return (self.model_extra or {}).get(name, default)


class Usage(Record):
    """One request. Where it stands twice, the reader gives the largest counts, once."""

    branch: Text = ""
    model: Text = ""
    # "response", "advisor", or "unlisted": what cost states hold beyond the transcript's rows.
    source: Text = "response"
    input: Count = None
    cache_read: Count = None
    cache_write_5m: Count = None
    cache_write_1h: Count = None
    output: Count = None
    message: Text = ""
    request: Text = ""
    ref: Text = ""
    copied: Flag = False  # seen only in a fork, so it was made in another session
    reused: Flag = False  # its message id also names other responses

    @property
    def tokens(self) -> Tokens:
        counts = self.input, self.cache_read, self.cache_write_5m, self.cache_write_1h, self.output
        known = [count or 0 for count in counts]
        return Tokens(*[*known, int(self.source != "unlisted"), int(None in counts)])


class CostState(Record):
    """The host's running totals when a session was left. ledger/reconcile.py explains the use."""

    branch: Text = ""
    started: float
    duration: int
    models: dict[str, dict[str, Any]]
    marks: list[str]
    opened: float
    began: float
    copied_until: float
    compacted_at: float


class Prompt(Record):
    outcome: Text = ""
    reason: Text = ""


class ToolOutput(Record):
    tool: Text = ""
    tool_use_id: Text = ""
    family: Text = ""
    raw_bytes: Count = None
    host_bytes: Count = None
    sent_bytes: Count = None
    filter: str | None = None
    reason: Text = ""
    eligible: Flag = False
    intercepted: Flag = False
    readback: Flag = False


class FaultRecord(Record):
    name: Text = ""
    event: Text = ""
    detail: Text = ""


class Session(Record):
    source: Text = ""


class Guard(Record):
    mechanism: Text = ""
    action: Text = ""


MODELS: dict[str, type[Record]] = {
    "usage": Usage,
    "cost_state": CostState,
    "prompt": Prompt,
    "tool_output": ToolOutput,
    "fault": FaultRecord,
    "session": Session,
    "guard": Guard,
}


def validate(fields: dict[str, Any]) -> Record:
    """The record as its kind's model, or a ValidationError."""
    return MODELS.get(fields["kind"], Record).model_validate(fields)

"""The schema's kinds as models. Fields and kinds that this version does not know are kept."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, NonNegativeInt, create_model

from tokeneconomizer.claude.transcript.counts import NAMES, PLACEHOLDER
from tokeneconomizer.ledger import schema
from tokeneconomizer.ledger.tokens import Tokens

Text = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Flag = Annotated[bool, BeforeValidator(bool)]
Count = NonNegativeInt | None  # None is unknown
# The annotation and the default for each type. An unchecked field is left to `Record.get`.
_TYPES: dict[str, Any] = {
    "name": (str, ...),
    "text": (Text, ""),
    "text_or_null": (str | None, None),
    "texts": (list[str], ...),
    "time": (float, ...),
    "number": (float | None, None),
    "count": (Count, None),
    "total": (int, ...),
    "flag": (Flag, False),
    "overhead": (dict[str, Count] | None, None),
    "counts": (dict[str, int], ...),
    "totals_by_model": (dict[str, dict[str, Any]], ...),
}


def _model(kind: str, base: type[BaseModel]) -> Any:
    fields = {n: _TYPES[form] for n, form in schema.kind(kind).fields.items() if form in _TYPES}
    return create_model(kind.title().replace("_", ""), __base__=base, **fields)


class _Open(BaseModel, extra="allow", frozen=True, defer_build=True): ...


class Record(_model("record", _Open)):  # type: ignore[misc]
    def get(self, name: str, default: Any = None) -> Any:
        """Any field, declared or not."""
        if name in type(self).model_fields:
            return getattr(self, name)
        return (self.model_extra or {}).get(name, default)


class Usage(_model("usage", Record)):  # type: ignore[misc]
    """One request. Where it stands twice, the reader gives the largest counts, once."""

    source: Text = "response"  # or "advisor", "ping", or "unlisted": see reconcile.py

    @property
    def tokens(self) -> Tokens:
        counts = [getattr(self, name) for name in NAMES]
        known = [count or 0 for count in counts]
        placeholder = self.output_state == PLACEHOLDER and self.output is not None
        return Tokens(*known, *map(int, (self.source != "unlisted", None in counts, placeholder)))


class ToolOutput(_model("tool_output", Record)): ...  # type: ignore[misc]


MODELS: dict[str, Any] = {"usage": Usage, "tool_output": ToolOutput}
MODELS |= {kind: _model(kind, Record) for kind in schema.KINDS if kind not in MODELS}


def validate(fields: dict[str, Any]) -> Record:
    """The record as its kind's model, or a ValidationError."""
    record: Record = MODELS.get(fields["kind"], Record).model_validate(fields)
    return record

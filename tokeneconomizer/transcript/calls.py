"""Pairing a transcript's tool calls with their results."""

from __future__ import annotations

from tokeneconomizer.host.tool_uses import ToolUse
from tokeneconomizer.transcript.rows import text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json


class ToolCall:
    """Made of a `tool_use` block and its `tool_result` block. Either may be empty."""

    def __init__(self, name: str, asked: Json, answer: Json) -> None:
        self.id = name
        self.failed = bool(answer.get("is_error"))
        self.content = answer.get("content")
        self.use = ToolUse(asked.get("name"), asked.get("input"), self.content, self.failed)


class Pairing:
    """Follows one transcript's rows, in order."""

    def __init__(self) -> None:
        self._waiting: dict[str, Json] = {}

    def take(self, row: Json) -> list[ToolCall]:
        """The calls that the row answers. One whose request was not seen names no tool."""
        answered = []
        for block in blocks(row):
            if block.get("type") == "tool_use":
                self._waiting[text(block.get("id"))] = block
            elif block.get("type") == "tool_result":
                name = text(block.get("tool_use_id"))
                answered.append(ToolCall(name, self._waiting.pop(name, {}), block))
        return answered

    def unanswered(self) -> list[ToolCall]:
        return [ToolCall(name, block, {}) for name, block in self._waiting.items()]


def content(row: Json) -> object:
    message = row.get("message")
    return message.get("content") if isinstance(message, dict) else None


def blocks(row: Json) -> list[Json]:
    found = content(row)
    return [block for block in found if isinstance(block, dict)] if isinstance(found, list) else []

from tokeneconomizer._compat.host_tool_uses import ToolUse, as_use
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text


class ToolCall(ToolUse):
    def __init__(self, name: str, asked: Json, answer: Json) -> None:
        self.content = answer.get("content")
        failed = bool(answer.get("is_error"))
        super().__init__(asked.get("name"), asked.get("input"), self.content, failed)
        self.id, self.use = name, as_use(self)


class Pairing:
    def __init__(self) -> None:
        self._waiting: dict[str, Json] = {}

    def take(self, row: Json) -> list[ToolCall]:
        asked = (block for block in blocks(row) if block.get("type") == "tool_use")
        self._waiting.update((text(block.get("id")), block) for block in asked)
        answers = {
            text(b.get("tool_use_id")): b for b in blocks(row) if b.get("type") == "tool_result"
        }
        return [ToolCall(name, self._waiting.pop(name, {}), b) for name, b in answers.items()]

    def unanswered(self) -> list[ToolCall]:
        return [ToolCall(name, block, {}) for name, block in self._waiting.items()]


def content(row: Json) -> object:
    return table(row.get("message")).get("content")


def blocks(row: Json) -> list[Json]:
    return tables(content(row))

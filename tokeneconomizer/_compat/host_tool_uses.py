from collections.abc import Iterator

from tokeneconomizer.host import tool_results
from tokeneconomizer.host.events import Event
from tokeneconomizer.host.tool_result import EDITING_TOOLS, READING_TOOLS, WAITING_TOOLS, ToolResult
from tokeneconomizer.transcript import reader, steps
from tokeneconomizer.transcript.latest import is_awaited

__all__ = [
    "EDITING_TOOLS",
    "READING_TOOLS",
    "WAITING_TOOLS",
    "ToolUse",
    "in_transcript",
    "is_awaited",
]


class ToolUse(ToolResult):
    __setattr__ = object.__setattr__  # type: ignore[assignment]

    def __init__(self, tool: object, arguments: object, result: object, is_error: bool) -> None:
        super().__init__(tool, arguments, result, is_error)
        self.result = self.text


def as_use(result: ToolResult) -> ToolUse:
    return ToolUse(result.tool, result.arguments, result.text, result.failed)


def in_batch(event: Event) -> Iterator[ToolUse]:
    return map(as_use, tool_results.in_batch(event))


def in_transcript(path: str) -> Iterator[ToolUse | str]:
    for step in reader.forwards(path):
        if isinstance(step, steps.Call) and step.result.tool:
            yield as_use(step.result)
        elif isinstance(step, steps.Prompt):
            yield step.sent

"""A finished tool call, the same whether a hook event or a transcript told of it."""

from __future__ import annotations

from tokeneconomizer.host import tool_results

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.host.events import Event

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
WAITING_TOOLS = ("BashOutput", "Monitor", "ScheduleWakeup", "Sleep", "TaskOutput")
READING_TOOLS = (
    *("Glob", "Grep", "LS", "LSP", "Read", "ToolSearch", "WebFetch", "WebSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"),
)
_AGENTS_AT_ONCE = 16
_RECENT_BYTES = 1_000_000


class ToolUse:
    def __init__(self, tool: object, arguments: object, result: object, is_error: bool) -> None:
        self.tool = tool if isinstance(tool, str) else ""
        self.arguments: Json = arguments if isinstance(arguments, dict) else {}
        self.command = self._text("command") if self.tool == "Bash" else ""
        self.file = self._text("file_path") or self._text("notebook_path")
        self.result = tool_results.content_text(result)
        self.exit_code, self.output = tool_results.split_exit_code(self.result)
        self.is_edit = self.tool in EDITING_TOOLS and not is_error

    def _text(self, key: str) -> str:
        value = self.arguments.get(key)
        return value if isinstance(value, str) else ""

    def change(self) -> tuple[str | None, str]:
        """An edit's old and new text. Writing a whole file names no old text."""
        if self.tool == "Edit":
            return self._text("old_string"), self._text("new_string")
        return None, self._text("content") or str(self.arguments)


def in_batch(event: Event) -> Iterator[ToolUse]:
    for call in tool_results.batch(event):
        result = call.get("tool_response")
        is_error = tool_results.content_text(result).startswith("<tool_use_error>")
        yield ToolUse(call.get("tool_name"), call.get("tool_input"), result, is_error)


def is_awaited(transcript: str, command: str) -> bool:
    """Whether the model, or one of its subagents, asked for this command and awaits its result."""
    from tokeneconomizer.transcript import calls, find, rows

    newest_first = sorted(find.of_session(transcript), key=lambda found: -found[2])
    for path, _, _ in newest_first[:_AGENTS_AT_ONCE]:
        answered = set()
        for row in rows.backwards(path, b'"tool_use', limit=_RECENT_BYTES):
            for block in calls.blocks(row):
                answered.add(str(block.get("tool_use_id")))
                asked = ToolUse(block.get("name"), block.get("input"), None, False)
                if command in asked.command and str(block.get("id")) not in answered:
                    return True
    return False


def in_transcript(path: str) -> Iterator[ToolUse | str]:
    """The main agent's tool calls, and as strings the prompts between them, in order."""
    from tokeneconomizer.transcript import calls, rows

    pairing = calls.Pairing()
    for row, _ in rows.forwards(path):
        if not row or row.get("isSidechain"):
            continue
        yield from (call.use for call in pairing.take(row) if call.use.tool)
        is_prompt = row.get("type") == "user" and not (
            row.get("isMeta") or row.get("toolUseResult")
        )
        if is_prompt and (prompt := tool_results.content_text(calls.content(row))):
            yield prompt

"""A tool call with its result, the same whether a hook event or a transcript told of it."""

from __future__ import annotations

from tokeneconomizer.base.values import table, tables
from tokeneconomizer.host import tool_results

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_PREVIEW = "<persisted-output>"


class ToolResult:
    """`content` is a string or a list of blocks. A value of another type reads as empty."""

    def __init__(
        self, tool: object, arguments: object, content: object, failed: bool, id: str = ""
    ) -> None:
        self.id = id
        self.tool = tool if isinstance(tool, str) else ""
        self.arguments = table(arguments)
        self.command = self._argument("command") if self.tool == "Bash" else ""
        self.file = self._argument("file_path") or self._argument("notebook_path")
        self.failed = failed
        self.text = tool_results.content_text(content)
        self.images = sum(block.get("type") == "image" for block in tables(content))
        self.exit_code, self.output = tool_results.split_exit_code(self.text)
        self.is_edit = self.tool in EDITING_TOOLS and not failed

    @property
    def cut(self) -> bool:
        """The host sent only a part of the output."""
        return self.text.startswith(_PREVIEW) or (self.failed and tool_results.was_cut(self.text))

    def change(self) -> tuple[str | None, str]:
        """An edit's old and new text. Writing a whole file names no old text."""
        if self.tool == "Edit":
            return self._argument("old_string"), self._argument("new_string")
        return None, self._argument("content") or str(self.arguments)

    def _argument(self, key: str) -> str:
        value = self.arguments.get(key)
        return value if isinstance(value, str) else ""

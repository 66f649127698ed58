"""A tool call with its result, the same whether a hook event, the trap or a transcript told it."""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import Frozen, table, tables

EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
READING_TOOLS = (
    *("Glob", "Grep", "LS", "LSP", "Read", "ToolSearch", "WebFetch", "WebSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite"),
)
MCP_PREFIX = "mcp__"
_PREVIEW = "<persisted-output>"
_EXIT_CODE = "Exit code "
_MIDDLE_CUT = " characters truncated] ...\n"


class ToolResult(Frozen):
    """Made from `content` as the host sends it: a string or a list of blocks.

    Before it is sent, more is known of a result. tool_results.py and mcp_results.py add that.
    """

    id = tool = ""
    arguments = table(None)
    command = file = ""  # of those arguments: Bash's command, and the path of a file
    failed = False
    text = ""  # what the host sends the model, or would without the plugin
    images = 0
    exit_code: int | None = None  # None unless the text starts with one
    output = ""  # what follows the exit code
    parts: tuple[str, ...] = ()  # the tool's own texts, of which a replacement stands for one
    raw: bytes | None = None  # the one part before it was decoded, where that is at hand
    raw_bytes: int | None = None  # of the tool's whole output, where that is known
    remark = ""  # the host's own remarks, such as a reset of the folder, which stay
    saved_path = ""  # where the host keeps an output that is too long to send
    obstacle = ""  # why nothing may replace it: "unfinished", "not_text", "over_limit" and so on
    response: object = None  # in the host's own shape, which a replacement must have

    def __init__(
        self, tool: object, arguments: object, content: object, failed: bool, id: str = ""
    ) -> None:
        text, given = content_text(content), table(arguments)
        exit_code, output = split_exit_code(text)
        vars(self).update(
            id=id,
            tool=tool if isinstance(tool, str) else "",
            arguments=given,
            command=_argument(given, "command") if tool == "Bash" else "",
            file=_argument(given, "file_path") or _argument(given, "notebook_path"),
            failed=failed,
            text=text,
            images=images_in(content),
            exit_code=exit_code,
            output=output,
            parts=(output if failed else text,),
            obstacle="unfinished" if tool == "Bash" and failed and exit_code is None else "",
        )

    @property
    def is_edit(self) -> bool:
        return self.tool in EDITING_TOOLS and not self.failed

    @property
    def cut(self) -> bool:
        """The host sends only a part of the output."""
        return self.text.startswith(_PREVIEW) or (self.failed and _MIDDLE_CUT in self.text)

    @property
    def host_bytes(self) -> int:
        return size(self.text)

    @property
    def remark_bytes(self) -> int:
        return size(self.remark)

    def headed(self, output: str) -> str:
        """A command's output as the host sends it: after the exit code, if it failed."""
        return (f"Exit code {self.exit_code}\n{output}" if self.failed else output).rstrip()

    def bytes_beside(self, part: int) -> int:
        """What is sent along with that part's replacement."""
        others = (text for at, text in enumerate(self.parts) if at != part)
        return sum(map(size, others)) + self.remark_bytes

    def change(self) -> tuple[str | None, str]:
        """An edit's old and new text. Writing a whole file names no old text."""
        if self.tool == "Edit":
            return _argument(self.arguments, "old_string"), _argument(self.arguments, "new_string")
        return None, _argument(self.arguments, "content") or str(self.arguments)


def _argument(arguments: Json, key: str) -> str:
    return value if isinstance(value := arguments.get(key), str) else ""


def content_text(content: object) -> str:
    """The text of a result that is a string or a list of blocks. Images are left out."""
    if isinstance(content, str):
        return content
    return "".join([part for b in tables(content) if isinstance(part := b.get("text"), str)])


def images_in(content: object) -> int:
    if isinstance(content, str):
        return 0
    return [block.get("type") for block in tables(content)].count("image")


def split_exit_code(result: str) -> tuple[int | None, str]:
    """A failed Bash result's exit code and output. Any other result has no code."""
    if result.startswith(_EXIT_CODE):
        code, _, rest = result.removeprefix(_EXIT_CODE).partition("\n")
        if code.isascii() and code.isdecimal() and len(code) < 5:
            return int(code), rest
    return None, result

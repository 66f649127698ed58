"""A tool result as the mod (hooks/results.js) sees it: after the other hooks, as it will be sent.

Where the host has cut it, more of it lies elsewhere, and another hook may never have seen that.
The checks here prove that what arrived is just what the host makes of the longer text.
"""

import os

from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import tables
from tokeneconomizer.claude import folders, limits, originals, tool_results
from tokeneconomizer.claude.events import Event
from tokeneconomizer.claude.tool_result import ToolResult

_SAVED_TO = ". Full output saved to: "


def arrived(event: Event) -> ToolResult:
    """Nothing but what the model would be sent. PowerShell's results have the shape of Bash's."""
    tool = "Bash" if event.tool == "PowerShell" else event.tool
    content, failed = event.fields.get("content"), bool(event.fields.get("is_error"))
    result = ToolResult(tool, event.tool_input, content, failed, event.tool_use_id)
    return result.but(raw_bytes=None if result.cut else size(result.parts[0]))


def of_command(event: Event) -> ToolResult:
    """Of a preview it has the output that the hooks were given, and `saved_path`."""
    result = arrived(event)
    if result.failed:
        return result
    made = tool_results.of_bash(event).but(text=result.text)
    if not isinstance(event.fields.get("content"), str):
        return made.but(obstacle="not_text")
    if path := previewed_file(event, result.text):
        return made.but(saved_path=path)
    remark = made.remark if result.text.endswith(made.remark) else ""
    output = result.text.removesuffix(remark)
    made = made.but(output=output, parts=(output,), remark=remark, saved_path="", response=None)
    if is_past_usual_limit(event, made):
        path = originals.new_path(event.transcript)
        return made.but(text=usual_preview(made, path))
    return made


def of_page(event: Event) -> ToolResult:
    """An MCP tool's result. With a `saved_path`, its parts are what the host did not send."""
    from tokeneconomizer.claude import mcp_results

    result, content = arrived(event), event.fields.get("content")
    path = previewed_file(event, result.text)
    response = event.fields.get("tool_response") if path else content
    page = mcp_results.of(Event(event.name, {**event.fields, "tool_response": response}))
    # The tool may have a limit of its own, so the size alone does not tell what is sent whole.
    path = path or mcp_results.saved_file(content, event.transcript)
    return page.but(text=result.text, failed=result.failed, saved_path=path)


def content_with(result: ToolResult, part: int, text: str) -> object:
    """The content of the block that holds the result, with `text` for that part."""
    if result.tool == "Bash":
        return result.headed(text) + result.remark
    return tables(tool_results.replaced(result, part, text))


def previewed_file(event: Event, text: str) -> str:
    """A tool could print such a preview too, so only the host's own folder is believed."""
    if not text.startswith("<persisted-output>\n"):
        return ""
    path = text.split("\n", 2)[1].partition(_SAVED_TO)[2]
    return path if os.path.dirname(path) == folders.tool_results_dir(event.transcript) else ""


def is_past_usual_limit(event: Event, result: ToolResult) -> bool:
    """The host counts bytes at its usual limit and characters past it, so "é" can slip through."""
    is_whole = not (result.failed or result.saved_path or result.obstacle)
    is_long = is_whole and size(result.output) > limits.SUCCESS_CHARS
    return is_long and bool(event.fields.get("is_limit_raised"))


def usual_preview(result: ToolResult, path: str) -> str:
    return limits.as_sent(result.output, 0, path, limits.SUCCESS_CHARS) + result.remark


def usual_failure(event: Event, result: ToolResult) -> str:
    is_read_on = event.fields.get("is_limit_raised") and not result.obstacle
    return limits.within_usual_bytes(result.text) if is_read_on else result.text


def agrees_with_file(result: ToolResult, read_bytes: int) -> bool:
    """Whether the output that the hooks left is, to the letter, what the host has saved."""
    with open(result.saved_path, "rb") as file:
        saved = file.read(read_bytes if tool_results.is_partial(result) else -1)
    # The limit may have split a character.
    text, output = saved.decode(errors="replace").rstrip("\ufffd"), result.output.rstrip("\ufffd")
    return limits.trimmed(text).removesuffix(result.remark) == limits.trimmed(output)


def is_cut_from(result: ToolResult, output: str, read_bytes: int) -> bool:
    """Whether a failure is, to the letter, what the host makes of this output."""
    return result.text == limits.as_sent(output, result.exit_code or 0, "", read_bytes)

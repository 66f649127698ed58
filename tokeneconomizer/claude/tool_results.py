"""Tool results out of hook events, and their replacements in the host's own shapes."""

import os

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import table, tables
from tokeneconomizer.claude import folders, limits
from tokeneconomizer.claude.events import Event
from tokeneconomizer.claude.tool_result import ToolResult, content_text

MAX_OUTPUT_BYTES = 20_000_000


def of_bash(event: Event) -> ToolResult:
    """In PostToolUse or PostToolUseFailure. A long success has only its start: see `whole`."""
    if event.name == "PostToolUseFailure":
        result = ToolResult("Bash", event.tool_input, event.text("error"), True, event.tool_use_id)
        return result.but(raw_bytes=None if result.cut else size(result.output))

    response = table(event.fields.get("tool_response"))
    output = content_text(response.get("stdout"))
    saved_path = content_text(response.get("persistedOutputPath"))
    saved_size = response.get("persistedOutputSize")
    raw_bytes = saved_size if isinstance(saved_size, int) else size(output)
    remark = f"\n{content_text(response.get('stderr')).strip()}".rstrip()
    if saved_path:
        sent = limits.preview(output, raw_bytes, saved_path) + remark
    elif _is_too_long(sent := (output or limits.NO_OUTPUT) + remark, event.project):
        folder = folders.tool_results_dir(event.transcript)
        saved_path = os.path.join(folder, f"{event.tool_use_id}.txt")  # once the hooks have run
        sent = limits.preview(sent, limits.length(sent), saved_path)
    return ToolResult("Bash", event.tool_input, sent, False, event.tool_use_id).but(
        exit_code=None,
        output=output,
        parts=(output,),
        raw_bytes=raw_bytes,
        remark=remark,
        saved_path=saved_path,
        obstacle=_obstacle(response, raw_bytes),
        response=response,
    )


def of_shell(
    command: str, printed: bytes | str, exit_code: int, saved_path: str, limit: int | None = None
) -> ToolResult:
    """What a command printed, before the host reads it. A long success would go to `saved_path`."""
    raw, output = None, printed
    if not isinstance(output, str):
        raw, output = output, output.decode(errors="replace")
    sent = limits.as_sent(output, exit_code, saved_path, limit)
    return ToolResult("Bash", {"command": command}, sent, bool(exit_code)).but(
        exit_code=exit_code or None,
        output=output,
        parts=(output,),
        raw=raw,
        raw_bytes=size(output) if raw is None else len(raw),
        obstacle="",
    )


def in_batch(event: Event) -> list[ToolResult]:
    """The calls in PostToolBatch, as the model is sent them."""
    results = []
    for fields in tables(event.fields.get("tool_calls")):
        call, text = Event(event.name, fields), content_text(fields.get("tool_response"))
        refused = text.startswith("<tool_use_error>")
        result = ToolResult(call.tool, call.tool_input, text, refused, call.tool_use_id)
        results.append(result.but(raw_bytes=result.host_bytes))
    return results


def answered_in_batch(event: Event) -> list[ToolResult]:
    """The Bash calls in the mod's PostToolBatch, as their own hooks would have been told them."""
    answers, results = table(event.fields.get("answers")), []
    for fields in tables(event.fields.get("tool_calls")):
        if answer := table(answers.get(str(fields.get("tool_use_id")))):
            name = "PostToolUseFailure" if "error" in answer else "PostToolUse"
            results.append(of_bash(Event(name, event.fields | fields | answer)))
    return results


def whole(result: ToolResult) -> ToolResult:
    """With all of a Bash output of which the hooks are given only the start."""
    if not is_partial(result) or result.raw is not None:
        return result
    with open(result.saved_path, "rb") as file:
        raw = file.read(MAX_OUTPUT_BYTES)
    output = raw.decode(errors="replace")
    return result.but(raw=raw, output=output, parts=(output,))


def is_partial(result: ToolResult) -> bool:
    return bool(content_text(table(result.response).get("persistedOutputPath")))


def task_in(response: object) -> str:
    return content_text(table(response).get("backgroundTaskId"))


def is_excused(result: ToolResult) -> bool:
    """The command exited 1, but the host knows what that means (`grep` found nothing)."""
    response = table(result.response)
    return bool(response.get("exitMeaning") or response.get("returnCodeInterpretation"))


def replaced(result: ToolResult, part: int, text: str) -> object:
    """The result's `response`, with `text` for that part."""
    if result.tool != "Bash":
        blocks = tables(result.response)
        return [*blocks[:part], {**blocks[part], "text": text}, *blocks[part + 1 :]]
    # With the persisted keys left in, the host would wrap the replacement as a preview.
    kept = {k: v for k, v in table(result.response).items() if not k.startswith("persisted")}
    return {**kept, "stdout": text}


def _is_too_long(text: str, project: str) -> bool:
    """Where BASH_MAX_OUTPUT_LENGTH is raised, hooks get more than the host will send."""
    if limits.length(text) <= limits.SUCCESS_CHARS:
        return False
    from tokeneconomizer.claude import configured

    return configured.bash_output_chars(project) is None


def _obstacle(response: Json, raw_bytes: int) -> str:
    if task_in(response) or response.get("interrupted"):
        return "unfinished"
    is_text = not (response.get("isImage") or response.get("structuredContent"))
    if not (is_text and isinstance(response.get("stdout"), str)):
        return "not_text"
    return "over_limit" if raw_bytes > MAX_OUTPUT_BYTES else ""

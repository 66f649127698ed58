"""The shapes of tool results in hook events, and their replacements."""

from __future__ import annotations

from tokeneconomizer.base import text
from tokeneconomizer.host import limits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.host.events import Event


class BashSuccess:
    """A Bash result in PostToolUse. `output` is only the start where the host saved the rest."""

    def __init__(self, response: object) -> None:
        self._fields: Json = response if isinstance(response, dict) else {}
        self.understood = isinstance(self._fields.get("stdout"), str)
        self.output = self._text("stdout")
        self.saved_path = self._text("persistedOutputPath")
        saved_size = self._fields.get("persistedOutputSize")
        self.raw_bytes = saved_size if isinstance(saved_size, int) else text.size(self.output)
        self.background_task = self._text("backgroundTaskId")
        # The command exited 1, but the host knows what that means (`grep` found nothing).
        self.excused = bool(self._text("exitMeaning") or self._text("returnCodeInterpretation"))
        self.unfinished = bool(self.background_task or self._fields.get("interrupted"))
        self.is_text = not (self._fields.get("isImage") or self._fields.get("structuredContent"))

    def _text(self, key: str) -> str:
        value = self._fields.get(key)
        return value if isinstance(value, str) else ""

    def host_bytes(self) -> int:
        if self.saved_path:
            sent = limits.preview(self.output, self.raw_bytes, self.saved_path)
            return text.size(sent) + self.remark_bytes()
        return text.size(self.output or limits.NO_OUTPUT) + self.remark_bytes()

    def remark_bytes(self) -> int:
        """The host's own remarks, such as a reset of the folder. A replacement keeps them."""
        remark = self._text("stderr").strip()
        return text.size(remark) + 1 if remark else 0

    def replaced_by(self, output: str) -> Json:
        # With the persisted keys left in, the host would wrap the replacement as a preview.
        kept = {k: v for k, v in self._fields.items() if not k.startswith("persisted")}
        return {**kept, "stdout": output}


def split_exit_code(result: str) -> tuple[int | None, str]:
    """A failed Bash result's exit code and output. Any other result has no code."""
    first, _, rest = result.partition("\n")
    code = first.removeprefix("Exit code ")
    if code != first and code.isascii() and code.isdecimal() and len(code) < 5:
        return int(code), rest
    return None, result


def was_cut(failure_output: str) -> bool:
    return " characters truncated] ...\n" in failure_output


def batch(event: Event) -> list[Json]:
    """The calls in PostToolBatch. Their `tool_response` is what the model is sent."""
    calls = event.fields.get("tool_calls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def content_text(content: object) -> str:
    """The text of a result that is a string or a list of blocks. Images are left out."""
    if isinstance(content, list):
        parts = (block.get("text") for block in content if isinstance(block, dict))
        return "".join(part for part in parts if isinstance(part, str))
    return content if isinstance(content, str) else ""

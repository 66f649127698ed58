"""What Claude Code tells a hook, on stdin and in the environment."""

import os

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import decode

MAX_INPUT_BYTES = 64_000_000


class Event:
    """One hook input. A field that is absent, or of another type, reads as empty."""

    def __init__(self, name: str, fields: Json) -> None:
        self.name = name
        self.fields = fields
        self.session = self.text("session_id")[:100]
        self.transcript = self.text("transcript_path")
        self.cwd = self.text("cwd")
        self.project = os.environ.get("CLAUDE_PROJECT_DIR") or self.cwd
        self.agent = self.text("agent_id")[:100]
        self.source = self.text("source")
        self.prompt = self.text("prompt")
        self.has_attachments = bool(fields.get("attachments"))
        self.tool = self.text("tool_name")
        self.tool_use_id = self.text("tool_use_id")[:100]
        tool_input = fields.get("tool_input")
        self.tool_input: Json = tool_input if isinstance(tool_input, dict) else {}
        command = self.tool_input.get("command")
        self.command = command if self.tool == "Bash" and isinstance(command, str) else ""

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def count(self, key: str) -> int:
        value = self.fields.get(key)
        return value if type(value) is int and 0 <= value < 2**53 else 0

    @property
    def machine_sent(self) -> bool:
        """The host says that no person or script wrote this prompt. It does not always say."""
        return self.source not in ("", "user", "sdk")


def parse(name: str, data: bytes) -> Event:
    if len(data) > MAX_INPUT_BYTES:
        raise Fault("input_too_large", f"hook input is over {MAX_INPUT_BYTES:,} bytes")
    try:
        fields = jsonlite.loads(decode(data))
    except ValueError:
        raise Fault("malformed_input", "hook input is not UTF-8 JSON") from None
    if not isinstance(fields, dict):
        raise Fault("malformed_input", "hook input is not a JSON object")
    needed = {"UserPromptSubmit": "prompt", "PostToolUse": "tool_name"}.get(name)
    if needed and not isinstance(fields.get(needed), str):
        raise Fault("malformed_input", f"hook input has no text in {needed}")
    event = Event(name, fields)
    if not _is_path(event.cwd + event.transcript):
        raise Fault("malformed_input", "hook input has a path that no file can have")
    return event


def _is_path(text: str) -> bool:
    try:
        return b"\0" not in os.fsencode(text)
    except UnicodeEncodeError:
        return False

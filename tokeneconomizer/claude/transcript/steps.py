"""The steps of a conversation. They are plain classes, since every prompt's hook reads some."""

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude import prompts
from tokeneconomizer.claude.tool_result import ToolResult, content_text, images_in
from tokeneconomizer.claude.transcript import counts, rows

# Kinds of Attachment that stand in a user row. The others are the host's own names.
INJECTED, SUMMARY = "injected", "summary"
_NOT_TYPED = ("isMeta", "isSidechain", "toolUseResult")


class Step:
    def __init__(self, row: Json) -> None:
        self.time = rows.time_of(row) or 0.0  # epoch seconds; 0 where the row does not say


class Prompt(Step):
    """What the user typed. A slash command reads as it was typed: `/name arguments`."""

    def __init__(self, row: Json, content: object, typed: str, *, mid_turn: bool = False) -> None:
        super().__init__(row)
        self.text = typed
        self.sent = content_text(content)  # with what the host or an editor put around it
        self.images = images_in(content)
        others = any(block.get("type") != "text" for block in tables(content))
        self.has_attachments = others or any(t.startswith("<ide_") for t in _texts(content))
        self.is_command = prompts.command_in(self.sent) is not None
        self.in_terminal = row.get("entrypoint", "cli") == "cli"
        self.parent = text(row.get("parentUuid"))  # the row that it followed
        self.mid_turn = mid_turn  # typed while the model was at work


class Attachment(Step):
    """Something that the host added. Older hosts log its `fields` and not the `text` it became."""

    def __init__(self, row: Json, kind: str, content: object, fields: Json | None = None) -> None:
        super().__init__(row)
        self.kind, self.fields = kind, fields or {}
        self.text, self.images = content_text(content), images_in(content)
        self.call = text(row.get("sourceToolUseID"))  # that brought it, as Skill brings a skill


class Request(Step):
    """One request, with its response's blocks. `time` is that of the response's first row."""

    def __init__(self, row: Json, started: float) -> None:
        super().__init__(row)
        message = table(row.get("message"))
        self.id = text(message.get("id")) or text(row.get("requestId")) or text(row.get("uuid"))
        self.session, self.model = text(row.get("sessionId")), text(message.get("model"))
        self.folder, self.host_version = text(row.get("cwd")), text(row.get("version"))
        self.effort = text(row.get("effort"))
        self.is_sidechain = bool(row.get("isSidechain"))
        self.started = min(started or self.time, self.time)  # a cache's lifetime runs from here
        self.ended = self.time
        self._usage, self._requested = message.get("usage"), row.get("promptCacheRequested")
        self.counts = counts.read(self._usage, self._requested)
        self.context = counts.context_size(self._usage, self.counts)  # tokens; 0 if unreported
        self.stop = text(message.get("stop_reason"))  # with none, the output count is a placeholder
        self.blocks = tables(message.get("content"))
        self.miss_reason = _miss_reason(message)

    def extend(self, row: Json) -> None:
        """Take in a further row of the response. The host writes one for each block."""
        message = row["message"]
        if (usage := message.get("usage")) != self._usage:
            self._usage, used = usage, counts.read(usage, self._requested)
            counts.keep_largest(self.counts, used)
            self.context = counts.context_size(usage, used) or self.context
        self.ended = rows.time_of(row) or self.ended
        self.stop = text(message.get("stop_reason")) or self.stop
        self.blocks += tables(message.get("content"))
        self.miss_reason = self.miss_reason or _miss_reason(message)

    @property
    def ttl(self) -> int | None:
        """Seconds for which the cache lasts, where this request shows it."""
        return counts.ttl(self.counts, self._requested)

    @property
    def reply(self) -> str:
        return content_text(self.blocks)

    @property
    def calls(self) -> list[ToolResult]:
        """As they were asked for, with no result yet."""
        return [
            ToolResult(block.get("name"), block.get("input"), None, False, text(block.get("id")))
            for block in self.blocks
            if block.get("type") == "tool_use"
        ]


class Call(Step):
    """A tool call with its result. One whose request was not seen names no tool."""

    def __init__(self, row: Json, asked: Json, answer: Json) -> None:
        super().__init__(row)
        name, failed = text(answer.get("tool_use_id")), bool(answer.get("is_error"))
        content = answer.get("content")
        self.result = ToolResult(asked.get("name"), asked.get("input"), content, failed, name)
        self.is_rewritten = bool(row.get("toolResultRewritten"))  # by a mod


class Compaction(Step):
    """All that came before is replaced by a summary."""

    def __init__(self, row: Json) -> None:
        super().__init__(row)
        told = table(row.get("compactMetadata"))
        self.manual = told.get("trigger") == "manual"
        self.size = counts.count(told.get("preTokens")) or 0  # as the host reckoned the context


def of_user_text(row: Json, content: object) -> Prompt | Attachment:
    """The one answer to whether a row is a typed prompt."""
    if row.get("isCompactSummary"):
        return Attachment(row, SUMMARY, content)
    answers = any(block.get("type") == "tool_result" for block in tables(content))
    by_host = answers or any(row.get(flag) for flag in _NOT_TYPED) or not _is_humans(row)
    is_entered = row.get("promptSource") in ("typed", "queued", "sdk")  # newer hosts say so
    typed = None if by_host else _typed(content, is_entered=is_entered)
    return Attachment(row, INJECTED, content) if typed is None else Prompt(row, content, typed)


def of_attachment(row: Json) -> Prompt | Attachment:
    fields = table(row.get("attachment"))
    kind = text(fields.get("type"))
    if kind == "queued_command" and not row.get("isSidechain") and _is_humans(fields):
        typed = None if fields.get("isMeta") else _typed(fields.get("prompt"))
        if typed is not None:
            return Prompt(row, fields.get("prompt"), typed, mid_turn=True)
    rendered = [content_text(part.get("content")) for part in tables(row.get("rendered"))]
    return Attachment(row, kind, "".join(rendered), fields)


def _miss_reason(message: Json) -> str:
    """The API's own name for why the request did not find its cache, where it gives one."""
    if not (told := message.get("diagnostics")):
        return ""
    return text(table(table(told).get("cache_miss_reason")).get("type"))


def _is_humans(fields: Json) -> bool:
    return bool(table(fields.get("origin")).get("kind", "human") == "human")


def _typed(content: object, *, is_entered: bool = False) -> str | None:
    """The user's own words; empty for an image alone."""
    said = _texts(content)
    if (command := prompts.command_in("".join(said))) is not None:
        return command
    is_hosts = prompts.is_in_hosts_tag if is_entered else prompts.is_injected
    own = [each for each in said if not is_hosts(each)]
    return "\n".join(own) if own or (images_in(content) and not said) else None


def _texts(content: object) -> list[str]:
    blocks = [content] if isinstance(content, str) else [b.get("text") for b in tables(content)]
    return [said for said in map(text, blocks) if said.strip()]

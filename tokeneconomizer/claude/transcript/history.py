"""All that the model was sent in one conversation, newest first and through its compactions.

It follows each row's link to the one before, so what was rewound is passed over. It reads
`message.content` alone, since a row's other fields can hold what a hook redacted.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text, texts
from tokeneconomizer.claude import parts
from tokeneconomizer.claude.parts import Notice, Part, Reply, Said, Summary
from tokeneconomizer.claude.tool_result import ToolResult, content_text
from tokeneconomizer.claude.transcript import find, rows, steps

_MOST_PASSED = 300  # rows off the line that are remembered, in case they belong to it after all
_MOST_EARLY, _MOST_FORKS = 32, 50


class Walk:
    """`source_in` gives the session that a summary's text names, in which a fork's past is.

    With `from_call`, the conversation is the one that made this tool call. Else it is the latest.
    """

    def __init__(self, source_in: Callable[[str], str], from_call: str = "") -> None:
        self.is_folded = False  # whether the part that was yielded last is out of the model's view
        self.lacks_start = False  # at the end: whether a transcript with the earlier past is gone
        self._source_in, self._from_call = source_in, from_call
        self._wanted: str | None = None  # the next row on the line; None for any, "" at the start
        self._source = ""
        self.has_compacted = False
        self._in_view: set[str] = set()  # rows that the latest compaction kept
        self._told: set[str] = set()  # rows that a compaction kept, and a fork holds twice
        self._latest: deque[str] = deque(maxlen=_MOST_PASSED)
        self._results: dict[str, tuple[Json, Json]] = {}  # by call: its result's block and row

    def parts(self, transcript: str) -> Iterator[Part]:
        for _ in range(_MOST_FORKS):
            for row in self._line(transcript):
                name = text(row.get("uuid"))
                self.is_folded = self.has_compacted and name not in self._in_view
                if name not in self._told:
                    yield from reversed([*self._parts_of(row)])
            source, self._source = self._source, ""
            earlier = source and self._wanted and find.of_id(source, near=transcript)
            if not earlier or os.path.samefile(earlier, transcript):
                break
            transcript = earlier
        self.lacks_start = bool(self._wanted)

    def _line(self, transcript: str) -> Iterator[Json]:
        """The rows of the conversation. A response's parallel calls branch off its line."""
        passed: deque[Json] = deque(maxlen=_MOST_PASSED)
        for row in _children_first(rows.backwards(transcript, limit=None)):
            message = table(row.get("message"))
            self._note_results(row, message)
            if self._is_next(row, message):
                if response := message.get("id"):
                    yield from (each for each in passed if each["message"]["id"] == response)
                    passed.clear()
                yield row
                self._follow(row)
                if self._wanted == "":
                    return
            elif message.get("id"):
                passed.append(row)
            elif message and not (row.get("isMeta") or _has_results(message)):
                passed.clear()  # a rewound prompt: a gateway can give all responses one id
            elif self._wanted in _kept(row):  # Esc took back the prompt that set it off
                self._pass_compaction(row)

    def _is_next(self, row: Json, message: Json) -> bool:
        if self._from_call:
            if all(block.get("id") != self._from_call for block in tables(message.get("content"))):
                return False
            self._from_call = ""
        return self._wanted is None or row.get("uuid") == self._wanted

    def _follow(self, row: Json) -> None:
        self._latest.append(text(row.get("uuid")))
        if row.get("subtype") == "compact_boundary":
            self._pass_compaction(row)
        before = row.get("parentUuid") or row.get("logicalParentUuid")
        self._wanted = text(before) if "parentUuid" in row else None

    def _pass_compaction(self, boundary: Json) -> None:
        kept = set(_kept(boundary))
        if not kept.isdisjoint(self._latest):
            self._told |= kept
        if not self.has_compacted:
            self.has_compacted, self._in_view = True, kept

    def _note_results(self, row: Json, message: Json) -> None:
        if row.get("type") == "user":
            for block in tables(message.get("content")):
                if name := block.get("tool_use_id"):
                    self._results[text(name)] = block, row

    def _parts_of(self, row: Json) -> Iterator[Part]:
        content = table(row.get("message")).get("content")
        if row.get("type") == "assistant":
            for block in tables(content):
                if block.get("type") == "tool_use":
                    yield from self._call(block)
                elif (said := text(block.get("text"))).strip():
                    yield Reply(said)
        elif row.get("isCompactSummary"):
            sent = content_text(content)
            opening = parts.SUMMARY_OPENING.match(sent)
            yield Summary(sent := sent[opening.end() if opening else 0 :])
            self._source = self._source_in(sent)
        elif row.get("type") == "attachment":
            yield from _attached(row)
        elif (said := content_text(content)).strip() and not _has_results(table(row["message"])):
            yield Notice(said) if row.get("isMeta") else parts.of_user_text(said)

    def _call(self, use: Json) -> Iterator[Part]:
        name = text(use.get("id"))
        result, row = self._results.pop(name, ({}, {}))
        failed = bool(result.get("is_error"))
        call = ToolResult(use.get("name"), use.get("input"), result.get("content"), failed, name)
        if not result:
            call = call.but(obstacle=parts.UNANSWERED)
        elif failed and "permissionDecision" in row and "toolDenialKind" not in row:
            call = call.but(obstacle=parts.OWN_ERROR)
        yield call
        yield from parts.said_in(call, content_text(table(row.get("message")).get("content")))


def _children_first(newest_first: Iterator[Json]) -> Iterator[Json]:
    """The main loop's rows. The host can write one a few lines before the row that it follows."""
    waiting: deque[Json] = deque()
    children: dict[object, Json] = {}  # of the waiting rows, by the row that each follows

    def release(row: Json) -> Iterator[Json]:
        if children.get(parent := row.get("parentUuid")) is row:
            del children[parent]
        if "uuid" in row and (child := children.get(row["uuid"])) is not None:
            waiting.remove(child)
            yield from release(child)
        yield row

    for row in newest_first:
        if ("uuid" in row or "message" in row) and not row.get("isSidechain"):
            waiting.append(row)
            children.setdefault(row.get("parentUuid"), row)
            if len(waiting) > _MOST_EARLY:
                yield from release(waiting.popleft())
    while waiting:
        yield from release(waiting.popleft())


def _attached(row: Json) -> Iterator[Part]:
    """A prompt typed in mid-turn, a notification, or a file that the user mentioned."""
    fields = table(row.get("attachment"))
    if fields.get("type") not in ("queued_command", "file"):
        return
    sent = "".join(content_text(each.get("content")) for each in tables(row.get("rendered")))
    queued = content_text(fields.get("prompt"))
    if queued and (queued in sent or not (sent or row.get("textRewritten"))):
        is_typed = isinstance(steps.of_attachment(row), steps.Prompt)
        yield Said(queued, parts.MID_TURN) if is_typed else Notice(queued)
    elif sent:
        yield Notice(sent)


def _has_results(message: Json) -> bool:
    return any("tool_use_id" in block for block in tables(message.get("content")))


def _kept(row: Json) -> list[str]:
    """The rows that a compaction kept in view. They stand before it in the file."""
    if "compactMetadata" not in row:
        return []
    return texts(table(table(row["compactMetadata"]).get("preservedMessages")).get("uuids"))

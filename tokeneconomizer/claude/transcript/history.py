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
_MOST_FORKS = 50
_NO_RESULT: tuple[Json, Json] = {}, {}


class Walk:
    """`source_in` gives the session that a summary's text names, in which a fork's past is.

    With `from_call`, the conversation is the one that made this tool call. Else it is the latest.
    A search can save time by `is_wanted`, which is asked of each call's id, input and result.
    """

    def __init__(
        self,
        source_in: Callable[[str], str],
        from_call: str = "",
        is_wanted: Callable[[str], bool] = bool,
    ) -> None:
        self.has_compacted = False
        self.is_folded = False  # whether the part that was yielded last is out of the model's view
        self.lacks_start = False  # at the end: whether a transcript with the earlier past is gone
        self._source_in, self._from_call, self._is_wanted = source_in, from_call, is_wanted
        self._next: str | None = None  # the next row on the line; None for any, "" at the start
        self._source = ""
        self._was_rewound = False  # in the turn that is being read
        self._in_view: set[str] = set()  # rows that the latest compaction kept
        self._told: set[str] = set()  # rows that a compaction kept, and a fork holds twice
        self._latest: deque[object] = deque(maxlen=_MOST_PASSED)  # on the line
        self._results: dict[object, tuple[Json, Json]] = {}  # by call: its result's block and row

    def parts(self, transcript: str) -> Iterator[Part]:
        for _ in range(_MOST_FORKS):
            for row in self._line(transcript):
                if (name := row.get("uuid")) not in self._told:
                    self.is_folded = self.has_compacted and name not in self._in_view
                    yield from reversed(self._parts_of(row))
            source, self._source = self._source if self._next != "" else "", ""
            earlier = source and find.of_id(source, near=transcript)
            if not earlier or os.path.samefile(earlier, transcript):
                break
            # A fork begins with a copy of its source's compaction, so go on from the original.
            transcript, self._next = earlier, text(self._latest[-1])
        self.lacks_start = bool(self._next or (source and not earlier))

    def _line(self, transcript: str) -> Iterator[Json]:
        """The conversation's rows but for results. A response's parallel calls branch off it."""
        # The host can write a row a few lines after the one that follows it.
        passed: dict[object, Json] = {}
        branches: deque[Json] = deque(maxlen=_MOST_PASSED)
        for row in rows.backwards(transcript, limit=None):
            if row.get("isSidechain") or not ("uuid" in row or "message" in row):
                self._was_rewound |= row.get("type") == "last-prompt" and "explicit" in row
                continue
            message = table(row.get("message"))
            is_response = row.get("type") == "assistant"
            has_results = not is_response and self._note_results(row, message)
            if self._from_call and _asks_for(message, self._from_call):
                self._from_call = ""
            if self._from_call or self._next not in (row.get("uuid"), None):
                passed[row.get("uuid")] = row
                if len(passed) > _MOST_PASSED:
                    del passed[next(iter(passed))]
                if is_response:
                    branches.append(row)
                elif message and not (has_results or row.get("isMeta")):
                    branches.clear()  # a rewound prompt: a gateway can give all responses one id
                elif self._next in _kept(row):  # Esc took back the prompt that set it off
                    self._pass_compaction(row)
                continue
            while row:
                if branches and row.get("type") == "assistant":
                    yield from (each for each in branches if _is_branch(each, row))
                    branches.clear()
                if not has_results:  # those come with their calls
                    yield row
                self._follow(row)
                if row := passed.pop(self._next or "", {}):
                    has_results = bool(_results_in(table(row.get("message"))))
            if self._next == "":
                return

    def _follow(self, row: Json) -> None:
        self._latest.append(row.get("uuid"))
        self._next = (row["parentUuid"] or "") if "parentUuid" in row else None
        if row.get("subtype") == "compact_boundary":
            self._pass_compaction(row)
            self._next = self._next or _before_compaction(row)
        if position := table(row.get("turnPosition")):
            # Under any SessionStart hook, the host links a new first prompt to the rewound rows.
            if self._was_rewound and position.get("turnIndex") == 1 and "promptSource" in row:
                self._next = ""
            self._was_rewound = False

    def _pass_compaction(self, boundary: Json) -> None:
        kept = set(_kept(boundary))
        if not kept.isdisjoint(self._latest):
            self._told |= kept
        if not self.has_compacted:
            self.has_compacted, self._in_view = True, kept

    def _note_results(self, row: Json, message: Json) -> bool:
        for block in (results := _results_in(message)):
            self._results[block["tool_use_id"]] = block, row
        return bool(results)

    def _parts_of(self, row: Json) -> list[Part]:
        content = table(row.get("message")).get("content")
        if row.get("type") == "assistant":
            found: list[Part] = []
            for block in tables(content):
                if block.get("type") == "tool_use":
                    found += self._call(block)
                elif (said := text(block.get("text"))).strip():
                    found.append(Reply(said))
            return found
        if row.get("type") == "attachment":
            return [*_attached(row)]
        if not (sent := text(content_text(content))).strip():
            return []
        if not row.get("isCompactSummary"):
            is_hosts = row.get("isMeta") or sent.startswith(parts.STOPPED_BY_HOOK)
            return [Notice(sent)] if is_hosts else [*parts.of_user_text(sent)]
        summary = Summary(parts.without_opening(sent))
        self._source = self._source_in(summary.text)
        return [summary]

    def _call(self, use: Json) -> list[Part]:
        name, given = use.get("id"), table(use.get("input"))
        result, row = self._results.pop(name, _NO_RESULT)
        content, blocks = result.get("content"), row["message"]["content"] if row else ()
        beside = content_text(blocks) if len(blocks) > 1 else ""
        if not self._is_wanted(f"{name}\n{as_text(given)}\n{content_text(content)}\n{beside}"):
            return []
        call = ToolResult(use.get("name"), given, content, bool(result.get("is_error")), text(name))
        if not result:
            call = call.but(obstacle=parts.UNANSWERED)
        elif call.failed and _has_run(row):
            call = call.but(obstacle=parts.OWN_ERROR)
        return [call, *parts.said_in(call, beside)]


def own_errors(transcript: str, calls: set[str]) -> set[str]:
    """Of these calls whose errors read as the user's refusal, those whose tool wrote that itself.

    The live conversation does not tell the two apart.
    """
    found, left = set(), set(calls)
    for row in rows.backwards(transcript, limit=None):
        for name in left.intersection(
            r["tool_use_id"] for r in _results_in(table(row.get("message")))
        ):
            left.remove(name)
            if _has_run(row):
                found.add(name)
        if not left:
            break
    return found


def _has_run(row: Json) -> bool:
    """Whether a result's row shows that nobody refused its call. Older hosts do not say."""
    return "toolDenialKind" not in row and not {
        "permissionDecision",
        "toolResultScreened",
    }.isdisjoint(row)


def as_text(arguments: Json) -> str:
    return "\n".join([f"{key}: {value}" for key, value in arguments.items()])


def _results_in(message: Json) -> list[Json]:
    return [block for block in tables(message.get("content")) if "tool_use_id" in block]


def _is_branch(row: Json, of: Json) -> bool:
    is_itself = row.get("uuid") in (of.get("uuid"), of.get("parentUuid"))
    own, other = (table(each.get("message")).get("id") for each in (row, of))
    return own == other and not is_itself


def _asks_for(message: Json, call: str) -> bool:
    return any(block.get("id") == call for block in tables(message.get("content")))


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


def _before_compaction(boundary: Json) -> str | None:
    """The last row before it, or None for the one before it in the file.

    The row that the boundary itself names may never have been written.
    """
    told = table(boundary.get("compactMetadata"))
    kept = table(told.get("preservedMessages"))
    if kept and kept.get("anchorUuid") == boundary.get("uuid"):  # /rewind's "Summarize from here"
        return None
    if not kept and told.get("trigger") == "auto":  # it came straight after a prompt or a result
        return None
    return text([boundary.get("logicalParentUuid"), *_kept(boundary)][-1])


def _kept(row: Json) -> list[str]:
    """The rows that a compaction kept in view. They stand before it in the file."""
    if "compactMetadata" not in row:
        return []
    return texts(table(table(row["compactMetadata"]).get("preservedMessages")).get("uuids"))

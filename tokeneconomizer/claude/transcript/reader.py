"""A transcript's rows as steps, from its start or from its end."""

from __future__ import annotations

import os

from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude.transcript import counts, find, identity, rows, steps
from tokeneconomizer.claude.transcript.steps import Call, Compaction, Request, Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from tokeneconomizer.base.jsonlite import Json


class Reader:
    """Takes one transcript's rows in order.

    Results of parallel calls stand between a response's rows, so a request and what follows it
    are held back until the next request begins.
    """

    def __init__(self) -> None:
        self._held: list[Step] = []
        self._open: tuple[Request, Json] | None = None  # with its first row
        self._asked: dict[str, Json] = {}
        self._answered = False
        self._last_time = 0.0

    def take(self, row: Json) -> list[Step]:
        """The steps that are now whole."""
        kind = row.get("type")
        if kind == "assistant" and is_response(row):
            return self._take_response(row)
        if kind == "user":
            self._take_user(row)
        elif kind == "attachment":
            self.add(steps.of_attachment(row))
        elif kind == "api-request":
            self._last_time = rows.time_of(row) or self._last_time
        elif row.get("subtype") == "compact_boundary":
            self.add(Compaction(row))
        return [] if self._open else self.rest()

    def add(self, step: Step) -> None:
        self._held.append(step)
        if step.time > self._last_time:
            self._last_time = step.time

    def rest(self) -> list[Step]:
        held, self._held, self._open = self._held, [], None
        return held

    def _take_response(self, row: Json) -> list[Step]:
        whole = []
        for block in tables(row["message"].get("content")):
            if block.get("type") == "tool_use":
                self._asked[text(block.get("id"))] = block
        if self._open and self._continues(*self._open, row):
            self._open[0].extend(row)
        else:
            whole, request = self.rest(), Request(row, self._last_time)
            self._held, self._open = [request], (request, row)
        self._answered, self._last_time = False, 0.0
        return whole

    def _continues(self, request: Request, first: Json, row: Json) -> bool:
        if row["message"].get("id") != first["message"].get("id"):
            return False
        name = row.get("requestRef") or row.get("requestId")
        if name and name == (first.get("requestRef") or first.get("requestId")):
            return True  # the usual case, told cheaply
        later = Request(row, 0.0)
        return later.id == request.id and identity.continues(
            identity.of_row(first, request.counts, request.time),
            identity.of_row(row, later.counts, later.time),
            stop=request.stop,
            answered=self._answered,
            content=later.blocks,
        )

    def _take_user(self, row: Json) -> None:
        self._answered, content = True, table(row.get("message")).get("content")
        blocks = tables(content)
        results = [block for block in blocks if block.get("type") == "tool_result"]
        for block in results:
            self.add(Call(row, self._asked.pop(text(block.get("tool_use_id")), {}), block))
        if len(results) < len(blocks) or (isinstance(content, str) and content):
            self.add(steps.of_user_text(row, content))


def is_response(row: Json) -> bool:
    message = table(row.get("message")) if row.get("type") == "assistant" else {}
    return bool(message) and message.get("model") != counts.SYNTHETIC_MODEL


def forwards(path: str | os.PathLike[str], *, sidechains: bool = False) -> Iterator[Step]:
    """The steps of the file's own agent. Older hosts keep a subagent's rows, `sidechains`, too."""
    path = os.fspath(path)
    everyone = sidechains or bool(find.owner(path)[2])
    found = (row for row, _ in rows.forwards(path) if row)
    return _read(row for row in found if everyone or not row.get("isSidechain"))


def backwards(
    path: str, *, sidechains: bool = False, limit: int = rows.TAIL_BYTES
) -> Iterator[Step]:
    """The steps in the last `limit` bytes, newest first. It reads no more than is asked for."""
    everyone = sidechains or bool(find.owner(path)[2])
    turn: list[Json] = []  # a response and what followed it, newest first
    before: list[Json] = []  # the rows before that, which tell when the request began
    response: object = None
    for row in rows.backwards(path, limit=limit):
        if row.get("isSidechain") and not everyone:
            continue
        if not is_response(row):
            before.append(row)
            continue
        message = row["message"]
        named = message.get("id"), row.get("requestRef"), counts.context_size(message.get("usage"))
        if turn and named != response:
            found = [*_read(reversed(turn + before))]
            first = next(at for at, step in enumerate(found) if isinstance(step, Request))
            yield from reversed(found[first:])
            turn = []
        turn += [*before, row]
        before, response = [], named
    yield from reversed([*_read(reversed(turn + before))])


def _read(found: Iterable[Json]) -> Iterator[Step]:
    reader = Reader()
    for row in found:
        yield from reader.take(row)
    yield from reader.rest()

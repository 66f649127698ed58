"""A transcript as the steps by which one agent's context grew."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tokeneconomizer.base.text import BYTES_PER_TOKEN, size
from tokeneconomizer.host.tool_results import content_text, was_cut
from tokeneconomizer.host.tool_uses import ToolUse
from tokeneconomizer.transcript import counts, find, prefix, rows
from tokeneconomizer.transcript.calls import Pairing
from tokeneconomizer.transcript.prefix import Json, Piece, table, tables
from tokeneconomizer.transcript.rows import text

IMAGE_BYTES = 1_500 * BYTES_PER_TOKEN  # an image costs about as much as this much text
_PREVIEW = "<persisted-output>"


@dataclass(slots=True)
class Offer:
    """The fixed prefix from here on, in bytes. It is not `whole` without the tool schemas."""

    sizes: Counter[Piece]
    whole: bool


@dataclass(slots=True)
class Response:
    """One row of a response. The host writes one for each content block."""

    session: str
    message: str
    time: float
    model: str
    counts: Json
    call_ids: list[str]
    size: int


@dataclass(slots=True)
class Text:
    """A prompt, or something that the host added. `typed`: plain text, in the terminal."""

    size: int
    prompt: bool = False
    typed: bool = False


@dataclass(slots=True)
class Result:
    id: str
    use: ToolUse
    images: int
    failed: bool

    @property
    def cut(self) -> bool:
        """The host sent only a part of the output."""
        return self.use.result.startswith(_PREVIEW) or (self.failed and was_cut(self.use.result))


class Compaction:
    """All that came before is replaced by a summary."""


Step = Offer | Response | Text | Result | Compaction


class Conversation:
    """`used` counts the rows that showed each piece in use, as far as `steps` has got."""

    def __init__(self, path: str) -> None:
        self.path = path
        _, self.session, self.agent = find.owner(path)
        self.used: Counter[Piece] = Counter()
        self._prefix = prefix.Prefix()
        self._offered = 0
        self._pairing = Pairing()
        self._time = 0.0

    def steps(self, advance: Callable[[int], None]) -> Iterator[Step]:
        """`advance` is told of the bytes read, and may raise to end the reading."""
        done = 0
        for row, offset in rows.forwards(self.path):
            advance(offset - done)
            done = offset
            if row is None:
                continue
            self.used.update(prefix.uses(row))
            # Older hosts keep a subagent's rows in the main transcript.
            if (self.agent or not row.get("isSidechain")) and not self._prefix.take(row):
                yield from self._steps_of(row)

    def _steps_of(self, row: Json) -> Iterator[Step]:
        kind, message = row.get("type"), table(row.get("message"))
        results = self._pairing.take(row)
        if kind == "assistant" and message and message.get("model") != counts.SYNTHETIC_MODEL:
            if self._offered != self._prefix.changes:
                self._offered = self._prefix.changes
                yield Offer(self._prefix.sizes(), whole=bool(self._prefix.schemas))
            yield self._response(row, message)
        elif kind == "user":
            yield from (Result(c.id, c.use, _images(c.content), c.failed) for c in results)
            yield from self._user(row, message.get("content"), answers=bool(results))
        elif kind == "attachment":
            rendered = (content_text(part.get("content")) for part in tables(row.get("rendered")))
            yield Text(sum(map(size, rendered)))
        elif row.get("subtype") == "compact_boundary":
            yield Compaction()

    def _response(self, row: Json, message: Json) -> Response:
        call_ids, said = [], size(content_text(message.get("content")))
        for block in tables(message.get("content")):
            if block.get("type") == "tool_use":
                call_ids.append(text(block.get("id")))
                said += prefix.json_size(block.get("input"))
        self._time = rows.time_of(row) or self._time
        return Response(
            text(row.get("sessionId")) or self.session,
            text(message.get("id")) or text(row.get("requestId")) or text(row.get("uuid")),
            self._time,
            text(message.get("model")),
            counts.read(message.get("usage"), row.get("promptCacheRequested")),
            call_ids,
            said,
        )

    def _user(self, row: Json, content: object, *, answers: bool) -> Iterator[Step]:
        said, images = content_text(content), _images(content)
        if said or images:
            by_host = answers or row.get("isMeta") or row.get("isCompactSummary")
            plain = not (images or said.lstrip().startswith(("<", "/")))
            typed = plain and row.get("entrypoint", "cli") == "cli" and not by_host
            yield Text(size(said) + images * IMAGE_BYTES, prompt=not by_host, typed=typed)


def _images(content: object) -> int:
    return sum(block.get("type") == "image" for block in tables(content))

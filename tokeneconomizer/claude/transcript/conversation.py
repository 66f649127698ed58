"""One agent's whole transcript: its steps, with the fixed prefix that its requests carried."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import word_set
from tokeneconomizer.base.values import text
from tokeneconomizer.claude import settings_files
from tokeneconomizer.claude.transcript import find, prefix, reader, rows
from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.claude.transcript.steps import Step

TORN, HUGE = "torn", "huge"
_NOT_IN_CONTEXT = ("progress", "file-history-snapshot")  # a third of the rows on older hosts
_KNOWN_ROWS = word_set(
    "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route "
    "api-request-shape assistant atis-latch attachment attribution-snapshot bridge-session "
    "call-started content-replacement cost-state custom-title file-history-delta "
    "file-history-snapshot last-prompt mode permission-mode pr-link progress queue-operation "
    "summary system tag tools-used user worktree-state"
)


class Offer(Step):
    """The fixed prefix from here on, in bytes. It is not `whole` without the tool schemas."""

    def __init__(self, sizes: Counter[Piece], whole: bool) -> None:
        super().__init__({})
        self.sizes, self.whole = sizes, whole


class Conversation:
    """The attributes stand as far as the rows have been taken."""

    def __init__(self, path: str) -> None:
        self.path = path
        _, self.session, self.agent = find.owner(path)
        self.prefix = prefix.Prefix()
        self.agent_type = _type_of_agent(path) if self.agent else ""  # empty if unknown
        self.project = self.entrypoint = ""  # where it began, and through which front end
        self.used: set[Piece] = set()
        self.odd_rows: Counter[str] = Counter()  # TORN, HUGE, or the type of an unknown one
        self._reader, self._offered = reader.Reader(), 0

    def steps(self) -> Iterator[Step]:
        done = 0
        for row, offset in rows.forwards(self.path):
            yield from self.take(row, offset - done)
            done = offset
        yield from self.rest()

    def take(self, row: Json | None, length: int) -> Sequence[Step]:
        """The steps that are whole after this row. It is None where its line is unreadable."""
        if row is None:
            self.odd_rows[HUGE if length >= jsonl.MAX_LINE_BYTES else TORN] += 1
            return ()
        if (kind := text(row.get("type"))) in _NOT_IN_CONTEXT:
            return ()
        if kind not in _KNOWN_ROWS:
            self.odd_rows[kind[:40] or "no type"] += 1
        if not self.project:
            self.project, self.entrypoint = text(row.get("cwd")), text(row.get("entrypoint"))
        if self.agent and not self.agent_type:
            self.agent_type = text(row.get("attributionAgent"))
        self.used.update(prefix.uses(row))
        if (row.get("isSidechain") and not self.agent) or self.prefix.take(row):
            return ()
        if self._offered != self.prefix.changes and reader.is_response(row):
            self._offered = self.prefix.changes
            self._reader.add(Offer(self.prefix.sizes(), whole=bool(self.prefix.schemas)))
        return self._reader.take(row)

    def rest(self) -> list[Step]:
        """After the last row."""
        return self._reader.rest()


def _type_of_agent(path: str) -> str:
    return text(settings_files.read(path.removesuffix(".jsonl") + ".meta.json").get("agentType"))

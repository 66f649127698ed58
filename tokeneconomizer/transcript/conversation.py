"""One agent's whole transcript: its steps, with the fixed prefix that its requests carried."""

from collections import Counter
from collections.abc import Callable, Iterator

from tokeneconomizer.base.text import BYTES_PER_TOKEN
from tokeneconomizer.transcript import find, prefix, reader, rows
from tokeneconomizer.transcript.prefix import Piece
from tokeneconomizer.transcript.steps import Step

IMAGE_BYTES = 1_500 * BYTES_PER_TOKEN  # an image costs about as much as this much text


class Offer(Step):
    """The fixed prefix from here on, in bytes. It is not `whole` without the tool schemas."""

    def __init__(self, sizes: Counter[Piece], whole: bool) -> None:
        super().__init__({})
        self.sizes, self.whole = sizes, whole


class Conversation:
    """The attributes stand as far as `steps` has got. `used` counts the rows that show a use."""

    def __init__(self, path: str) -> None:
        self.path = path
        _, self.session, self.agent = find.owner(path)
        self.prefix = prefix.Prefix()
        self.used: Counter[Piece] = Counter()
        self.unreadable = 0  # rows

    def steps(self, advance: Callable[[int], None] = lambda _: None) -> Iterator[Step]:
        """`advance` is told of the bytes read, and may raise to end the reading."""
        steps, done, offered = reader.Reader(), 0, 0
        for row, offset in rows.forwards(self.path):
            advance(offset - done)
            done = offset
            if row is None:
                self.unreadable += 1
                continue
            self.used.update(prefix.uses(row))
            if (row.get("isSidechain") and not self.agent) or self.prefix.take(row):
                continue
            if offered != self.prefix.changes and reader.is_response(row):
                offered = self.prefix.changes
                steps.add(Offer(self.prefix.sizes(), whole=bool(self.prefix.schemas)))
            yield from steps.take(row)
        yield from steps.rest()

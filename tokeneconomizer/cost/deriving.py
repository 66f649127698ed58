"""From the lines of one transcript to what the index keeps of it: its summary and its trace."""

from collections.abc import Callable
from functools import cached_property

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript import find, rows
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.cost.recipes import Recipe
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tracing import Tracer
from tokeneconomizer.ledger import traces


class Deriver:
    """`recipe_of` is asked once, with the project that the transcript's rows name."""

    def __init__(self, file: find.Found, recipe_of: Callable[[str], Recipe]) -> None:
        self._file, self._recipe_of, self._conversation = file, recipe_of, Conversation(file[0])
        self._parse = jsonl.parser(jsonl.BULK_BYTES)

    def take_line(self, line: bytes, length: int) -> Json | None:
        """Returns its row, so that no other reader has to parse it."""
        row = self._parse(line)
        if row is not None or rows.is_meant_as_row(line):
            for step in self._conversation.take(row, length):
                self._tracer.take(step)
        return row

    def finish(self) -> traces.Derived:
        for step in self._conversation.rest():
            self._tracer.take(step)
        trace = self._tracer.finish()
        summary, stamp = Summary(self._conversation, trace), self._recipe.stamp(self._file)
        return self._file[0], stamp, [traces.pack(summary), traces.pack(trace)]

    @cached_property
    def _recipe(self) -> Recipe:
        folder = find.owner(self._file[0])[0]
        return self._recipe_of(find.project_of(self._conversation.project, folder))

    @cached_property
    def _tracer(self) -> Tracer:
        """Made at the first step, since only a row tells the project."""
        return Tracer(self._conversation.session, self._conversation.agent, self._recipe.options)

"""The traces of the user's transcripts. One is derived again only when its inputs change."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, suppress
from copy import copy
from operator import itemgetter

from tokeneconomizer.base import jsonl
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.cost import recipes
from tokeneconomizer.cost.recipes import Recipe
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.ledger import index, parallel, sums, traces
from tokeneconomizer.ledger.sums import Selection

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]
_KEPT_AT_ONCE, _MOST_SHARES = 50, 2_000
_MOST_SUMMARIES = 3_000  # that stay in memory, since a report goes through them several times


class _OutOfTime(Exception):
    pass


class History:
    """The transcripts of the selected sessions, or with None all, newest first.

    `complete` is false if the deadline, on the monotonic clock, came before all were read.
    With `only`, it has just the main transcripts of those sessions.
    """

    def __init__(
        self,
        ledger: index.Index,
        selection: Selection | None,
        deadline: float = index.NO_DEADLINE,
        only: Collection[str] | None = None,
    ) -> None:
        self._ledger, self._deadline = ledger, deadline
        self.complete = True
        self._shares: list[traces.Derived] = []
        self._summaries: dict[str, Summary] = {}
        self.unopened: list[str] = []
        everything = sums.sessions(ledger, Selection(all_sessions=True))
        chosen = sums.sessions(ledger, selection) if selection else everything
        self._projects = {session: project for session, (_, project) in everything.items()}
        self._recipe = recipes.by_project()
        # A file need not be named for its session, so those of no known session are read last.
        sessions = {file: find.owner(file[0])[1] for file in find.everywhere(self.unopened)}
        self._sessions = sessions
        if only is None:
            files = [f for f, name in sessions.items() if name in chosen or name not in everything]
        else:
            files = [f for f, name in sessions.items() if name in only and not find.owner(f[0])[2]]
        files.sort(key=lambda f: (bool(selection) and sessions[f] not in chosen, -f[2], f[0]))
        self._choose(files)

    def of_all_sessions(self) -> "History":
        """As with no selection, but without finding and reading again what this one has."""
        whole = copy(self)
        whole.complete, whole.unopened = True, [*self.unopened]
        whole._choose(sorted(self._sessions, key=lambda f: (-f[2], f[0])))
        return whole

    def _choose(self, files: list[find.Found]) -> None:
        kept = traces.stamps(self._ledger)
        self._stamps = {file[0]: self._recipe_of(file).stamp(file) for file in files}
        self._stale = [file for file in files if kept.get(file[0]) != self._stamps[file[0]]]

    def refresh(self, progress: Progress) -> None:
        """Derive what is new. All that was derived before the deadline is kept."""
        step: list[traces.Derived] = []
        work = parallel.in_order(self._derive, self._stale, itemgetter(1))
        with progress(sum(size for _, size, _ in self._stale)) as advance, closing(work):
            for (path, size, _), derived in zip(self._stale, work, strict=True):
                advance(size)
                if isinstance(derived, _OutOfTime):
                    self.complete = False
                    break
                if isinstance(derived, tuple):
                    step.append(derived)
                elif not isinstance(derived, FileNotFoundError):  # or the host has just deleted it
                    self.unopened.append(path)
                if len(step) == _KEPT_AT_ONCE:
                    self._keep(step)
        self._keep(step)
        self._stale = []

    def out_of_time(self) -> bool:
        self.complete = self.complete and time.monotonic() <= self._deadline
        return time.monotonic() > self._deadline

    def summaries(self) -> Iterator[tuple[str, Summary]]:
        for path, stamp in self._stamps.items():
            if path in self._summaries:
                yield path, self._summaries[path]
            elif found := traces.read(self._ledger, path, stamp, "summary"):
                summary = traces.unpack(found)
                if len(self._summaries) < _MOST_SUMMARIES:
                    self._summaries[path] = summary
                yield path, summary

    def stamp(self, path: str) -> str:
        return self._stamps[path]

    def trace(self, path: str) -> bytes | None:
        """Packed. None where another process has meanwhile read a later state of the file."""
        return traces.read(self._ledger, path, self._stamps[path], "trace")

    def share(self, path: str, stamp: str) -> bytes | None:
        """Packed. A group's is kept under one of its paths."""
        return traces.read(self._ledger, path, stamp, "share")

    def note_share(self, path: str, stamp: str, packed: bytes, *, with_range: bool) -> None:
        """One of each kind is kept, since people run `te audit` and `te tune` in turn."""
        if len(self._shares) < _MOST_SHARES:  # the next report keeps more
            self._shares.append((path, stamp, [packed, with_range]))

    def keep_shares(self) -> None:
        with suppress(index.Busy):  # only speed is lost
            traces.keep(self._ledger, "shares", self._shares)
        self._shares = []

    def _keep(self, step: list[traces.Derived]) -> None:
        try:
            traces.keep(self._ledger, "traces", step)
        except index.Busy:
            if self._deadline == index.NO_DEADLINE:
                raise
            self.complete = False
        step.clear()

    def _recipe_of(self, file: find.Found) -> Recipe:
        return self._recipe(self._projects.get(self._sessions[file], ""))

    def _derive(self, file: find.Found) -> traces.Derived | OSError | _OutOfTime:
        deriver = _deriver(file, lambda _: self._recipe_of(file))
        try:
            with open(file[0], "rb", jsonl.BUFFER_BYTES) as opened:
                for line, length in jsonl.lines(opened):
                    if self._deadline != index.NO_DEADLINE and time.monotonic() > self._deadline:
                        return _OutOfTime()
                    deriver.take_line(line, length)
        except OSError as failure:
            return failure
        return deriver.finish()


def tracing(since: float | None) -> traces.Tracing:
    """For an import: trace the transcripts that changed after this time, in the same reading.

    The project is then the one that the rows name. Should the ledger come to give the session one
    with other filters, the stamp differs, and a History derives the trace again.
    """
    recipe = recipes.by_project()
    return lambda file: _deriver(file, recipe) if file[2] >= (since or 0) * 1e9 else None


def _deriver(file: find.Found, recipe: Callable[[str], Recipe]) -> traces.Deriver:
    from tokeneconomizer.cost.deriving import Deriver  # a report with nothing new is spared it

    return Deriver(file, recipe)

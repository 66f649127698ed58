"""The traces of the user's transcripts. One is derived again only when its inputs change."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, closing, suppress
from functools import cache
from zlib import crc32

from tokeneconomizer.base import process
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.claude.transcript.conversation import Conversation
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.cost.tracing import Tracer
from tokeneconomizer.ledger import index, parallel, sums, traces
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.output import options

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]
_KEPT_AT_ONCE, _MOST_SHARES = 50, 10_000
_DERIVED_BY = ("claude", "cost", "governor", "guards", "output")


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
        self.unopened: list[str] = []
        everything = sums.sessions(ledger, Selection(all_sessions=True))
        chosen = sums.sessions(ledger, selection) if selection else everything
        self._projects = {session: project for session, (_, project) in everything.items()}
        self._options = cache(options.in_force)
        # A file need not be named for its session, so those of no known session are read last.
        sessions = {file: find.owner(file[0])[1] for file in find.everywhere(self.unopened)}
        if only is None:
            files = [f for f, name in sessions.items() if name in chosen or name not in everything]
        else:
            files = [f for f, name in sessions.items() if name in only and not find.owner(f[0])[2]]
        files.sort(key=lambda f: (bool(selection) and sessions[f] not in chosen, -f[2], f[0]))
        kept, checksum = traces.stamps(ledger), process.code_checksum(*_DERIVED_BY)
        self._stamps = {file[0]: self._stamp(file, checksum) for file in files}
        self._stale = {f[0]: f[1] for f in files if kept.get(f[0]) != self._stamps[f[0]]}

    def refresh(self, progress: Progress) -> None:
        """Derive what is new. All that was derived before the deadline is kept."""
        step: list[traces.Derived] = []
        stale = list(self._stale)
        work = parallel.in_order(self._derive, stale, self._stale.__getitem__)
        with progress(sum(self._stale.values())) as advance, closing(work):
            for path, derived in zip(stale, work, strict=True):
                advance(self._stale[path])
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
        self._stale = {}

    def out_of_time(self) -> bool:
        self.complete = self.complete and time.monotonic() <= self._deadline
        return time.monotonic() > self._deadline

    def summaries(self) -> Iterator[tuple[str, Summary]]:
        for path, stamp in self._stamps.items():
            if found := traces.read(self._ledger, path, stamp, "summary"):
                yield path, traces.unpack(found)

    def trace(self, path: str) -> bytes | None:
        """Packed. None where another process has meanwhile read a later state of the file."""
        return traces.read(self._ledger, path, self._stamps[path], "trace")

    def share(self, path: str, stamp: str) -> bytes | None:
        return traces.read(self._ledger, path, f"{self._stamps[path]}:{stamp}", "share")

    def note_share(self, path: str, stamp: str, packed: bytes) -> None:
        if len(self._shares) < _MOST_SHARES:  # the next report keeps more
            self._shares.append((path, f"{self._stamps[path]}:{stamp}", [packed]))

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

    def _project(self, path: str) -> str:
        return self._projects.get(find.owner(path)[1], "")

    def _stamp(self, file: find.Found, checksum: int) -> str:
        filters = ascii(vars(self._options(self._project(file[0]))))
        return f"{file[1]}:{file[2]}:{crc32(filters.encode(), checksum)}"

    def _derive(self, path: str) -> traces.Derived | OSError | _OutOfTime:
        def watch_the_time(_bytes_read: int) -> None:
            if time.monotonic() > self._deadline:
                raise _OutOfTime

        conversation = Conversation(path)
        tracer = Tracer(
            conversation.session, conversation.agent, self._options(self._project(path))
        )
        try:
            for step in conversation.steps(watch_the_time):
                tracer.take(step)
        except (OSError, _OutOfTime) as failure:
            return failure
        trace = tracer.finish()
        about = Summary(conversation, trace)
        return path, self._stamps[path], [traces.pack(about), traces.pack(trace)]

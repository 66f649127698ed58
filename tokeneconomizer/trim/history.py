"""What the user's history offered to the model and never used."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain

from tokeneconomizer.cost.history import History as Transcripts
from tokeneconomizer.cost.history import Progress
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.host import configured
from tokeneconomizer.install.user_settings import Settings
from tokeneconomizer.ledger import index, sums
from tokeneconomizer.ledger.fold import is_real_session
from tokeneconomizer.transcript import find, prefix
from tokeneconomizer.transcript.conversation import HUGE, TORN
from tokeneconomizer.transcript.prefix import Piece
from tokeneconomizer.trim import trims
from tokeneconomizer.trim.trims import Entry

LEAST_SESSIONS = _RECENT_SESSIONS = 20


@dataclass(frozen=True)
class Unused:
    piece: Piece
    bytes: int  # in every request
    sessions: int  # that offered it, or do not record what they offered
    entries: list[Entry]  # none where no setting takes it out


@dataclass(frozen=True)
class Findings:
    proposed: list[Unused]
    too_new: list[Unused]  # offered in too few sessions to tell
    out_of_reach: list[Unused]


class History:
    """Every transcript, subagents' too. `complete` is false if the deadline came first."""

    def __init__(self, deadline: float = index.NO_DEADLINE) -> None:
        self.unopened: list[str] = []
        self._deadline = deadline
        self.size = sum(size for _, size, _ in find.everywhere())
        self.complete = False
        self.unreadable = 0
        self.left_out = 0  # sessions whose id is no UUID. What they used still counts as used.
        self.used: set[Piece] = set()
        self._sessions: set[str] = set()
        self._recording: Counter[str] = Counter()  # by kind, the sessions that say what they offer
        self._offered: Counter[Piece] = Counter()
        self._sizes: list[Counter[Piece]] = []
        self._with_schema: set[Piece] = set()
        self._server_names: defaultdict[Piece, set[str]] = defaultdict(set)

    @property
    def sessions(self) -> int:
        return len(self._sessions)

    @property
    def records_prefix(self) -> bool:
        return bool(self._sizes)

    def read(self, advance: Callable[[int], None], least_sessions: int) -> None:
        @contextmanager
        def progress(unread: int) -> Iterator[Callable[[int], None]]:
            advance(max(self.size - unread, 0))
            yield advance

        with suppress(index.Busy):
            index.consult(lambda db: self.read_from(db, progress, least_sessions), self._deadline)

    def read_from(self, ledger: index.Index, progress: Progress, least_sessions: int) -> None:
        synced = ledger.sync()
        history = Transcripts(ledger, None, self._deadline)
        history.refresh(progress)
        # Newest first, so that the first size seen is the current one.
        for _, summary in history.summaries():
            self._take(summary, max(least_sessions, _RECENT_SESSIONS))
        # The ledger remembers tool calls after the host has deleted their transcripts.
        self.used.update(map(prefix.of_tool, sums.tools_called(ledger)))
        self.used.update(Piece(prefix.SKILL, name) for name in configured.skills_used())
        self.used.update(map(prefix.of_server, configured.servers_of_hooks(os.getcwd())))
        self.unopened, self.complete = history.unopened, synced and history.complete

    def findings(self, settings: Settings, least_sessions: int, keep: Iterable[str]) -> Findings:
        """Without what is core, what `keep` names, and what the settings have decided."""
        kept = {spelling for name in keep for spelling in _spellings(name)}
        current = {piece: size for sizes in reversed(self._sizes) for piece, size in sizes.items()}
        found = Findings([], [], [])
        for piece, size in sorted(current.items(), key=lambda item: (-item[1], item[0])):
            if piece.kind not in (prefix.TOOL, prefix.SERVER, prefix.SKILL):
                continue
            if piece in self.used or trims.is_core(piece) or piece.name.casefold() in kept:
                continue
            entries = trims.entries_for(piece, self._server_names[piece])
            # A deferred tool costs only its name, which is not worth losing the tool for.
            deferred = piece.kind == prefix.TOOL and piece not in self._with_schema
            if deferred or any(trims.is_decided(settings, entry) for entry in entries):
                continue
            sessions = self._offered[piece] + self.sessions - self._recording[piece.kind]
            enough = found.proposed if sessions >= least_sessions else found.too_new
            (enough if entries else found.out_of_reach).append(
                Unused(piece, size, sessions, entries)
            )
        return found

    def knows(self, name: str) -> bool:
        """Whether a session offered or used something of this name."""
        pieces = chain(self.used, self._offered, *self._sizes)
        return not _spellings(name).isdisjoint(piece.name.casefold() for piece in pieces)

    def _take(self, summary: Summary, recent: int) -> None:
        self.unreadable += summary.odd_rows[TORN] + summary.odd_rows[HUGE]
        self.used.update(summary.used)
        if summary.agent or not summary.requests or summary.session in self._sessions:
            return
        if not is_real_session(summary.session):
            self.left_out += 1
            return
        self._sessions.add(summary.session)
        recorded = {prefix.TOOL, prefix.SERVER, prefix.SKILL} if summary.schemas else set()
        recorded |= {prefix.SKILL} if summary.lists_skills else set()
        self._recording.update(recorded)
        self._offered.update(piece for piece in summary.offered if piece.kind in recorded)
        if summary.offered and len(self._sizes) < recent:  # what only older ones had is gone
            self._sizes.append(summary.offered)
            self._with_schema.update(summary.schemas)
            for name in summary.instructing_servers:
                self._server_names[prefix.of_server(name)].add(name)


def _spellings(name: str) -> set[str]:
    folded = name.casefold()
    return {folded, prefix.of_server(folded.removeprefix("mcp__")).name.casefold()}

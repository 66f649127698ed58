"""What the user's history offered to the model and never used."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

from tokeneconomizer.host import configured
from tokeneconomizer.install.user_settings import Settings
from tokeneconomizer.ledger import index, reader
from tokeneconomizer.ledger.fold import is_real_session
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.transcript import find, prefix
from tokeneconomizer.transcript.conversation import Conversation
from tokeneconomizer.transcript.prefix import Piece
from tokeneconomizer.transcript.steps import Request
from tokeneconomizer.trim import trims
from tokeneconomizer.trim.trims import Entry

_RECENT_SESSIONS = 20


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
        # Newest first, so that the first size seen is the current one.
        self._files = sorted(find.everywhere(self.unopened), key=lambda file: -file[2])
        self._deadline = deadline
        self.size = sum(size for _, size, _ in self._files)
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
        self.used.update(Piece(prefix.SKILL, name) for name in configured.skills_used())
        self.used.update(map(prefix.of_server, configured.servers_of_hooks(os.getcwd())))
        try:
            for path, size, _ in self._files:
                try:
                    self._read_file(path, max(least_sessions, _RECENT_SESSIONS))
                except FileNotFoundError:
                    pass  # the host has just deleted it
                except TimeoutError:
                    return
                except OSError:
                    self.unopened.append(path)
                advance(size)
            self.complete = index.consult(self._read_ledger, self._deadline)
        except index.Busy:
            pass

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

    def _read_file(self, path: str, recent: int) -> None:
        conversation, answered = Conversation(path), False
        for step in conversation.steps(self._watch_the_time):
            answered = answered or (isinstance(step, Request) and not conversation.agent)
        self.unreadable += conversation.unreadable
        self.used.update(conversation.used)
        session = conversation.session
        if answered and not is_real_session(session):
            self.left_out += 1
        elif answered and session not in self._sessions:
            self._sessions.add(session)
            self._count(conversation.prefix, recent)

    def _watch_the_time(self, _bytes_read: int) -> None:
        if time.monotonic() > self._deadline:
            raise TimeoutError

    def _count(self, offer: prefix.Prefix, recent: int) -> None:
        sizes = offer.sizes()
        recorded = {prefix.TOOL, prefix.SERVER, prefix.SKILL} if offer.schemas else set()
        recorded |= {prefix.SKILL} if offer.skills is not None else set()
        self._recording.update(recorded)
        self._offered.update(piece for piece in sizes if piece.kind in recorded)
        if sizes and len(self._sizes) < recent:  # what only older sessions had is gone already
            self._sizes.append(sizes)
            self._with_schema.update(offer.schemas)
            for name in offer.instructions:
                self._server_names[prefix.of_server(name)].add(name)

    def _read_ledger(self, ledger: index.Index) -> bool:
        """The ledger remembers tool calls after the host has deleted their transcripts."""
        everything = Selection(all_sessions=True)
        for record in reader.Reading(ledger, ["tool_output"], everything, ledger.folder or ""):
            if ledger.out_of_time():
                return False
            self.used.add(prefix.of_tool(record.get("tool")))
        return not ledger.out_of_time()


def _spellings(name: str) -> set[str]:
    folded = name.casefold()
    return {folded, prefix.of_server(folded.removeprefix("mcp__")).name.casefold()}

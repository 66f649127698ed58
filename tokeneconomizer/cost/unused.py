"""What the user's history offered to the model and never used."""

import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from tokeneconomizer import mechanisms
from tokeneconomizer.base import paths
from tokeneconomizer.claude import configured, listings, tools, versions
from tokeneconomizer.claude.install import registration, target
from tokeneconomizer.claude.install.user_settings import Settings
from tokeneconomizer.claude.transcript import find, prefix
from tokeneconomizer.claude.transcript.conversation import HUGE, TORN
from tokeneconomizer.claude.transcript.prefix import Piece
from tokeneconomizer.claude.trim import trims
from tokeneconomizer.claude.trim.instructions import Instructions
from tokeneconomizer.claude.trim.trims import Entry
from tokeneconomizer.cost.history import History, Progress
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.governor import shortening, state
from tokeneconomizer.ledger import index, sums
from tokeneconomizer.ledger.indexing import is_real_session

LEAST_SESSIONS = _RECENT_SESSIONS = 20
_AGAINST_MODS = ("disableAllHooks", "allowManagedModsOnly")  # the host's settings
_NEW_SECONDS = 7 * 86_400
# In every request. A smaller piece is not worth losing, though a hidden skill still runs as /name.
_LEAST_BYTES = {prefix.TOOL: 400, prefix.SERVER: 400, prefix.SKILL: 200}


@dataclass(frozen=True)
class Unused:
    piece: Piece
    bytes: int  # in every request, after the plugin's shortening
    sessions: int  # that are known to have offered it
    entries: list[Entry]  # none where no setting takes it out
    is_shortened: bool


@dataclass(frozen=True)
class UnusedReport:
    proposed: list[Unused]
    too_new: list[Unused]  # offered too briefly to tell
    out_of_reach: list[Unused]
    too_small: list[Unused]
    spared: dict[str, list[Unused]] = field(default_factory=dict)  # by the reason


class ToolHistory:
    """Every transcript, subagents' too. `complete` is false if the deadline came first."""

    def __init__(self, deadline: float = index.NO_DEADLINE) -> None:
        self.unopened: list[str] = []
        self._deadline = deadline
        self.complete = False
        self.unreadable = 0
        self.left_out = 0  # sessions whose id is no UUID. What they used still counts as used.
        self.one_offs = 0  # sessions too slight to show disuse. What they used counts too.
        self.used: set[Piece] = set()
        self._sessions: set[str] = set()
        self._offered: Counter[Piece] = Counter()
        self._first_offered: dict[Piece, float] = {}
        self._by_project: defaultdict[str, set[Piece]] = defaultdict(set)
        self._last_listed: dict[tuple[str, str], float] = {}  # by project and kind of piece
        self._sizes: list[Counter[Piece]] = []
        self._short_sizes: dict[Piece, int] = {}
        self._whole_sizes: dict[Piece, int] = {}
        self._latest: Summary | None = None  # that recorded what it offered
        self._with_schema: set[Piece] = set()
        self._deferred: set[Piece] = set()
        self._plugin_has_run = False
        self._server_names: defaultdict[Piece, dict[str, int]] = defaultdict(dict)

    @cached_property
    def size(self) -> int:
        return sum(size for _, size, _ in find.everywhere())

    @cached_property
    def host(self) -> target.Target:
        # Only hosts that know every entry record their tool schemas.
        return target.current(versions.ANY_SERVER_NAME if self._with_schema else versions.OLDEST)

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

    def read_from(
        self,
        ledger: index.Index,
        progress: Progress,
        least_sessions: int,
        begun: History | None = None,
    ) -> None:
        """What a report has `begun` to read is not read again."""
        synced = ledger.sync()
        history = begun.of_all_sessions() if begun else History(ledger, None, self._deadline)
        history.refresh(progress)
        # Newest first, so that the first size seen is the current one.
        for _, summary in history.summaries():
            self._take(summary, least_sessions)
        # The ledger remembers tool calls after the host has deleted their transcripts.
        self.used.update(map(prefix.of_tool, sums.tools_called(ledger)))
        self.used.update(Piece(prefix.SKILL, name) for name in configured.skills_used())
        self.used.update(map(prefix.of_server, configured.servers_of_hooks(os.getcwd())))
        states = sums.sessions(ledger, sums.Selection()).values()
        self._plugin_has_run = any(state != "inactive" for state, _ in states)
        self.unopened, self.complete = history.unopened, synced and history.complete

    def findings(
        self, settings: Settings, least_sessions: int, keep: Iterable[str]
    ) -> UnusedReport:
        """Without what is core, what `keep` names, and what the settings have decided."""
        kept = {spelling for name in keep for spelling in _spellings(name)}
        current = {piece: size for sizes in reversed(self._sizes) for piece, size in sizes.items()}
        loaded = (piece.name for piece in current if piece.kind == prefix.MEMORY)
        written = Instructions([os.getcwd(), *self._by_project], loaded)
        found = UnusedReport([], [], [], [])
        # Skills come last, as one can depend on what becomes of its tool.
        for piece in sorted(current, key=lambda piece: piece.kind == prefix.SKILL):
            if piece.kind not in _LEAST_BYTES:
                continue
            if piece in self.used or piece in trims.CORE or piece.name.casefold() in kept:
                continue
            # A deferred tool costs only its name, which is not worth losing the tool for.
            if piece.kind == prefix.TOOL and piece not in self._with_schema - self._deferred:
                continue
            unused = self._unused(piece, current[piece], written)
            if any(trims.is_decided(settings, entry) for entry in unused.entries):
                continue
            going = (entry for each in found.proposed for entry in each.entries)
            if not unused.entries:
                found.out_of_reach.append(unused)
            elif unused.bytes < _LEAST_BYTES[piece.kind]:
                found.too_small.append(unused)
            elif unused.sessions < least_sessions or self._is_new(piece, least_sessions):
                found.too_new.append(unused)
            elif trims.backfires(unused.entries[0], settings, going):
                reason = f"hiding it adds its text to {tools.TOOL_OF_SKILL[piece.name]}"
                found.spared.setdefault(reason, []).append(unused)
            elif reason := self._reason_to_spare(piece, written):
                found.spared.setdefault(reason, []).append(unused)
            else:
                found.proposed.append(unused)
        unproposed = found.too_new, found.out_of_reach, found.too_small, *found.spared.values()
        for some in (found.proposed, *unproposed):
            some.sort(key=lambda unused: (-unused.bytes, unused.piece))
        return found

    def knows(self, name: str) -> bool:
        """Whether a session offered or used something of this name."""
        pieces = chain(self.used, self._offered, *self._sizes)
        return not _spellings(name).isdisjoint(piece.name.casefold() for piece in pieces)

    def _unused(self, piece: Piece, size: int, written: Instructions) -> Unused:
        """A server's instructions stay where the host would refuse its name."""
        is_shortened = piece in self._short_sizes and self._is_shortened(piece, written)
        size = self._short_sizes[piece] if is_shortened else self._whole_sizes.get(piece, size)
        instructing = self._server_names[piece]
        names = [name for name in instructing if target.knows_server_name(self.host.version, name)]
        staying = sum(count for name, count in instructing.items() if name not in names)
        entries = trims.entries_for(piece, names)
        return Unused(piece, max(size - staying, 0), self._offered[piece], entries, is_shortened)

    def _is_shortened(self, piece: Piece, written: Instructions) -> bool:
        """From the next session on, whatever the transcripts hold."""
        return self._shortens_listings and shortening.is_shortened(
            is_bundled=piece.kind == prefix.SKILL and piece.name in listings.BUNDLED_SKILLS,
            is_wanted=piece in written.projects_own or written.names(piece),
            offered_in=self._offered[piece],
        )

    @cached_property
    def _shortens_listings(self) -> bool:
        layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
        is_on = mechanisms.in_force("listings", host=mechanisms.HostSetup(layers=layers))
        is_barred = any(layer.get(name) is True for layer in layers for name in _AGAINST_MODS)
        if not (is_on and self._latest) or is_barred:
            return False
        known = state.load(self._latest.session)
        is_unheard = known is not None and known.hindrance == state.UNHEARD
        return bool(self._latest.shortened) or (self._has_mod and not is_unheard)

    @cached_property
    def _has_mod(self) -> bool:
        as_plugin = paths.NAME in dict(configured.enabled_plugins(os.getcwd()))
        is_on = as_plugin or bool(registration.installed_hooks())
        return is_on and self.host.version >= versions.MODS

    def _is_new(self, piece: Piece, least_sessions: int) -> bool:
        age = time.time() - self._first_offered[piece]
        return _is_strict(least_sessions) and piece.kind != prefix.TOOL and age < _NEW_SECONDS

    def _reason_to_spare(self, piece: Piece, written: Instructions) -> str:
        if self.unopened:
            return "a transcript that cannot be opened may show a use"
        if self.host.refusal:
            return f"Claude Code {versions.name(self.host.version)} is too old for te"
        if piece.kind == prefix.SKILL and self.host.version < versions.SKILL_OVERRIDES:
            return f"Claude Code hides no skill before {versions.name(versions.SKILL_OVERRIDES)}"
        if self._may_soon_be_deferred(piece):
            return "the plugin may defer it from your next session on"
        is_local = self._is_local(piece) and piece not in written.users_skills
        if is_local or piece in written.projects_own:
            return "not every project has it, and a trim would hold in all"
        return "CLAUDE.md, a rule, an agent or a skill names it" if written.names(piece) else ""

    def _may_soon_be_deferred(self, piece: Piece) -> bool:
        """Just after an install, no transcript shows yet what the plugin takes out by itself."""
        is_large = piece.kind == prefix.TOOL and piece.name in tools.LARGE.keys() - {tools.AGENT}
        can_defer = Piece(prefix.TOOL, tools.SEARCH) in self._with_schema
        return is_large and can_defer and not self._plugin_has_run and self._has_mod

    def _is_local(self, piece: Piece) -> bool:
        """Whether a project that was at work in the piece's time never had it."""
        since = self._first_offered[piece] - _NEW_SECONDS
        return any(
            kind == piece.kind and when >= since and piece not in self._by_project[project]
            for (project, kind), when in self._last_listed.items()
        )

    def _take(self, summary: Summary, least_sessions: int) -> None:
        self.unreadable += summary.odd_rows[TORN] + summary.odd_rows[HUGE]
        self.used.update(summary.used)
        if summary.agent or not summary.requests or summary.session in self._sessions:
            return
        if not is_real_session(summary.session):
            self.left_out += 1
            return
        self._by_project[summary.project].update(summary.offered)
        if _is_strict(least_sessions) and _is_one_off(summary):
            self.one_offs += 1
            return
        self._sessions.add(summary.session)
        self._offered.update(summary.offered.keys())
        for piece, size in summary.offered.items():
            if piece not in summary.shortened:
                self._whole_sizes.setdefault(piece, size)
            first = self._first_offered.get(piece, summary.began)
            self._first_offered[piece] = min(first, summary.began)
        if summary.lists_skills:
            self._last_listed.setdefault((summary.project, prefix.SKILL), summary.ended)
        if summary.schemas:
            self._last_listed.setdefault((summary.project, prefix.SERVER), summary.ended)
        # What only older sessions had is gone.
        if summary.offered and len(self._sizes) < max(least_sessions, _RECENT_SESSIONS):
            self._sizes.append(summary.offered)
            self._latest = self._latest or summary
            for piece, spare in summary.spare_bytes.items():
                if spare or piece in summary.shortened:
                    self._short_sizes.setdefault(piece, summary.offered[piece] - spare)
            self._with_schema.update(summary.schemas)
            if summary.schemas:
                self._deferred.update(summary.offered.keys() - summary.schemas)
            for name, size in summary.instructing_servers.items():
                self._server_names[prefix.of_server(name)].setdefault(name, size)


def _is_strict(least_sessions: int) -> bool:
    """Whoever asks for fewer sessions has chosen weaker evidence."""
    return least_sessions >= LEAST_SESSIONS


def _is_one_off(summary: Summary) -> bool:
    """One prompt from a script, or one that a front end sent and a single request answered."""
    if summary.entrypoint.startswith("sdk"):
        return summary.prompts <= 1
    return bool(summary.entrypoint) and summary.requests == 1


def _spellings(name: str) -> set[str]:
    folded = name.casefold()
    return {folded, prefix.of_server(folded.removeprefix("mcp__")).name.casefold()}

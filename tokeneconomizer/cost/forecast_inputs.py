"""What a forecast rests on: the user's present set-up, their habits, and a compaction's cost."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import mean
from weakref import WeakKeyDictionary

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, texts
from tokeneconomizer.claude import choices, configured, listings, models, tools, window
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.claude.transcript.prefix import SKILL, TOOL, Piece
from tokeneconomizer.claude.trim.instructions import Instructions
from tokeneconomizer.cost import windows
from tokeneconomizer.cost.replay import Assumptions, scenarios
from tokeneconomizer.cost.siblings import Siblings
from tokeneconomizer.cost.summary import NOTE_BYTES, Restart, Summary
from tokeneconomizer.cost.trace import AutoSummary
from tokeneconomizer.cost.windows import SETTINGS, Known, Seen, Windows
from tokeneconomizer.governor import deferral, pings, profiles, shortening
from tokeneconomizer.governor.state import HOST
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.settings.sections import Cache

ENOUGH_COMPACTIONS = 10
_HOOK_SECONDS = 30  # between a compaction and its record
# The model writes an analysis before the summary, and the host keeps the summary alone.
_WRITTEN_PER_TOKEN_KEPT = 1.5


class ForecastInputs:
    """Measured figures are rounded, so that one more session leaves what was worked out valid."""

    def __init__(
        self, summaries: Iterable[Summary], pauses: Sequence[float], recorded: Sequence[Json] = ()
    ) -> None:
        """`recorded` has the ledger's records of windows and compactions."""
        self._layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
        self._environment = dict(os.environ)
        permissions = (table(layer.get("permissions")) for layer in self._layers)
        self._denied = {rule for each in permissions for rule in texts(each.get("deny"))}
        self._acting: dict[tuple[str, str], set[str]] = {}
        self._deferred: dict[object, tuple[str, ...]] = {}
        self._pauses = pauses
        self._profiles = {name: profiles.configured(name) for name in profiles.PROFILES}
        self._lifetime = settings.get(Cache).lifetime
        self._while_away: dict[str, int] = {}
        self._window_of: WeakKeyDictionary[Summary, Known] = WeakKeyDictionary()
        sessions = requests = context = 0
        used: Counter[str] = Counter()
        restarts: list[Restart] = []
        kept: list[int] = []
        self._used = {Piece(SKILL, name) for name in configured.skills_used()}
        self._offered: Counter[Piece] = Counter()  # in how many sessions
        self._models: dict[str, str] = {}  # by session
        self._instructions: dict[str, Instructions] = {}  # by project
        self._shortened: dict[tuple[str, Piece], bool] = {}
        siblings = Siblings()
        self._compactions: defaultdict[str, list[Json]] = defaultdict(list)  # by session
        for record in (record for record in recorded if record["kind"] == "compaction"):
            self._compactions[record["session"]].append(record)
        seen: list[Seen] = []
        for each in (each for each in summaries if each.requests):
            seen.append(self._seen(each))
            self._used |= each.used
            if each.agent:
                siblings.take(each)
                continue
            self._offered.update(each.spare_tokens.keys())
            self._models[each.session] = each.model
            sessions += 1
            requests += each.requests
            context += each.context
            used.update(piece.name for piece in each.used if piece.kind == TOOL)
            restarts += each.restarts
            kept += each.summary_tokens
        self._windows = Windows(seen, (record for record in recorded if record["kind"] == "window"))
        self._siblings_caches = siblings.gains()
        self.habits = Habits()
        if sessions:
            self.habits = Habits(sessions, used, requests / sessions, context / requests)
        self.own_compactions = len(restarts)
        self.measured = _measured(restarts, kept)
        self.scenarios = scenarios(Assumptions(**self.measured))

    def window(self, summary: Summary) -> Known:
        if summary not in self._window_of:
            self._window_of[summary] = self._find_window(summary)
        return self._window_of[summary]

    def _find_window(self, summary: Summary) -> Known:
        """A forecast is of the present set-up, so a setting wins over all that the past shows."""
        layers, seen = self._layers, self._seen(summary)
        chosen = window.in_force(layers, self._environment, summary.model, largest=summary.largest)
        if chosen.chosen_by:
            return Known(SETTINGS, *chosen)
        known = self._windows.of(seen)
        is_less = known and (known.compacts_at or math.inf) < (chosen.compacts_at or 0)
        if window.has_no_long_window(layers, self._environment) and not is_less:
            return Known(SETTINGS, chosen.compacts_at)
        return known or windows.assumed(seen, layers, self._environment)

    def reported_points(self, summary: Summary) -> dict[str, int | None]:
        """For the session's other models than the one that `window` goes by."""
        reported = self._windows.reported(summary.session).items()
        return {name: each.compacts_at for name, each in reported if name != summary.largest_model}

    def _seen(self, summary: Summary) -> Seen:
        model = summary.largest_model
        by_host = (each for each in summary.auto_summaries if self._is_hosts(each, summary))
        sizes = [each.size for each in by_host if each.model == model]
        return Seen(summary.session, summary.project, model, summary.ended, summary.largest, sizes)

    def _is_hosts(self, compaction: AutoSummary, summary: Summary) -> bool:
        """The plugin has the host summarise too, and only the ledger tells the two apart."""
        for session in () if summary.agent else summary.sessions:
            for record in self._compactions.get(session, ()):
                if abs((record["at"] or record["ts"]) - compaction.time) < _HOOK_SECONDS:
                    return bool(record["cause"] == HOST)
        return not compaction.has_words

    def acting(self, profile: str, model: str) -> set[str]:
        """The mechanisms that would be in force under a profile, with the user's other settings."""
        if (profile, model) not in self._acting:
            host = mechanisms.HostSetup(layers=self._layers, model=model)
            on = {name for name in mechanisms.BY_NAME if mechanisms.in_force(name, profile, host)}
            self._acting[profile, model] = on
        return self._acting[profile, model]

    def profile(self, name: str) -> profiles.Profile:
        return self._profiles[name]

    def deferred(
        self, profile: profiles.Profile, offered: Mapping[str, float], read_weight: float
    ) -> tuple[str, ...]:
        """The tools that the profile would defer. Most sessions are offered the same."""
        if (key := (profile.name, read_weight, *offered.items())) not in self._deferred:
            self._deferred[key] = deferral.choose(profile, offered, self.habits, read_weight)
        return self._deferred[key]

    def current_profile(self) -> str:
        return profiles.in_force().name

    def listing_cut(self, summary: Summary) -> float:
        """The tokens that shorter listings would take out of each of its requests."""
        spare = {p: n for p, n in summary.spare_tokens.items() if n and self._shortens(p, summary)}
        of_skills = sum(tokens for piece, tokens in spare.items() if piece.kind == SKILL)
        note = NOTE_BYTES / models.named(summary.model).bytes_per_token
        return sum(spare.values()) - min(note, of_skills)

    def _shortens(self, piece: Piece, summary: Summary) -> bool:
        if (project := summary.project) not in self._instructions:
            self._instructions[project] = Instructions([project], ())
        if (project, piece) not in self._shortened:
            written, is_skill = self._instructions[project], piece.kind == SKILL
            is_bundled = is_skill and piece.name in listings.BUNDLED_SKILLS
            # A project's folder may be gone. A plugin's skill has a colon in its name.
            is_elsewhere = is_bundled or ":" in piece.name or piece in written.users_skills
            is_projects = piece in written.projects_own or (is_skill and not is_elsewhere)
            self._shortened[project, piece] = shortening.is_shortened(
                is_bundled=is_bundled,
                is_wanted=piece in self._used or is_projects or written.names(piece),
                offered_in=self._offered[piece],
            )
        return self._shortened[project, piece]

    def siblings_cache(self, summary: Summary) -> float:
        """The tokens that a subagent would have read from it, had it waited for a sibling."""
        return self._siblings_caches.get((summary.session, summary.agent), 0.0)

    def could_be_cheaper(self, summary: Summary) -> bool:
        """Whether it is an Explore on its parent's model. Another model was asked for by name."""
        is_inherited = summary.model == self._models.get(summary.session)
        is_explore = summary.agent_type == tools.EXPLORE
        return is_explore and is_inherited and bool(models.next_cheaper(summary.model))

    def while_away(self, model: str) -> int:
        """The most pings while the user is away, by their own pauses."""
        if model not in self._while_away:
            read_weight = models.named(model).cache_read
            self._while_away[model] = pings.while_away(self._pauses, read_weight)
        return self._while_away[model]

    def lifetime(self) -> int:
        """In seconds, as `cache.lifetime` has it; 0 for the host's own."""
        return {"5m": SHORT_TTL, "1h": LONG_TTL}.get(self._lifetime, 0)

    def may_choose_lifetime(self) -> bool:
        return not choices.of_lifetime(self._layers, os.environ)

    def can_defer(self, tool: str) -> bool:
        return tool not in self._denied

    def effort(self, model: str) -> object:
        """The effort that the settings ask of the model, if any."""
        return window.model_settings(self._layers, model).get("effortLevel")


def _measured(restarts: list[Restart], kept: list[int]) -> dict[str, int]:
    """The assumptions of which the history has enough samples."""
    summarised = [each for each in restarts if not each.folded]
    samples = {
        "summary": [_WRITTEN_PER_TOKEN_KEPT * tokens for tokens in kept],
        "restart": [each.body for each in summarised],
        "rewritten": [each.written for each in summarised],
        "digest": [each.body for each in restarts if each.folded],
        "reread": [each.reread for each in restarts],
    }
    enough = (name for name in samples if len(samples[name]) >= ENOUGH_COMPACTIONS)
    return {name: round(mean(samples[name]) / 500) * 500 for name in enough}

"""What a forecast rests on: the user's present set-up, their habits, and a compaction's cost."""

import os
from collections import Counter
from collections.abc import Iterable
from statistics import mean

from tokeneconomizer import mechanisms, settings
from tokeneconomizer.base.values import table, texts
from tokeneconomizer.claude import configured, models, window
from tokeneconomizer.claude.transcript.counts import LONG_TTL, SHORT_TTL
from tokeneconomizer.claude.transcript.prefix import TOOL
from tokeneconomizer.cost.replay import Assumptions, scenarios
from tokeneconomizer.cost.summary import Restart, Summary
from tokeneconomizer.governor import pings, profiles
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.settings.sections import Cache

ENOUGH_COMPACTIONS = 10
# The model writes an analysis before the summary, and the host keeps the summary alone.
_WRITTEN_PER_TOKEN_KEPT = 1.5


class ForecastInputs:
    """Measured figures are rounded, so that one more session leaves what was worked out valid."""

    def __init__(self, summaries: Iterable[Summary]) -> None:
        self._layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
        permissions = (table(layer.get("permissions")) for layer in self._layers)
        self._denied = {rule for each in permissions for rule in texts(each.get("deny"))}
        self._acting: dict[tuple[str, str], set[str]] = {}
        self._absences: list[float] = []
        self._while_away: dict[str, int] = {}
        sessions = requests = context = 0
        used: Counter[str] = Counter()
        restarts: list[Restart] = []
        kept: list[int] = []
        for each in (each for each in summaries if each.requests and not each.agent):
            sessions += 1
            requests += each.requests
            context += each.context
            used.update(piece.name for piece in each.used if piece.kind == TOOL)
            restarts += each.restarts
            kept += each.summary_tokens
            self._absences += each.absences
        self.habits = Habits()
        if sessions:
            self.habits = Habits(sessions, used, requests / sessions, context / requests)
        self.own_compactions = len(restarts)
        self.measured = _measured(restarts, kept)
        self.scenarios = scenarios(Assumptions(**self.measured))

    def window(self, summary: Summary) -> window.Window:
        return window.in_force(self._layers, os.environ, summary.model, largest=summary.largest)

    def acting(self, profile: str, model: str) -> set[str]:
        """The mechanisms that would be in force under a profile, with the user's other settings."""
        if (profile, model) not in self._acting:
            host = mechanisms.HostSetup(layers=self._layers, model=model)
            on = {name for name in mechanisms.BY_NAME if mechanisms.in_force(name, profile, host)}
            self._acting[profile, model] = on
        return self._acting[profile, model]

    def profile(self, name: str) -> profiles.Profile:
        return profiles.configured(name)

    def while_away(self, model: str) -> int:
        """The most pings while the user is away, by their own pauses."""
        if model not in self._while_away:
            read_weight = models.named(model).cache_read
            self._while_away[model] = pings.while_away(self._absences, read_weight)
        return self._while_away[model]

    def lifetime(self) -> int:
        """In seconds, as `cache.lifetime` has it; 0 for the host's own."""
        return {"5m": SHORT_TTL, "1h": LONG_TTL}.get(settings.get(Cache).lifetime, 0)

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

"""What a forecast rests on: the user's present set-up, their habits, and a compaction's cost."""

import os
from collections import Counter
from collections.abc import Iterable
from statistics import mean

from tokeneconomizer import settings
from tokeneconomizer.base.values import table, texts
from tokeneconomizer.claude import configured, tools, window
from tokeneconomizer.claude.transcript.prefix import TOOL
from tokeneconomizer.cost.replay import Assumptions, scenarios
from tokeneconomizer.cost.summary import Summary
from tokeneconomizer.ledger.habits import Habits
from tokeneconomizer.settings.sections import Compression

ENOUGH_COMPACTIONS = 10
# The model writes an analysis before the summary, and the host keeps the summary alone.
_WRITTEN_PER_TOKEN_KEPT = 1.5


class ForecastInputs:
    """Measured figures are rounded, so that one more session leaves what was worked out valid."""

    def __init__(self, summaries: Iterable[Summary]) -> None:
        self._layers = [layer for _, layer in configured.settings_layers(os.getcwd())]
        self.filters = settings.get(Compression).enabled
        permissions = (table(layer.get("permissions")) for layer in self._layers)
        self._denied = {rule for each in permissions for rule in texts(each.get("deny"))}
        search = window.variables(self._layers, os.environ).get("ENABLE_TOOL_SEARCH", "")
        self._searches = search.lower() not in ("false", "0") and tools.SEARCH not in self._denied
        sessions = requests = context = 0
        used: Counter[str] = Counter()
        restarts: list[tuple[int, int, int]] = []
        kept: list[int] = []
        for each in (each for each in summaries if each.requests and not each.agent):
            sessions += 1
            requests += each.requests
            context += each.context
            used.update(piece.name for piece in each.used if piece.kind == TOOL)
            restarts += each.restarts
            kept += each.summary_tokens
        self.habits = Habits()
        if sessions:
            self.habits = Habits(sessions, used, requests / sessions, context / requests)
        self.own_compactions = len(restarts)
        likely = _measured(restarts, kept) if len(restarts) >= ENOUGH_COMPACTIONS else Assumptions()
        self.scenarios = scenarios(likely)

    def window(self, summary: Summary) -> window.Window:
        return window.in_force(self._layers, os.environ, summary.model, largest=summary.largest)

    def can_defer(self, tool: str) -> bool:
        return self._searches and tool not in self._denied

    def effort(self, model: str) -> object:
        """The effort that the settings ask of the model, if any."""
        return window.model_settings(self._layers, model).get("effortLevel")


def _measured(restarts: list[tuple[int, int, int]], kept: list[int]) -> Assumptions:
    written, restart, reread = (_rounded(mean(column)) for column in zip(*restarts, strict=True))
    summary = _rounded(_WRITTEN_PER_TOKEN_KEPT * mean(kept)) if kept else Assumptions().summary
    return Assumptions(summary=summary, restart=restart, rewritten=written, reread=reread)


def _rounded(tokens: float) -> int:
    return round(tokens / 500) * 500

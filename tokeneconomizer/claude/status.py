"""What Claude Code tells the status line's command."""

import os

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import moment, number, table, text
from tokeneconomizer.claude import configured, mod, window

_PADDING = 4  # columns of the terminal that the host keeps for itself


class Status:
    """A field that is absent, as many are on older hosts, reads as empty."""

    def __init__(self, fields: Json) -> None:
        context, cache = table(fields.get("context_window")), table(fields.get("prompt_cache"))
        folder = text(table(fields.get("workspace")).get("project_dir")) or text(fields.get("cwd"))
        self.project = folder.replace("\0", "")
        self.session = text(fields.get("session_id"))
        self.transcript = text(fields.get("transcript_path")).replace("\0", "")
        self.model = text(table(fields.get("model")).get("id"))
        self.usage = context.get("current_usage")
        self.capacity = int(number(context.get("context_window_size")) or 0)  # the model's
        self.percent_used = number(context.get("used_percentage"))  # of the compaction window
        self.cache_expires_at = moment(cache.get("expires_at"))
        self.is_cache_cold = cache.get("warm") is False
        self.has_no_cache = cache.get("caching_observed") is False
        self.rate_limits = fields.get("rate_limits")

    def window(self, size: int) -> tuple[window.Window, bool]:
        """Where the host compacts, and whether that is only estimated from its own percentage.

        That shows a window which no settings file does, such as the one of --autocompact.
        """
        layers = [layer for _, layer in configured.settings_layers(self.project)]
        layers += configured.managed_by_option()
        found = window.in_force(layers, os.environ, self.model, largest=max(size, self.capacity))
        if found.compacts_at is None:
            return found, False
        tokens = min(found.compacts_at + window.MARGIN, self.capacity or window.LONGEST)
        percent = self.percent_used
        if not percent or mod.lowered_window() or self._agrees(size, tokens):
            return found._replace(compacts_at=tokens - window.MARGIN), False
        defaults = (each for each in window.DEFAULTS if each <= (self.capacity or each))
        if not found.chosen_by and (own := [n for n in defaults if self._agrees(size, n)]):
            return window.Window(own[-1] - window.MARGIN), False
        if self.capacity and self._agrees(size, self.capacity):
            return window.Window(self.capacity - window.MARGIN, "the host"), False
        estimate = min(max(size * 100 / percent, window.LEAST), self.capacity or window.LONGEST)
        return window.Window(round(estimate) - window.MARGIN, "the host"), True

    def _agrees(self, size: int, tokens: int) -> bool:
        return abs(min(size * 100 / tokens, 100) - (self.percent_used or 0)) <= 1


def columns() -> int | None:
    """The room for the line, where the host tells the terminal's width."""
    width = os.environ.get("COLUMNS", "")
    return int(width) - _PADDING if width.isdecimal() and len(width) < 6 and int(width) else None

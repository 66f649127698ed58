"""The figures of `te limits`: each current window, its pace, and what used it on this machine."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from tokeneconomizer.claude.rate_limits import SECONDS, Reading
from tokeneconomizer.guards import pace
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.report import projects
from tokeneconomizer.report.table import UNKNOWN
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.settings.sections import Weights

VERSION = 1
VIEWS = ("projects", "sessions", "models")


class LimitWindow:
    def __init__(self, ledger: Index, reading: Reading, weighed: Weights, now: float) -> None:
        self.reading = reading
        self.pace = pace.of(reading.percent_used, reading.started_at, reading.resets_at, now)
        self.total = UsageLine(weighed, None)
        self.project_of: dict[str, str] = {}  # by session
        used: dict[str, dict[str, UsageLine]] = {
            view: defaultdict(lambda: UsageLine(weighed, None)) for view in VIEWS
        }
        if reading.started_at is not None:
            chosen = sums.Selection(reading.started_at, reading.resets_at)
            rows = sums.usage(ledger, chosen, "project", "session", "model")
            in_git = sums.folders_in_git(ledger)
            folders = {key[0] for key, _ in rows}
            repositories = {f: projects.repository(f, in_git) or UNKNOWN for f in folders}
            for (folder, session, model), tokens in rows:
                project = repositories[folder]
                self.project_of.setdefault(session, project)
                self.total.by_model[model] += tokens
                for view, name in zip(VIEWS, (project, session, model or UNKNOWN), strict=True):
                    used[view][name].by_model[model] += tokens
        self.used = {
            view: dict(sorted(lines.items(), key=lambda item: (-item[1].effective, item[0])))
            for view, lines in used.items()
        }

    def share(self, line: UsageLine) -> float | None:
        """Of the window's effective tokens on this machine."""
        return line.effective / self.total.effective if self.total.effective else None


class LimitsReport:
    def __init__(self, ledger: Index, coverage: Coverage, weighed: Weights, now: float) -> None:
        self.coverage, self.weights, self.now = coverage, weighed, now
        with ledger.snapshot():
            last = sorted(sums.latest_limits(ledger), key=lambda r: (r.kind not in SECONDS, r.kind))
            self.windows = [LimitWindow(ledger, r, weighed, now) for r in last if r.is_current(now)]
        self.over = [reading for reading in last if not reading.is_current(now)]

    @property
    def by_model(self) -> dict[str, Tokens]:
        """Those of the window with the most use, whose models cover the other's."""
        totals = (window.total for window in self.windows)
        return max(
            totals, key=lambda t: t.effective, default=UsageLine(self.weights, None)
        ).by_model

    def to_json(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "partial": not self.coverage.complete,
            "windows": [self._window(window) for window in self.windows],
            "expired": [{"kind": r.kind, "reset_at": _iso(r.resets_at)} for r in self.over],
            **weights.to_json(self.weights, self.by_model),
        }

    def _window(self, window: LimitWindow) -> dict[str, Any]:
        reading, found = window.reading, window.pace

        def figures(line: UsageLine) -> dict[str, Any]:
            return {
                "effective": line.tokens.known(round(line.effective, 2)) if line.by_model else 0,
                "requests": line.tokens.requests,
                "lower_bound": line.is_lower_bound,
            }

        def rows(view: str) -> list[dict[str, Any]]:
            return [
                {view.removesuffix("s"): name, **figures(line), "share": window.share(line)}
                for name, line in window.used[view].items()
            ]

        return {
            "kind": reading.kind,
            "percent_used": reading.percent_used,
            "started_at": _iso(reading.started_at),
            "resets_at": _iso(reading.resets_at),
            "read_at": _iso(reading.read_at),
            "age_seconds": max(round(self.now - reading.read_at), 0),
            "percent_per_hour": found and round(found.percent_per_hour, 3),
            "will_last": found and found.runs_out_at is None,
            "runs_out_at": _iso(found.runs_out_at) if found else None,
            "total": None if reading.started_at is None else figures(window.total),
            **{view: rows(view) for view in VIEWS},
        }


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC).isoformat()

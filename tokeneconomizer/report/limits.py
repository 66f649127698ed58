"""The figures of `te limits`: what is used up, each window's pace, and what used it here."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base.values import moment
from tokeneconomizer.claude.limit_status import OVERAGE, LimitStatus
from tokeneconomizer.claude.rate_limits import FULL, SECONDS
from tokeneconomizer.claude.transcript.refusals import OVERAGE_USED_UP
from tokeneconomizer.guards import limit_counter, pace
from tokeneconomizer.guards.limit_counter import Counter
from tokeneconomizer.ledger import sums, weights
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.report import periods, projects, sessions
from tokeneconomizer.report.table import UNKNOWN
from tokeneconomizer.report.usage import UsageLine
from tokeneconomizer.settings.sections import Weights

VERSION = 1
VIEWS = ("projects", "sessions", "models")


class LimitWindow:
    def __init__(
        self, ledger: Index, counter: Counter, in_force: list[LimitStatus], now: float
    ) -> None:
        self.counter, self.reading, self.pace = counter, counter.reading, pace.of(counter, now)
        is_full = self.reading.percent_used >= FULL
        self.is_used_up = is_full or any(each.kind == self.reading.kind for each in in_force)
        self.runs_out_at = now if self.is_used_up else self.pace.runs_out_at if self.pace else None
        # While another limit is used up, that this one would last is no answer.
        self.will_last = False if self.runs_out_at else True if self.pace and not in_force else None
        self.was_passed = is_full and bool(sums.models_served_after(ledger, self.reading.read_at))
        self.since = None if self.reading.started_at is None else counter.counts_from
        self._add_usage(ledger, settings.get(Weights))

    def _add_usage(self, ledger: Index, weighed: Weights) -> None:
        self.total = UsageLine(weighed)
        self.project_of: dict[str, str] = {}  # by session
        self.unseen = 0  # prompts in sessions that left no transcript
        used: dict[str, dict[str, UsageLine]] = {
            view: defaultdict(lambda: UsageLine(weighed)) for view in VIEWS
        }
        if self.since is not None:
            chosen = sums.Selection(self.since, self.reading.resets_at)
            rows = sums.usage(ledger, chosen, "project", "session", *sums.TARIFF)
            in_git = sums.folders_in_git(ledger)
            folders = {key[0] for key, _ in rows}
            repositories = {f: projects.repository(f, in_git) or UNKNOWN for f in folders}
            for (folder, session, *tariff), tokens in rows:
                project, model = repositories[folder], tariff[0]
                self.project_of.setdefault(session, project)
                self.total.add(tariff, tokens)
                for view, name in zip(VIEWS, (project, session, model or UNKNOWN), strict=True):
                    used[view][name].add(tariff, tokens)
            self.unseen = sum(tokens.unknown for _, tokens in sums.unseen(ledger, chosen))
        self.used = {
            view: dict(sorted(lines.items(), key=lambda item: (-item[1].weighted, item[0])))
            for view, lines in used.items()
        }

    def share(self, *lines: UsageLine) -> float | None:
        whole = self.total.weighted
        return sum(line.weighted for line in lines) / whole if whole else None

    def to_json(self, now: float) -> dict[str, Any]:
        reading, before, after = self.reading, self.counter.before_fall, self.counter.after_fall

        def row(view: str, name: str, line: UsageLine) -> dict[str, Any]:
            return {view.removesuffix("s"): name, **line.summary(), "share": self.share(line)}

        total = self.total.summary()
        if not self.total.by_model:
            total |= dict.fromkeys(("effective", "weighted"), None if self.unseen else 0)
        total["lower_bound"] |= bool(self.unseen)
        fall = None
        if before and after:
            percents = {"from_percent": before.percent_used, "to_percent": after.percent_used}
            fall = {"at": _iso(after.read_at), **percents}
        return {
            "kind": reading.kind,
            "percent_used": reading.percent_used,
            "started_at": _iso(reading.started_at),
            "resets_at": _iso(reading.resets_at),
            "read_at": _iso(reading.read_at),
            "age_seconds": max(round(now - reading.read_at), 0),
            "fall": fall,
            "percent_per_hour": self.pace and round(self.pace.percent_per_hour, 3),
            "will_last": self.will_last,
            "runs_out_at": _iso(self.runs_out_at),
            "total": None if self.since is None else total,
            **{view: [row(view, *each) for each in self.used[view].items()] for view in VIEWS},
        }


class LimitsReport:
    def __init__(self, ledger: Index, top: int, now: float) -> None:
        """The first `top` sessions of each window are described."""
        self.now, self.top = now, top
        with ledger.snapshot():
            self.in_force = _in_force(ledger, now)
            by_kind = limit_counter.by_kind(sums.limit_readings(ledger, sums.Selection()))
            counters = [by_kind[k] for k in sorted(by_kind, key=lambda k: (k not in SECONDS, k))]
            self.expired = [each.reading for each in counters if not each.reading.is_current(now)]
            current = (each for each in counters if each.reading.is_current(now))
            self.windows = [LimitWindow(ledger, each, self.in_force, now) for each in current]
            shown = {name for each in self.windows for name in [*each.used["sessions"]][:top]}
            self.sessions = sessions.describe(ledger, shown, periods.parse_zone(None))
        # The window with the most use has all the other window's models.
        totals = (window.total for window in self.windows)
        empty = UsageLine(settings.get(Weights))
        self.total = max(totals, key=lambda total: total.effective, default=empty)

    def to_json(self) -> dict[str, Any]:
        def told(each: LimitStatus) -> dict[str, Any]:
            named = {"kind": each.kind or None, "model": each.model or None}
            return named | {"seen_at": _iso(each.at), "resets_at": _iso(each.resets_at)}

        return {
            "version": VERSION,
            "refusals": [
                told(each) | {"overage_used_up": each.status == OVERAGE_USED_UP}
                for each in self.in_force
                if each.is_refusal
            ],
            "overage": [told(each) for each in self.in_force if not each.is_refusal],
            "windows": [window.to_json(self.now) for window in self.windows],
            "expired": [{"kind": r.kind, "reset_at": _iso(r.resets_at)} for r in self.expired],
            **weights.to_json(settings.get(Weights), self.total.by_model),
            "model_weights": weights.model_weights(self.total.by_tariff),
        }


def _in_force(ledger: Index, now: float) -> list[LimitStatus]:
    """The refusals that still hold, then the overage. Of each, the widest and longest is first."""
    last = [
        LimitStatus(kind=kind, status=status, resets_at=moment(reset), at=at, session=s, agent=a)
        for kind, status, reset, at, s, a in sums.latest_limit_statuses(ledger)
    ]
    last_refusal = max((each.at for each in last if each.is_refusal), default=0)

    def holds(each: LimitStatus) -> bool:
        if each.is_refusal:
            served = sums.models_served_after(ledger, each.at, each.session, each.agent)
            return not any(map(each.covers, served))
        # Nothing is refused while there is extra usage left.
        return each.status == OVERAGE and each.at > last_refusal

    found = [each for each in last if each.is_current(now) and holds(each)]
    return sorted(found, key=lambda s: (not s.is_refusal, s.model, -(s.resets_at or 0)))


def _iso(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(int(seconds), UTC).isoformat()

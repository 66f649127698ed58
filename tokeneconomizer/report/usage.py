"""The figures of `te usage`."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from tokeneconomizer import settings
from tokeneconomizer.base.outcomes import OUTCOME_OF, REASONS
from tokeneconomizer.claude import models
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.ingest import Coverage
from tokeneconomizer.ledger.schema import PING, UNLISTED
from tokeneconomizer.ledger.tokens import SEPARATE_OVERHEAD, Tokens
from tokeneconomizer.ledger.verify import LedgerHealth
from tokeneconomizer.ledger.weights import Tariff, effective, formula, legend, weighted
from tokeneconomizer.report import periods, projects, sessions
from tokeneconomizer.report.prices import PriceList
from tokeneconomizer.report.receipt import Receipt
from tokeneconomizer.report.table import MIN_SAMPLE, Rate
from tokeneconomizer.settings.sections import Weights

TIME_VIEWS = ("day", "week", "month", "block")
SPANS = TIME_VIEWS[1:]  # A period of whole days can cut through these.
_GROUPS = {**dict.fromkeys(TIME_VIEWS, "quarter"), "agent": "in_subagent"}
# The plugin's own calls belong to no branch, and to none of Claude's models.
_OVERHEAD_ROW = "(plugin overhead)"


class UsageLine:
    """One row of a view, or the total."""

    def __init__(self, weights: Weights, prices: PriceList | None = None) -> None:
        self.by_model: defaultdict[str, Tokens] = defaultdict(Tokens)
        self.by_tariff: defaultdict[Tariff, Tokens] = defaultdict(Tokens)
        self.overhead = sums.Overhead()
        self.has_unsized = False  # If so, some tokens may belong to a higher price tier.
        self.made_up_for = 0  # placeholder counts, by the host's totals
        self.unseen = 0  # prompts in sessions that left no transcript. Each is unknown usage.
        self.details: dict[str, Any] = {}
        self._weights, self._prices = weights, prices

    def add(self, tariff: Sequence[Any], tokens: Tokens) -> None:
        """`tariff` has the columns of sums.TARIFF."""
        model, premium, size = tariff
        self.by_model[model] += tokens
        self.by_tariff[model, premium, size] += tokens

    @property
    def weighted(self) -> float:
        """What it cost, in effective tokens of the default model. Ranks and shares go by it."""
        overhead = effective({}, self._weights, self.overhead.tokens)
        return weighted(self.by_tariff, self._weights) + overhead

    def split(self, name_of: Callable[[str], str] = str) -> dict[str, "UsageLine"]:
        """By model, the dearest first."""
        lines: defaultdict[str, UsageLine] = defaultdict(lambda: UsageLine(self._weights))
        for tariff, tokens in self.by_tariff.items():
            lines[name_of(tariff[0])].add(tariff, tokens)
        return dict(sorted(lines.items(), key=lambda each: -each[1].weighted))

    @property
    def tokens(self) -> Tokens:
        return sum(self.by_model.values(), Tokens())

    @property
    def effective(self) -> float:
        return effective(self.by_model, self._weights, self.overhead.tokens)

    @property
    def is_lower_bound(self) -> bool:
        return self.tokens.is_lower_bound or any(map(self.overhead.unknown.get, SEPARATE_OVERHEAD))

    @property
    def falls_short(self) -> bool:
        return falls_short(self)

    @property
    def mixes_weights(self) -> bool:
        return bool(self.legend)

    @property
    def legend(self) -> str:
        return legend([each for each, used in self.by_tariff.items() if used.all])

    def summary(self) -> dict[str, Any]:
        """For JSON: its effective tokens, and how many requests they come from."""
        effective = self.tokens.known(round(self.effective, 2))
        return {
            "effective": effective,
            "weighted": self.tokens.known(round(self.weighted, 2)),
            "requests": self.tokens.requests,
            "lower_bound": self.is_lower_bound,
        }

    @property
    def costs(self) -> dict[str, float | None]:
        """By model; None where there is no price."""
        if not self._prices:
            return {}
        costs: dict[str, float | None] = {}
        for (model, premium, size), used in self.by_tariff.items():
            if not (used.requests or used.all):
                continue
            cost, so_far = self._prices.cost(model, used, size, premium), costs.get(model, 0.0)
            costs[model] = None if cost is None or so_far is None else so_far + cost
        return costs


def falls_short(*lines: UsageLine) -> bool:
    """Whether their sum is a lower bound by enough to mark it for people."""
    used = sum((line.tokens for line in lines), Tokens())
    lacks_overhead = any(
        line.overhead.unknown[name] for line in lines for name in SEPARATE_OVERHEAD
    )
    return used.falls_short(sum(line.made_up_for for line in lines)) or lacks_overhead


class UsageReport:
    def __init__(
        self,
        ledger: Index,
        period: periods.Period,
        coverage: Coverage,
        view: str | None = None,
        prices: PriceList | None = None,
        *,
        all_sessions: bool = False,
        with_receipt: bool = False,
        session: str | None = None,
    ) -> None:
        self.period, self.view, self.coverage = period, view, coverage
        self.weights, self.prices = settings.get(Weights), prices
        chosen = projects.selection(ledger, period, all_sessions=all_sessions)
        self.selection = chosen = chosen if session is None else sums.Selection(sessions=[session])
        self.total = UsageLine(self.weights, prices)
        # The total has these too.
        self.pings, self.unlisted = UsageLine(self.weights), UsageLine(self.weights)
        self.lines: dict[str, UsageLine] = {}
        self.receipt = Receipt(ledger, chosen, self.weights) if with_receipt else None
        with ledger.snapshot():
            self._sum_tokens(ledger, chosen)
            self.sessions = sums.sessions(ledger, chosen)
            unseen = sums.unseen(ledger, chosen, "session", "project")
            self.unseen: dict[str, str] = {name: folder for (name, folder), _ in unseen}
            self.sessions |= {name: ("active", folder) for name, folder in self.unseen.items()}
            self.hosts_usd, self.sessions_with_usd = sums.hosts_estimate(ledger, chosen)
            self.prompts = sums.prompts(ledger, chosen)
            self.tool_bytes = sums.tool_bytes(ledger, chosen)
            self.left_out = sums.left_out(ledger, chosen)
            self.unreadable = sums.unreadable_rows(ledger, chosen) + coverage.torn(chosen)
            self.unreconciled = sums.unreconciled(ledger, chosen)
            self.health = LedgerHealth(ledger)
        for name, line in self.lines.items():
            if view == "session":
                plugin, project = self.sessions.get(name, ("active", ""))
                line.details = {"project": project, "plugin": plugin}
            elif view in SPANS:
                line.details = {"partial": name != _OVERHEAD_ROW and period.cuts(view, name)}

    def describe(self, ledger: Index, most: int | None = None) -> None:
        """Give the first rows of the view by session their short ids, dates and titles."""
        folders = {name: self.lines[name].details["project"] for name in [*self.lines][:most]}
        names = projects.names_by_folder(ledger)
        for name, each in sessions.describe(ledger, folders, self.period.zone).items():
            named = {"project_name": names.get(folders[name], "")}
            self.lines[name].details |= each._asdict() | named

    def share(self, *lines: UsageLine) -> float | None:
        """Of the cost."""
        whole, part = self.total.weighted, sum(line.weighted for line in lines)
        return (
            part / whole if whole and (part or not any(n.is_lower_bound for n in lines)) else None
        )

    def is_before_the_plugin(self, ledger: Index) -> bool:
        """Whether there is enough history for a forecast, and too little with the plugin."""
        without = sums.requests_without_plugin(ledger, self.selection)
        return self.total.tokens.requests - without < MIN_SAMPLE <= without

    @property
    def formula(self) -> str:
        return formula(self.weights, self.total.by_model)

    @property
    def outcomes(self) -> dict[str, int]:
        """Every prompt, under the outcome that its record has, known or not."""
        counted = Counter(dict.fromkeys(REASONS, 0))
        for (outcome, _), count in self.prompts.items():
            counted[outcome or "none"] += count
        return counted

    @property
    def unexplained(self) -> int:
        pairs = self.prompts.items()
        return sum(n for (outcome, reason), n in pairs if OUTCOME_OF.get(reason) != outcome)

    @property
    def activity(self) -> Counter[str]:
        return Counter(plugin for plugin, _ in self.sessions.values())

    @property
    def interception(self) -> Rate:
        sizes = self.tool_bytes
        return Rate(sizes.avoided, sizes.all, sizes.results - sizes.unknown)

    def _sum_tokens(self, ledger: Index, chosen: sums.Selection) -> None:
        view = self.view
        column = _GROUPS.get(view, view) if view else "model"
        name_of = self._namer(ledger, chosen)
        groups: dict[Any, str] = {}

        def lines(value: Any) -> list[UsageLine]:
            if value not in groups:
                groups[value] = name = name_of(value)
                if name not in self.lines:
                    self.lines[name] = UsageLine(self.weights, self.prices)
            return [self.total, self.lines[groups[value]]]

        rows = sums.usage(ledger, chosen, column, "source", *sums.TARIFF)
        steps = {key[2]: self.prices.steps(key[2]) for key, _ in rows} if self.prices else {}
        if every := {step for own in steps.values() for step in own}:
            by_price = column, "source", "model", "premium"
            rows = sums.usage_by_size(ledger, chosen, every | models.DEARER_SIZES, *by_price)
        for (value, source, *tariff), tokens in rows:
            is_unsized = False
            if source in (PING, UNLISTED):
                (self.pings if source == PING else self.unlisted).add(tariff, tokens)
                first_step = min(steps.get(tariff[0], ()), default=math.inf)
                is_unsized = source == UNLISTED and tokens.all - tokens.output > first_step
            for line in lines(value):
                line.add(tariff, tokens)
                line.has_unsized |= is_unsized
        for (value,), (count,) in sums.made_up_for(ledger, chosen, column):
            for line in lines(value):
                line.made_up_for += count
        by = [] if column in ("branch", "model") else [column]
        for key, tokens in sums.unseen(ledger, chosen, *by):
            for line in lines(key[0] if by else ""):
                line.add(("", "", 0), tokens)
                line.unseen += tokens.unknown
        for key, overhead in sums.overhead(ledger, chosen, *by):
            for line in lines(key[0] if by else _OVERHEAD_ROW):
                line.overhead.add(overhead)

        if view in TIME_VIEWS:
            order = [groups[value] for value in sorted(groups)]
        else:
            order = sorted(self.lines, key=lambda name: (-self.lines[name].weighted, name))
        self.lines = {name: self.lines[name] for name in order} if view else {}

    def _namer(self, ledger: Index, chosen: sums.Selection) -> Callable[[Any], str]:
        view, zone = self.view, self.period.zone
        if view == "block":
            # From all history, so that --since does not move a block.
            starts = periods.block_starts(sums.busy_hours(ledger, chosen))

            def block(time: float) -> str:
                place = bisect_right(starts, time) - 1
                inside = place >= 0 and time < starts[place] + periods.BLOCK_SECONDS
                return zone.at(starts[place]).isoformat() if inside else _OVERHEAD_ROW

            return block
        if view in TIME_VIEWS:
            return lambda time: periods.label(view, time, zone)
        if view == "agent":
            return lambda in_subagent: "subagents" if in_subagent else "main"
        if view == "project":
            in_git = sums.folders_in_git(ledger)
            return lambda folder: projects.repository(folder, in_git) or "unknown"
        return lambda value: value or "unknown"

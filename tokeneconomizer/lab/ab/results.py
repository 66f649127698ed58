"""A trial's runs and pairs, and which pairs can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokeneconomizer.claude import models
from tokeneconomizer.lab import processes, stats
from tokeneconomizer.lab.ab import attempt, score
from tokeneconomizer.lab.ab.arms import CONTROL, PLUGIN
from tokeneconomizer.lab.ab.score import Figures
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import Score, Slot, StoredCall
from tokeneconomizer.ledger import weights
from tokeneconomizer.ledger.weights import Tariff

# Runs that did not come to their end. They fail, and their tokens are a lower bound.
ABANDONED = {
    processes.TIMEOUT: "timeout",
    attempt.HOST_ERROR: "the host ended with an error",
    attempt.SETUP_FAILED: "set-up failed",
    processes.INTERRUPTED: "interrupted",
    attempt.TOKEN_CAP: "stopped at the token cap",
    attempt.KILLED: "killed",
}
ACTIVITY = (
    *("turns", "tool_calls", "repeated_failures"),
    *("compactions", "folds", "summaries", "recalls"),
)


@dataclass(frozen=True)
class TrialRun:
    call: StoredCall
    figures: Figures
    passed: bool
    earlier: Sequence["TrialRun"] = ()  # tries at this run that were cut short
    main_tariff: Tariff | None = None  # the trial's, against which `weighted` counts

    @property
    def tries(self) -> list["TrialRun"]:
        return [*self.earlier, self]

    @cached_property
    def last_try(self) -> float:
        """Its own effective tokens, with what is unknown left out."""
        return self.figures.at_least()

    @property
    def at_least(self) -> float:
        return self.last_try + sum(each.last_try for each in self.earlier)

    @cached_property
    def weighted(self) -> float:
        """`at_least`, with each request by its price against the main one. Arms compare by it."""
        unit = models.weight(*self.main_tariff) if self.main_tariff else 1
        used = (pair for each in self.tries for pair in each.figures.effective_by_tariff().items())
        return self.at_least + sum(n * (models.weight(*tariff) / unit - 1) for tariff, n in used)

    @property
    def was_cut_short(self) -> bool:
        return any(each.abandoned for each in self.tries)

    @property
    def placeholders(self) -> int:
        return sum(each.figures.placeholders for each in self.tries)

    @property
    def is_lower_bound(self) -> bool:
        return self.was_cut_short or self.placeholders > 0

    @property
    def has_plugin(self) -> bool:
        return bool(self.call.details.get("plugin", self.arm == PLUGIN))

    @property
    def arm(self) -> str:
        return self.call.slot.variant

    @property
    def name(self) -> str:
        return self.call.slot.label

    @property
    def abandoned(self) -> bool:
        return self.call.failure in ABANDONED

    @property
    def effective(self) -> float | None:
        return self.at_least if self.figures.known else None

    @property
    def overhead(self) -> int | None:
        return stats.total(n for each in self.tries for n in each.figures.overhead.values())

    @property
    def wrong_arm(self) -> str | None:
        """Why the run was not what its arm is meant to be."""
        if not self.has_plugin:
            was_active = self.figures.plugin_left_traces
            return "the plugin was active in the control" if was_active else None
        began = self.figures.answered or not self.abandoned
        return "the plugin was not active" if began and not self.figures.plugin_started else None

    @property
    def unfit(self) -> str | None:
        """Why its tokens cannot be compared. A failure or a timeout alone is no reason."""
        if self.wrong_arm:
            return self.wrong_arm
        if self.abandoned and not self.figures.answered:
            return ABANDONED[self.call.failure or ""]
        if self.figures.unseen:
            return "usage unknown: the host left no transcript"
        if not self.figures.usage_known:
            return "usage unknown: the host reported none for a request"
        return None if self.figures.known else "the plugin's overhead is unknown"

    def counts(self) -> dict[str, int | None]:
        used = {n: sum(each.figures.counts[n] for each in self.tries) for n in self.figures.counts}
        shown = {
            "input": used["input"],
            "cache_read": used["cache_read"],
            "cache_write": used["cache_write_5m"] + used["cache_write_1h"],
            "output": used["output"],
        }
        return {name: n if self.figures.usage_known else None for name, n in shown.items()}

    def activity(self) -> dict[str, int | None]:
        made = {name: sum(getattr(each.figures, name) for each in self.tries) for name in ACTIVITY}
        return {name: None if self.figures.unseen else n for name, n in made.items()}

    def to_json(self) -> dict[str, Any]:
        return {
            "task": self.call.slot.case,
            "arm": self.arm,
            "pair": self.call.slot.repeat + 1,
            "pass": self.passed,
            **self.counts(),
            "plugin_overhead": self.overhead,
            "effective_tokens": self.effective,
            "weighted_tokens": self.weighted if self.figures.known else None,
            "lower_bound": self.is_lower_bound,
            "earlier_tries": len(self.earlier),
            "turn_checks": self.call.details.get("turn_checks", {}),
            "fired": self.figures.fired,
            "plugin_active": self.figures.plugin_left_traces,
            "failure": self.call.failure,
            "seconds": round(self.call.seconds, 3),
            **self.activity(),
            **self.figures.model_dump(include={"overhead", "models", "left_out", "faults"}),
            "outputs": self.call.outputs,
        }


@dataclass(frozen=True)
class Pair:
    control: TrialRun
    other: TrialRun
    first: str  # the arm that ran first

    @property
    def task(self) -> str:
        return self.control.call.slot.case

    @property
    def number(self) -> int:
        return self.control.call.slot.repeat + 1

    @property
    def difference(self) -> float:
        return self.other.weighted - self.control.weighted

    @property
    def exclusion(self) -> str:
        """Why the pair cannot be compared, if it cannot."""
        return "; ".join(f"{r.arm}: {r.unfit}" for r in (self.control, self.other) if r.unfit)


def runs_of(pairs: Iterable[Pair]) -> list[TrialRun]:
    return [run for pair in pairs for run in (pair.control, pair.other)]


def of_call(run: StoredRun, call: StoredCall) -> TrialRun:
    """From the kept bytes, for a call that has no stored score, such as an earlier try."""
    return TrialRun(call, score.figures_of(run, call), attempt.passed(call))


def of_scores(run: StoredRun, scores: Iterable[tuple[Slot, Score]]) -> list[TrialRun]:
    """Each run with its earlier tries, so that no token drops out of a total or a pair."""
    tries, calls, found = [of_call(run, call) for call in run.superseded()], run.counted(), []
    for slot, scored in scores:
        earlier = [each for each in tries if each.call.slot == slot]
        figures = Figures.model_validate(scored.details)
        found.append(TrialRun(calls[slot], figures, bool(scored.passed), earlier))
    main = _main_tariff(found)
    return [replace(each, main_tariff=main) for each in found]


def _main_tariff(runs: Sequence[TrialRun]) -> Tariff | None:
    """The one at which the control's main agent used most, as it will with `--aa` too."""
    used: defaultdict[Tariff, float] = defaultdict(float)
    for run in [run for run in runs if run.arm == CONTROL and run.figures.models] or runs:
        for tariff, count in run.figures.effective_by_tariff().items():
            used[tariff] += count * (tariff[0] in run.figures.models)
    return max(used, key=used.__getitem__, default=None)


def model_weights(runs: Sequence[TrialRun]) -> dict[str, float]:
    """Against the main tariff, by name. Empty where all weigh the same."""
    tariffs = {t for run in runs for each in run.tries for t in each.figures.effective_by_tariff()}
    named = weights.model_weights(tariffs)
    if len({*named.values()}) < 2 or not (main := runs[0].main_tariff):
        return {}
    return {name: round(weight / models.weight(*main), 4) for name, weight in named.items()}


def pairs(runs: Sequence[TrialRun]) -> list[Pair]:
    """`runs` are a finished trial's, in the plan's order, where a pair's are adjacent."""
    return [
        Pair(a, b, a.arm) if a.arm == CONTROL else Pair(b, a, a.arm)
        for a, b in zip(runs[::2], runs[1::2], strict=True)
    ]

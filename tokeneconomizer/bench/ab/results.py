"""A trial's runs and pairs, and which pairs can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokeneconomizer.bench import processes
from tokeneconomizer.bench.ab import attempt
from tokeneconomizer.bench.ab.arms import CONTROL, PLUGIN
from tokeneconomizer.bench.ab.score import Figures
from tokeneconomizer.bench.ab.trial import name_of
from tokeneconomizer.bench.runformat import Call
from tokeneconomizer.bench.scoring import Row
from tokeneconomizer.settings.sections.weights import Weights

# Runs that did not come to their end. They fail, and their tokens are a lower bound.
ABANDONED = {
    processes.TIMEOUT: "timeout",
    attempt.HOST_ERROR: "the host ended with an error",
    attempt.SETUP_FAILED: "set-up failed",
    processes.INTERRUPTED: "interrupted",
    attempt.TOKEN_CAP: "stopped at the token cap",
}
ACTIVITY = ("turns", "tool_calls", "repeated_failures")


@dataclass(frozen=True)
class Outcome:
    call: Call
    figures: Figures
    passed: bool
    at_least: float  # effective tokens, with what is unknown left out

    @property
    def arm(self) -> str:
        return self.call.slot.variant

    @property
    def name(self) -> str:
        return name_of(self.call.slot)

    @property
    def abandoned(self) -> bool:
        return self.call.failure in ABANDONED

    @property
    def effective(self) -> float | None:
        return self.at_least if self.figures.known else None

    @property
    def overhead(self) -> int | None:
        counts = self.figures.overhead.values()
        return None if None in counts else sum(count or 0 for count in counts)

    @property
    def wrong_arm(self) -> str | None:
        """Why the run was not what its arm is meant to be."""
        if self.arm != PLUGIN:
            return (
                "the plugin was active in the control" if self.figures.plugin_left_traces else None
            )
        began = self.figures.answered or not self.abandoned
        return "the plugin was not active" if began and not self.figures.plugin_started else None

    @property
    def unfit(self) -> str | None:
        """Why its tokens cannot be compared."""
        if self.wrong_arm or self.abandoned:
            return self.wrong_arm or ABANDONED[self.call.failure or ""]
        if self.figures.unseen:
            return "usage unknown: the host left no transcript"
        if not self.figures.usage_known:
            return "usage unknown: the host reported none for a request"
        return None if self.figures.known else "the plugin's overhead is unknown"

    def counts(self) -> dict[str, int | None]:
        used = self.figures.counts
        shown = {
            "input": used["input"],
            "cache_read": used["cache_read"],
            "cache_write": used["cache_write_5m"] + used["cache_write_1h"],
            "output": used["output"],
        }
        return {name: n if self.figures.usage_known else None for name, n in shown.items()}

    def activity(self) -> dict[str, int | None]:
        found = self.figures
        return {name: None if found.unseen else getattr(found, name) for name in ACTIVITY}

    def to_json(self) -> dict[str, Any]:
        return {
            "task": self.call.slot.case,
            "arm": self.arm,
            "pair": self.call.slot.repeat + 1,
            "pass": self.passed,
            **self.counts(),
            "plugin_overhead": self.overhead,
            "effective_tokens": self.effective,
            "lower_bound": self.abandoned,
            "plugin_active": self.figures.plugin_left_traces,
            "failure": self.call.failure,
            "seconds": round(self.call.seconds, 3),
            **self.activity(),
            **self.figures.model_dump(include={"overhead", "models", "left_out", "faults"}),
            "outputs": self.call.outputs,
        }


@dataclass(frozen=True)
class Pair:
    control: Outcome
    other: Outcome
    first: str  # the arm that ran first

    @property
    def task(self) -> str:
        return self.control.call.slot.case

    @property
    def number(self) -> int:
        return self.control.call.slot.repeat + 1

    @property
    def difference(self) -> float:
        return self.other.at_least - self.control.at_least

    @property
    def exclusion(self) -> str | None:
        return (
            "; ".join(f"{o.arm}: {o.unfit}" for o in (self.control, self.other) if o.unfit) or None
        )


def outcomes(rows: Sequence[Row], weights: Weights) -> list[Outcome]:
    found = [(row, Figures.model_validate(row.score.details)) for row in rows]
    return [Outcome(row.call, f, bool(row.score.passed), f.at_least(weights)) for row, f in found]


def pairs(runs: Sequence[Outcome]) -> list[Pair]:
    """`runs` are a finished trial's, in the plan's order, where a pair's are adjacent."""
    return [
        Pair(a, b, a.arm) if a.arm == CONTROL else Pair(b, a, a.arm)
        for a, b in zip(runs[::2], runs[1::2], strict=True)
    ]

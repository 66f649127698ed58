"""What the paired differences allow one to say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokeneconomizer.bench import stats

SAVING, LOSS = "saving", "loss"
WORTH_FINDING = 0.1  # of the control's tokens


class Sample(NamedTuple):
    task: str
    control: float
    other: float


@dataclass(frozen=True)
class Effect:
    """With enough tasks, each counts once, as the mean of its repeats.

    With fewer, pairs are the unit. They tell of these very tasks, and of no others.
    """

    pairs: int
    tasks: int
    across_tasks: bool
    control_mean: float | None
    difference: stats.Paired

    def verdict(self, noise_floor: float | None = None) -> str:
        found = self.difference.verdict(noise_floor)
        if found != stats.SIGNIFICANT:
            return found
        return SAVING if (self.difference.mean or 0) < 0 else LOSS

    def share(self, tokens: float | None) -> float | None:
        """As a part of the control's mean. There is none below the least number of pairs."""
        if tokens is None or not self.control_mean or self.pairs < stats.MIN_PAIRS:
            return None
        return tokens / self.control_mean

    @property
    def target(self) -> float:
        """The difference to plan for: the one seen, unless that is too small to matter."""
        return max(abs(self.difference.mean or 0), WORTH_FINDING * (self.control_mean or 0))

    @property
    def more_pairs(self) -> int:
        units, deviation = self.difference.n, self.difference.deviation
        needed = stats.pairs_needed(deviation or 0, self.target) or stats.MIN_PAIRS
        repeats = self.pairs / units if units else 1
        return max(0, math.ceil((needed - units) * repeats))


def estimate(samples: Sequence[Sample]) -> Effect:
    tasks = len({sample.task for sample in samples})
    across_tasks = tasks >= stats.MIN_PAIRS
    units = [(s.task if across_tasks else number, s) for number, s in enumerate(samples)]
    control = stats.mean_by_cluster((unit, s.control) for unit, s in units)
    differences = stats.mean_by_cluster((unit, s.other - s.control) for unit, s in units)
    mean = stats.summary(control).mean
    return Effect(len(samples), tasks, across_tasks, mean, stats.paired(differences))

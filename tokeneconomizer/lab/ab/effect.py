"""What the paired runs allow one to say. The measure is effective tokens for each solved task."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tokeneconomizer.lab import stats
from tokeneconomizer.report.table import TOO_FEW

SAVING, LOSS = "saving", "loss"
SOLVED_LESS = "fewer tokens, but less solved"
WORTH_FINDING = 0.1  # of the control's tokens
# Any of three tests can lead to a claim. At this level, a false one comes in under 5% of trials.
LEVEL = 0.04


class Sample(NamedTuple):
    """A pair: all that each arm spent on it, and whether it was solved."""

    task: str
    control: float
    other: float
    control_solved: bool = True
    other_solved: bool = True


class Effect:
    """With enough tasks, each counts once, as the mean of its repeats.

    With fewer, pairs are the unit, and the result holds for these tasks only.
    """

    def __init__(self, samples: Sequence[Sample]) -> None:
        self.samples, self.pairs = samples, len(samples)
        self.tasks = len({sample.task for sample in samples})
        self.across_tasks = self.tasks >= stats.MIN_PAIRS
        self.control_mean = stats.summary(self._by_unit([s.control for s in samples])).mean
        # The difference in tokens, whatever was solved.
        self.difference = stats.paired(self._by_unit([s.other - s.control for s in samples]))

    @cached_property
    def per_solved(self) -> stats.Paired:
        """Tokens, with each solved run credited what a solved task costs over both arms.

        Its sign is that of the difference in tokens for each solved task. The credit stays the same
        when a pair's arms are swapped, so the test stays exact.
        """
        if not any(gains := self._gains()):
            return self.difference
        spent = sum(s.control + s.other for s in self.samples)
        credit = spent / sum(s.control_solved + s.other_solved for s in self.samples)
        net = [s.other - s.control - credit * n for s, n in zip(self.samples, gains, strict=True)]
        return stats.paired(self._by_unit(net))

    @cached_property
    def passes(self) -> stats.Paired:
        return stats.paired(self._by_unit(self._gains()))

    def verdict(self, noise_floor: float | None = None) -> str:
        """A saving takes fewer tokens, fewer for each solved task, and no fewer tasks solved."""
        if self.difference.p is None:
            return TOO_FEW
        cheaper = _direction(self.difference, noise_floor) < 0
        if sum(self._gains()) < 0 and (cheaper or _direction(self.passes) < 0):
            return LOSS
        if (for_each := _direction(self.per_solved, noise_floor)) > 0:
            return LOSS
        if cheaper and for_each < 0:
            return SAVING if any(s.other_solved for s in self.samples) else SOLVED_LESS
        return stats.NOT_SIGNIFICANT

    def share(self, tokens: float | None) -> float | None:
        """Tokens as a share of the control's mean, or None with too few pairs."""
        if tokens is None or not self.control_mean or self.pairs < stats.MIN_PAIRS:
            return None
        return tokens / self.control_mean

    @property
    def target(self) -> float:
        """The difference to plan for: the one seen, unless that is too small to matter."""
        return max(abs(self.per_solved.mean or 0), WORTH_FINDING * (self.control_mean or 0))

    @property
    def more_pairs(self) -> int:
        units, deviation = self.per_solved.n, self.per_solved.deviation
        needed = stats.pairs_needed(deviation or 0, self.target) or stats.MIN_PAIRS
        repeats = self.pairs / units if units else 1
        return max(0, math.ceil((needed - units) * repeats))

    def _by_unit(self, values: Sequence[float]) -> Sequence[float]:
        tasks = (sample.task for sample in self.samples)
        return (
            stats.mean_by_cluster(zip(tasks, values, strict=True)) if self.across_tasks else values
        )

    def _gains(self) -> list[int]:
        return [s.other_solved - s.control_solved for s in self.samples]


def _direction(found: stats.Paired, noise_floor: float | None = None) -> float:
    """The mean, or 0 where chance or the noise floor can explain it."""
    is_real = found.verdict(noise_floor) == stats.SIGNIFICANT and (found.p or 0) <= LEVEL
    return (found.mean or 0) * is_real

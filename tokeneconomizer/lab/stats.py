"""The statistics of every benchmark. They assume no shape of distribution but symmetry."""

import math
import random
import statistics
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from operator import getitem

from tokeneconomizer.report.table import TOO_FEW

ALPHA = 0.05
MIN_PAIRS = 6  # With fewer pairs, no outcome can reach ALPHA.
EXACT_UP_TO = 12
SIGNIFICANT, NOT_SIGNIFICANT = "significant", "not significant"

_RESAMPLES = 2**EXACT_UP_TO - 1
_Z = sum(map(statistics.NormalDist().inv_cdf, (1 - ALPHA / 2, 0.8)))  # 0.8: four times in five


def percentile(values: Iterable[float], percent: float) -> float | None:
    """Linear between the two nearest values. With no values it is None."""
    ordered = sorted(values)
    if not ordered:
        return None
    position = (len(ordered) - 1) * percent / 100
    below, above = ordered[math.floor(position)], ordered[math.ceil(position)]
    return below + (above - below) * (position % 1)


def median(values: Iterable[float]) -> float | None:
    return percentile(values, 50)


def total(counts: Iterable[int | None]) -> int | None:
    """The sum, which is unknown if any part of it is."""
    listed = list(counts)
    return None if None in listed else sum(filter(None, listed))


@dataclass(frozen=True)
class Distribution:
    n: int
    mean: float | None
    least: float | None
    p25: float | None
    median: float | None
    p75: float | None
    p95: float | None
    most: float | None


def summary(values: Iterable[float]) -> Distribution:
    known = list(values)
    mean = statistics.fmean(known) if known else None
    return Distribution(len(known), mean, *(percentile(known, p) for p in (0, 25, 50, 75, 95, 100)))


def mean_by_cluster(values: Iterable[tuple[Hashable, float]]) -> list[float]:
    """One value for each cluster. Repeats of one case are not independent cases."""
    clusters: defaultdict[Hashable, list[float]] = defaultdict(list)
    for cluster, value in values:
        clusters[cluster].append(value)
    return [statistics.fmean(cluster) for cluster in clusters.values()]


@dataclass(frozen=True)
class Paired:
    """Differences within pairs. `low` to `high` is the 95% confidence interval of their mean."""

    n: int
    mean: float | None = None
    median: float | None = None
    deviation: float | None = None
    p: float | None = None
    low: float | None = None
    high: float | None = None

    @property
    def noise_floor(self) -> float | None:
        """Where both sides are one configuration: the largest difference that chance explains."""
        if self.low is None or self.high is None:
            return None
        return max(abs(self.low), abs(self.high))

    def verdict(self, noise_floor: float | None = None) -> str:
        if self.p is None or self.mean is None:
            return TOO_FEW
        real = self.p <= ALPHA and abs(self.mean) > (noise_floor or 0)
        return SIGNIFICANT if real else NOT_SIGNIFICANT


def paired(differences: Iterable[float]) -> Paired:
    """A two-sided sign-flip permutation test, and the interval that it does not reject.

    Flipping a subset's signs raises the sum just when the subset's mean is negative, so the
    sorted means of all subsets give both the p-value and the interval. The test is exact up to
    EXACT_UP_TO pairs, and beyond that takes a seeded sample of subsets.
    """
    values = sorted(differences)
    if not values:
        return Paired(0)
    mean = statistics.fmean(values)
    deviation = statistics.stdev(values) if len(values) > 1 else None
    if len(values) < MIN_PAIRS:
        return Paired(len(values), mean, median(values), deviation)
    rounding = 1e-12 * max(map(abs, values))
    means = sorted(m if abs(m) > rounding else 0.0 for m in _subset_means(values))
    against = min(sum(m <= 0 for m in means), sum(m >= 0 for m in means))
    p = min(1.0, 2 * (against + 1) / (len(means) + 1))
    tail = int(ALPHA / 2 * (len(means) + 1))
    return Paired(len(values), mean, median(values), deviation, p, means[tail - 1], means[-tail])


def pairs_needed(deviation: float, effect: float) -> int | None:
    """About how many pairs would show this effect four times in five. None for no effect."""
    if not effect:
        return None
    return max(MIN_PAIRS, math.ceil((_Z * deviation / effect) ** 2) + 2)


def detectable(deviation: float, pairs: int) -> float | None:
    """About the least effect that these pairs would show four times in five. None for too few."""
    return _Z * deviation / math.sqrt(pairs - 2) if pairs >= MIN_PAIRS else None


def _subset_sums(values: Sequence[float]) -> list[float]:
    """The sum of each subset, at the index whose bits name its members."""
    sums = [0.0]
    for value in values:
        sums += [each + value for each in sums]
    return sums


def _subset_means(values: Sequence[float]) -> list[float]:
    if len(values) <= EXACT_UP_TO:
        return [each / i.bit_count() for i, each in enumerate(_subset_sums(values)) if i]
    tables = [_subset_sums(values[i : i + 8]) for i in range(0, len(values), 8)]
    seeded, means = random.Random(0), list[float]()
    while len(means) < _RESAMPLES:
        if members := seeded.getrandbits(len(values)):
            drawn = sum(map(getitem, tables, members.to_bytes(len(tables), "little")))
            means.append(drawn / members.bit_count())
    return means

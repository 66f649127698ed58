"""Seeded trials with a known true effect."""

import random
from collections import Counter

from tokeneconomizer.bench.ab.effect import Sample, estimate

TASK_SPREAD, RUN_SPREAD = 0.7, 0.15  # standard deviations of the logarithm of the tokens


def claims(trials, tasks, repeats, *, saving=0.0, task_effects=0.0):
    """The verdicts, counted. `task_effects` spreads the tasks' own effects around `saving`."""
    seeded, verdicts = random.Random(f"{tasks} {repeats}"), Counter()
    for _ in range(trials):
        samples = []
        for task in range(tasks):
            usual = 100_000 * seeded.lognormvariate(0, TASK_SPREAD)
            means = usual, usual * (1 - saving + seeded.gauss(0, task_effects))
            for _ in range(repeats):
                runs = (mean * seeded.lognormvariate(0, RUN_SPREAD) for mean in means)
                samples.append(Sample(str(task), *runs))
        verdicts[estimate(samples).verdict()] += 1
    return verdicts

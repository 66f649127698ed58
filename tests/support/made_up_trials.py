"""Seeded trials with a known true effect."""

import random
from collections import Counter

from tokeneconomizer.lab.ab.effect import Effect, Sample

TASK_SPREAD, RUN_SPREAD = 0.7, 0.15  # standard deviations of the logarithm of the tokens
# In a rough trial: the chances that a run fails, runs away until its timeout, or is stopped at the
# token cap and made again.
FAILS, RUNS_AWAY, CAPPED = 0.15, 0.03, 0.05
TOKENS_BY_THE_TIMEOUT = 450_000


def claims(trials, tasks, repeats, *, saving=0.0, task_effects=0.0, rough=False, fall=0.0):
    """The verdicts, counted. `task_effects` spreads the tasks' own effects around `saving`.

    `fall` is the share of its solved tasks that the plugin arm fails instead.
    """
    seeded, verdicts = random.Random(f"{tasks} {repeats}"), Counter()
    for _ in range(trials):
        samples = []
        for task in range(tasks):
            usual = 100_000 * seeded.lognormvariate(0, TASK_SPREAD)
            means = usual, usual * (1 - saving + seeded.gauss(0, task_effects))
            for _ in range(repeats):
                tokens, solved = zip(*(_run(seeded, mean, rough) for mean in means), strict=True)
                kept = seeded.random() >= fall
                samples.append(Sample(str(task), *tokens, solved[0], solved[1] and kept))
        verdicts[Effect(samples).verdict()] += 1
    return verdicts


def _run(seeded, mean, rough):
    """All the tokens that it spent, and whether it solved its task."""
    tokens = mean * seeded.lognormvariate(0, RUN_SPREAD)
    if not rough:
        return tokens, True
    earlier_try = tokens * seeded.random() * (seeded.random() < CAPPED)
    if tokens > TOKENS_BY_THE_TIMEOUT or seeded.random() < RUNS_AWAY:
        return earlier_try + TOKENS_BY_THE_TIMEOUT, False
    return earlier_try + tokens, seeded.random() >= FAILS

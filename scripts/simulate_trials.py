"""How often `te ab report` claims an effect in seeded, made-up trials.

python scripts/simulate_trials.py
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.made_up_trials import claims
from tokeneconomizer.bench.ab.effect import LOSS, SAVING
from tokeneconomizer.report.table import Table

TRIALS = 10_000

table = Table(["Tasks", "Pairs each", "No effect", "Effects that cancel", "Planted 20%"])
for tasks, repeats in ((1, 6), (3, 4), (6, 1), (6, 3), (10, 2), (14, 2)):
    none = claims(TRIALS, tasks, repeats)
    planted = claims(TRIALS, tasks, repeats, saving=0.2)
    rates = [f"{(none[SAVING] + none[LOSS]) / TRIALS:.1%}", "-", f"{planted[SAVING] / TRIALS:.1%}"]
    if tasks >= 6:  # with fewer, the report makes no claim about other tasks
        mixed = claims(TRIALS, tasks, repeats, task_effects=0.2)
        rates[1] = f"{(mixed[SAVING] + mixed[LOSS]) / TRIALS:.1%}"
    table.add(tasks, repeats, *rates)
print(table.text())
print(f"\nTrials with a claim, of n={TRIALS:,} for each figure.")

"""How often `te ab report` claims an effect in seeded, made-up trials.

python scripts/simulate_trials.py [TRIALS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.made_up_trials import claims
from tokeneconomizer.lab import stats
from tokeneconomizer.lab.ab.effect import LOSS, SAVING
from tokeneconomizer.report.table import DataTable

TRIALS = int(sys.argv[1]) if sys.argv[1:] else 2_000
WORLDS = {
    "No effect": {},
    "No effect, rough": {"rough": True},
    "Effects that cancel": {"task_effects": 0.2},
    "20% fewer tokens": {"saving": 0.2},
    "20% fewer, rough": {"saving": 0.2, "rough": True},
    "20% fewer, half lost": {"saving": 0.2, "fall": 0.5},
}

table = DataTable(["Tasks × pairs", *WORLDS])
for tasks, repeats in ((1, 6), (3, 4), (6, 1), (10, 2), (20, 2)):
    cells = []
    for world in WORLDS.values():
        if "task_effects" in world and tasks < stats.MIN_PAIRS:  # no claim about other tasks
            cells.append("-")
            continue
        found = claims(TRIALS, tasks, repeats, **world)
        cells.append(f"{found[SAVING] / TRIALS:.1%} / {found[LOSS] / TRIALS:.1%}")
    table.add(f"{tasks} × {repeats}", *cells)
print(table.markdown())
print(f"\nTrials called a saving / a loss, of n={TRIALS:,} for each cell.")

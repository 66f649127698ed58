from collections import Counter

import pytest

from tests.support.made_up_trials import claims
from tokeneconomizer.bench.ab.effect import LOSS, SAVING, Sample, estimate
from tokeneconomizer.bench.ab.trial import Design


@pytest.mark.parametrize(("tasks", "repeats"), [(1, 8), (3, 3), (8, 2)])
def test_with_no_true_effect_it_seldom_claims_one(tasks, repeats):
    verdicts = claims(2000, tasks, repeats)
    assert verdicts[SAVING] + verdicts[LOSS] <= 0.06 * 2000


def test_repeats_do_not_turn_effects_that_cancel_between_tasks_into_a_claim():
    verdicts = claims(1000, 8, 10, task_effects=0.2)
    assert verdicts[SAVING] + verdicts[LOSS] <= 0.065 * 1000


def test_it_finds_a_planted_fifth():
    verdicts = claims(100, 12, 3, saving=0.2)
    assert verdicts[SAVING] >= 90 and not verdicts[LOSS]


def test_a_wider_spread_calls_for_more_pairs():
    def more(*others):
        return estimate([Sample("a", 1000, other) for other in others]).more_pairs

    assert more(800) == 5
    assert more(800, 801) == 4
    assert more(500, 1100) == 36  # (2.8 × 424 / 200)² + 2, less the two made


@pytest.mark.parametrize("seed", [None, 1, 2])
def test_each_arm_goes_first_equally_often_in_each_task(seed):
    plan = Design(pairs=4, seed=seed).plan(["a", "b", "c"])
    assert len(set(plan)) == 24
    assert [(s.case, s.repeat) for s in plan[::2]] == [(s.case, s.repeat) for s in plan[1::2]]
    assert set(Counter((slot.case, slot.variant) for slot in plan[::2]).values()) == {2}
    assert plan == Design(pairs=4, seed=seed).plan(["a", "b", "c"])
    assert plan != Design(pairs=4, seed=3).plan(["a", "b", "c"])

from collections import Counter

import pytest

from tests.support.made_up_trials import claims
from tokeneconomizer.lab.ab import preflight
from tokeneconomizer.lab.ab.effect import LOSS, SAVING, Effect, Sample
from tokeneconomizer.lab.ab.trial import Design


@pytest.mark.parametrize("rough", [False, True])
@pytest.mark.parametrize(("tasks", "repeats"), [(1, 8), (3, 3), (8, 2)])
def test_with_no_true_effect_it_seldom_claims_one(tasks, repeats, rough):
    verdicts = claims(1000, tasks, repeats, rough=rough)
    assert verdicts[SAVING] + verdicts[LOSS] <= 0.05 * 1000


def test_repeats_do_not_turn_effects_that_cancel_between_tasks_into_a_claim():
    verdicts = claims(1000, 8, 10, task_effects=0.2)
    assert verdicts[SAVING] + verdicts[LOSS] <= 0.065 * 1000


def test_it_finds_a_planted_fifth():
    verdicts = claims(100, 12, 3, saving=0.2)
    assert verdicts[SAVING] >= 90 and not verdicts[LOSS]


def test_a_planted_fall_in_the_pass_rate_is_a_loss_though_tokens_fell():
    verdicts = claims(100, 10, 2, saving=0.2, fall=0.5)
    assert verdicts[LOSS] >= 90 and not verdicts[SAVING]


def test_solving_nothing_is_a_loss_however_the_tokens_scatter():
    spent = [(9000, 100), *[(100, 110)] * 5]
    samples = [Sample(str(n), *pair, True, False) for n, pair in enumerate(spent)]
    assert Effect(samples).verdict() == LOSS


def test_more_tokens_are_no_loss_where_they_solve_more():
    samples = [Sample(str(n), 1000, 1100, n < 4, True) for n in range(8)]
    assert Effect(samples).verdict() == "not significant"


def test_the_effect_that_a_trial_is_said_to_detect_is_found():
    assert "6 pairs can detect a difference of about 42%" in preflight.estimate_power(6, 1)
    assert claims(200, 6, 1, saving=0.42)[SAVING] >= 160
    assert "can detect no effect" in preflight.estimate_power(5, 1)


def test_the_cost_follows_the_prompts_and_then_the_runs_made():
    plan, prompts = Design().plan(["short", "long"]), {"short": 1, "long": 4}
    assert "10 prompts at" in str(preflight.ExpectedCost(plan, prompts, []))
    made = [("short", 30_000), ("short", 50_000)]
    assert "about 320,000 effective tokens" in str(preflight.ExpectedCost(plan[2:], prompts, made))


def test_a_cap_below_the_expected_cost_is_told_with_what_it_buys():
    plan, prompts = Design().plan(["short", "long"]), {"short": 1, "long": 4}
    expected = preflight.ExpectedCost(plan, prompts, [("short", 100_000)])
    assert [expected.warning(cap, 0) for cap in (None, 1_000_000)] == ["", ""]
    for said in ("need about 1,000,000.", "about 3 of the 4 runs", "--max-tokens 1500000 "):
        assert said in expected.warning(999_999, 0)
    for said in ("need about 2,000,000, with what is spent", "none of the 4 runs"):
        assert said in expected.warning(1_000_000, 1_000_000)


def test_a_wider_spread_calls_for_more_pairs():
    def more(*others):
        return Effect([Sample("a", 1000, other) for other in others]).more_pairs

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

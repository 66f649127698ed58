import itertools
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokeneconomizer.lab import stats


def test_percentiles_interpolate_and_are_unknown_of_nothing():
    assert stats.median([4, 1, 3, 2]) == 2.5
    assert stats.percentile(range(11), 95) == 9.5
    assert stats.summary([]) == stats.Distribution(0, *[None] * 7)


@given(st.lists(st.integers(-9, 9), min_size=6, max_size=9))
def test_the_p_value_is_that_of_flipping_every_sign(values):
    sums = [
        sum(sign * value for sign, value in zip(signs, values, strict=True))
        for signs in itertools.product((1, -1), repeat=len(values))
    ]
    result = stats.paired(values)
    assert result.p == sum(abs(total) >= abs(sum(values)) for total in sums) / len(sums)
    assert (result.p <= stats.ALPHA) == (not result.low <= 0 <= result.high)


def test_five_pairs_are_too_few_and_six_can_tell():
    assert stats.paired([1] * 5).verdict() == "too few to tell"
    assert stats.paired([1] * 6).verdict() == "significant"
    assert stats.paired([1] * 6).verdict(noise_floor=1) == "not significant"


def test_one_changed_verdict_is_no_evidence():
    assert stats.paired([1] + [0] * 99).verdict() == "not significant"


@pytest.mark.parametrize("n", [8, 20])
def test_no_effect_is_claimed_about_one_time_in_twenty(n):
    seeded = random.Random(1)
    results = [stats.paired(seeded.gauss(0, 1) for _ in range(n)) for _ in range(300)]
    assert 5 <= sum(result.verdict() == "significant" for result in results) <= 23


def test_the_pairs_called_for_find_the_effect_about_four_times_in_five():
    seeded, n = random.Random(2), stats.pairs_needed(deviation=1, effect=1)
    results = [stats.paired(seeded.gauss(1, 1) for _ in range(n)) for _ in range(200)]
    assert 140 <= sum(result.verdict() == "significant" for result in results) <= 180


def test_repeats_of_a_case_count_once():
    assert stats.mean_by_cluster([("a", 1), ("b", 5), ("a", 3)]) == [2, 5]

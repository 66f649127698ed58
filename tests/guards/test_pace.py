import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokeneconomizer.guards import pace

HOUR = 3600


def at(percent, hours):
    return pace.of(percent, 0, 5 * HOUR, hours * HOUR)


def test_the_pace_is_the_mean_since_the_window_began():
    fast = at(60, 2)
    assert (fast.percent_per_hour, fast.runs_out_at) == pytest.approx((30, 10 / 3 * HOUR))
    assert fast.deserves_warning


@pytest.mark.parametrize(("percent", "hours"), [(0, 1), (40, 2), (60, 4)])
def test_a_pace_that_lasts(percent, hours):
    assert (at(percent, hours).runs_out_at, at(percent, hours).deserves_warning) == (None, False)


@pytest.mark.parametrize(("percent", "hours"), [(5, 0.1), (50, 0), (50, -1), (50, 5)])
def test_there_is_no_pace_too_early_or_outside_the_window(percent, hours):
    assert at(percent, hours) is None


def test_the_warning_comes_while_it_can_help():
    cases = [(15, 0.6), (30, 0.1), (100, 2)]
    assert all(at(*case).runs_out_at for case in cases)
    assert [at(*case).deserves_warning for case in cases] == [False, True, False]


@given(st.floats(0, 150), st.floats(0.001, 4.999))
def test_it_runs_out_between_now_and_the_reset(percent, hours):
    if (found := at(percent, hours)) and found.runs_out_at:
        assert hours * HOUR <= found.runs_out_at <= 5 * HOUR + 0.001

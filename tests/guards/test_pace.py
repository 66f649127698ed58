import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokeneconomizer.claude.rate_limits import Reading
from tokeneconomizer.guards import limit_counter, pace

HOUR = 3600


def at(percent, hours):
    return pace.of(counter((0, "a", percent)), hours * HOUR)


def counter(*readings):
    """Each is its minute in a 5-hour window, its session and its percentage."""
    window = {"kind": "five_hour", "resets_at": 5 * HOUR}
    made = [Reading(read_at=m * 60, session=s, percent_used=p, **window) for m, s, p in readings]
    return limit_counter.by_kind(made)["five_hour"]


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


@pytest.mark.parametrize(
    ("later", "fell_at", "percent"),
    [
        ([(61, "a", 3)], 61, 3),
        ([(90, "b", 3)], 90, 3),
        ([(90, "b", 45), (110, "b", 47)], 90, 47),  # a plan that is a little larger
        ([(61, "a", 0), (200, "b", 70)], 61, 70),
        ([(61, "b", 1), (80, "b", 9), (81, "a", 60)], 61, 9),  # a repeats its old reading
        ([(61, "a", 20), (70, "a", 30), (100, "a", 2)], 100, 2),
        ([(61, "a", 58.5)], None, 58.5),  # rounding
        ([(61, "b", 20)], None, 60),  # late
        ([(61, "b", 20), (62, "c", 21), (200, "a", 61)], None, 61),
        ([(90, "b", 20), (150, "a", 61)], None, 61),
        ([(90, "b", 52)], None, 60),
        ([(61, "a", 55), (62, "a", 61)], None, 61),  # its agents' replies crossed
        ([(90, "old", 10)], None, 60),
    ],
)
def test_a_fall_is_told_from_a_stale_reading(later, fell_at, percent):
    found = counter((5, "old", 10), (60, "a", 60), *later)
    assert (found.counts_from / 60, found.reading.percent_used) == (fell_at or 0, percent)


def test_the_pace_counts_from_a_fall():
    found = pace.of(counter((60, "a", 80), (180, "a", 10), (210, "a", 40)), 3.5 * HOUR)
    assert (found.percent_per_hour, found.runs_out_at) == (60, 4.5 * HOUR)
    assert pace.of(counter((60, "a", 80), (180, "a", 40)), 3.1 * HOUR) is None


def test_a_new_window_is_no_fall_and_an_old_one_does_not_come_back():
    old = Reading(kind="five_hour", percent_used=90, resets_at=HOUR, read_at=1)
    new = old.but(percent_used=4, resets_at=6 * HOUR, read_at=2 * HOUR)
    found = limit_counter.by_kind([old, new, old.but(read_at=3 * HOUR)])["five_hour"]
    assert (found.reading.percent_used, found.after_fall) == (4, None)


def test_a_new_session_after_a_change_of_plan_is_believed_at_once():
    found = counter((60, "a", 100), (62, "b", 20))
    assert (found.counts_from, found.reading.percent_used) == (62 * 60, 20)
    assert counter((60, "a", 100), (62, "b", 20), (63, "c", 100)).after_fall is None

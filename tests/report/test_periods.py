import time
from datetime import date

import pytest

from tests.support.transcripts import NOON
from tokeneconomizer.report import periods


@pytest.mark.parametrize(
    ("word", "day"),
    [
        ("today", "2026-06-02"),
        (" Yesterday ", "2026-06-01"),
        ("1d", "2026-06-02"),
        ("7D", "2026-05-27"),
        ("2w", "2026-05-20"),
        ("2026-01-31", "2026-01-31"),
        ("20260131", "2026-01-31"),
    ],
)
def test_days_are_those_of_the_zone(monkeypatch, word, day):
    monkeypatch.setattr(time, "time", lambda: NOON)
    assert periods.parse(word, tz="pacific/auckland").first == date.fromisoformat(day)


@pytest.mark.parametrize("local", [True, False])
@pytest.mark.parametrize(
    ("zone", "day", "hours"),
    [
        ("America/New_York", "2026-03-08", 23),
        ("America/New_York", "2026-11-01", 25),
        ("America/Havana", "2026-03-08", 23),  # it has no midnight
        ("America/Havana", "2026-11-01", 25),  # it has two
        ("Australia/Lord_Howe", "2026-10-04", 23.5),
    ],
)
def test_a_day_is_as_long_as_dst_makes_it(monkeypatch, local, zone, day, hours):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone if local else "UTC")
        period = periods.parse(day, day, None if local else zone)
        assert period.until - period.since == hours * 3600
        moments = (period.since - 1, period.since, period.until - 1, period.until)
        inside = [periods.label("day", moment, period.zone) == day for moment in moments]
        assert inside == [False, True, True, False]
    time.tzset()


def test_a_block_opens_on_the_hour_of_its_first_request():
    hours = [0.9, 4.99, 5.0, 13.5, 17.9]
    assert periods.block_starts(h * 3600 for h in hours) == [0, 5 * 3600, 13 * 3600]


@pytest.mark.parametrize(
    ("options", "example"),
    [
        (["--since", "2026-02-30"], "2026-03-31"),
        (["--until", "0d"], "7d"),
        (["--since", ""], "yesterday"),
        (["--since", "2026-02-02", "--until", "2026-02-01"], "--since 2026-02-01"),
        (["--tz", "Tokyo"], "Did you mean Asia/Tokyo?"),
        (["--tz", "../etc"], "--tz Europe/Berlin"),
        (["--tz", "Europe"], "--tz Europe/Berlin"),
    ],
)
def test_a_bad_day_or_zone_gets_a_right_example(te, options, example):
    assert example in te("usage", *options, status=1).stderr


def test_the_ends_of_the_calendar(te):
    te("usage", "--since", "0001-01-01", "--until", "9999-12-31", "--tz", "-11:30")

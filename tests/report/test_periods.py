import time
from datetime import date

import pytest

from tests.support.transcripts import NOON, recent, report, response, write
from tokeneconomizer.report import periods


def reread_zone():
    if hasattr(time, "tzset"):  # Windows reads TZ once
        time.tzset()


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
    reread_zone()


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


@pytest.mark.parametrize(
    ("word", "first", "last"),
    [
        ("2026-W51", "2026-12-14", "2026-12-20"),
        ("2026w53", "2026-12-28", "2027-01-03"),
        ("2028-02", "2028-02-01", "2028-02-29"),
        ("2026", "2026-01-01", "2026-12-31"),
    ],
)
def test_a_week_a_month_or_a_year_is_covered_whole(te, word, first, last):
    found = report(te, "--since", word, "--until", word)
    assert (found["since"], found["until"]) == (first, last)


@pytest.mark.parametrize(
    ("view", "options", "partial"),
    [
        ("week", ["--since", "2026-06-01", "--until", "2026-06-07"], False),
        ("week", ["--since", "2026-06-02"], True),
        ("week", ["--until", "2026-06-06"], True),
        ("month", ["--since", "2026-06-01", "--until", "2026-06-30"], False),
        ("month", ["--until", "2026-06-29"], True),
        ("block", ["--until", "2026-06-03"], False),
        ("block", ["--until", "2026-06-02"], True),
    ],
)
def test_a_row_that_the_period_cuts_is_marked(te, view, options, partial):
    write([response(34 * 3600)])  # Tuesday, 2 June, at 22:00
    assert [row["partial"] for row in report(te, "--by", view, *options)["rows"]] == [partial]
    assert (f"* marks a partial {view}" in te("usage", "--by", view, *options).stdout) == partial


def test_a_block_that_is_not_over_is_marked(te):
    write([recent()])
    assert report(te, "--by", "block")["rows"][0]["partial"]


@pytest.mark.parametrize(
    ("variable", "option", "label"),
    [
        ("Europe/Berln", "local", "(UTC, as TZ=Europe/Berln is unknown)"),
        ("CEST", "local", "(UTC, as TZ=CEST is unknown)"),
        ("UTC+2", "local", "(UTC-02:00, from TZ=UTC+2)"),
        ("CET-1CEST,M3.5.0,M10.5.0/3", "local", "(CET-1CEST,M3.5.0,M10.5.0/3, UTC+02:00)"),
        (":Europe/Berlin", "local", "(Europe/Berlin, UTC+02:00)"),
        ("UTC", "GMT+2", "(UTC+02:00)"),
        ("UTC", "Etc/GMT+2", "(Etc/GMT+2, UTC-02:00)"),
    ],
)
def test_the_title_has_the_offset_that_was_used(te, monkeypatch, variable, option, label):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", variable)
        shown = te("usage", "--since", "2026-06-01", "--until", "2026-06-01", "--tz", option)
    reread_zone()
    assert label in shown.stdout


@pytest.mark.parametrize(("zone", "hint"), [("CEST", "--tz +02:00"), ("GMT+15", "'GMT+15'. Use")])
def test_a_hint_names_no_other_time(te, zone, hint):
    error = " ".join(te("usage", "--tz", zone, status=1).stderr.split())
    assert hint in error and "Did you mean" not in error

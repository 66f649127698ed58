"""Older hosts tell of a refusal in words alone."""

from datetime import datetime

import pytest

from tests.support.transcripts import NOON, refusal
from tokeneconomizer.claude.transcript import refusals

HIT = "You've hit your"


def read(said):
    return refusals.of_row(refusal(0, said=said), NOON)


@pytest.mark.parametrize(
    ("said", "window", "reset"),
    [
        (f"{HIT} limit · resets 9:30pm (Asia/Tokyo)", "", "2026-06-01T12:30Z"),
        (f"{HIT} session limit · resets 12am (UTC)", "five_hour", "2026-06-02T00:00Z"),
        (f"{HIT} 5-hour limit · resets 12pm (UTC)", "five_hour", "2026-06-01T12:00Z"),
        (f"{HIT} weekly limit · resets Jun 4, 5pm (Europe/Oslo)", "seven_day", "2026-06-04T15:00Z"),
        (
            f"{HIT} Opus limit · resets Jan 2, 2027, 5:14pm (UTC)",
            "seven_day_opus",
            "2027-01-02T17:14Z",
        ),
        (f"{HIT} Fable 5 limit", "seven_day_overage_included", None),
        (f"{HIT} limit · resets Feb 31 at 9am (UTC)", "", None),
        (f"{HIT} limit · resets 9:75am (UTC)", "", None),
    ],
)
def test_the_limit_and_its_reset(said, window, reset):
    seconds = reset and datetime.fromisoformat(reset).timestamp()
    assert read(said) == {"window": window, "status": "refused", "resets_at": seconds}


def test_an_unknown_zone_is_taken_for_the_local_one():
    found = read("You're out of extra usage · resets 3pm (No/Where)")
    assert found["status"] == "overage_used_up"
    assert datetime.fromtimestamp(found["resets_at"]).hour == 15


@pytest.mark.parametrize(
    "said",
    [
        "API Error: Request rejected (429) · rate limit reached",
        "API Error: Rate limit reached",
        "API Error: Server is temporarily limiting requests (not your usage limit)",
        f"{HIT} fast limit",
    ],
)
def test_what_is_no_limit_of_a_plan(said):
    assert read(said) is None

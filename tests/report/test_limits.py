import json
import time
from datetime import UTC, datetime

import pytest

from tests.support.hooks import SESSION, call_hook, faults, ledger, write_settings
from tests.support.transcripts import OTHER_SESSION, recent, write
from tokeneconomizer.ledger import append, index, sums

HOUR, DAY = 3600, 86_400


def measured(percent, resets_in, kind="five_hour"):
    reset = datetime.fromtimestamp(time.time() + resets_in, UTC).isoformat()
    return call_hook(
        "mod.limits", windows=[{"kind": kind, "percentUsed": percent, "resetsAt": reset}]
    )


def stored(percent, resets_in, ago=0, kind="five_hour"):
    now = time.time()
    fields = {"window": kind, "percent": percent, "resets_at": resets_in and now + resets_in}
    append.append([append.new_record("limit", session=SESSION, ts=now - ago, **fields)])


def windows(te):
    return {each["kind"]: each for each in json.loads(te("limits", "--json").stdout)["windows"]}


def words(te, *options):
    shown = te("limits", *options).stdout
    assert max(map(len, shown.split("\n"))) <= 80
    return " ".join(shown.split())


def test_with_no_reading_it_says_so(te):
    assert windows(te) == {}
    assert "an API key has no such limits" in words(te)


def test_the_last_reading_with_its_age_and_pace(te):
    stored(60, 3 * HOUR + 30, ago=600)
    stored(20, 3 * HOUR + 30, ago=HOUR)
    stored(10.5, 3.5 * DAY, kind="seven_day")
    short, week = windows(te).values()
    assert (short["percent_used"], short["will_last"]) == (60, False)
    assert (short["age_seconds"], short["percent_per_hour"]) == pytest.approx((600, 30), rel=0.02)
    assert (week["percent_used"], week["will_last"], week["runs_out_at"]) == (10.5, True, None)
    shown = words(te)
    for said in ("60% used, read 10 min ago", "runs out at about", "3.0% a day", "other machines"):
        assert said in shown


def test_a_window_that_has_reset_is_not_current(te):
    stored(97, -60, ago=HOUR)
    stored(55, None, ago=DAY, kind="spend_limit")
    assert windows(te) == {}
    assert "%" not in words(te)
    assert "5-hour limit reset at" in words(te)


def test_a_window_of_unknown_length_has_no_pace_or_use(te):
    stored(120, DAY, kind="spend_limit")
    found = windows(te)["spend_limit"]
    assert (found["percent_per_hour"], found["total"]) == (None, None)
    assert "Spend limit: 120% used" in words(te)


def test_use_is_attributed_within_each_window(te):
    write([recent(60, (300, 0, 0, 0), cwd="/a"), recent(2 * HOUR + 60, (5000, 0, 0, 0), cwd="/a")])
    elsewhere = {"cwd": "/b\x1b[31m", "model": "haiku"}
    write([recent(ago, (100, 0, 0, 0), **elsewhere) for ago in (8 * DAY, 90)], OTHER_SESSION)
    stored(30, 3 * HOUR)
    stored(30, DAY, kind="seven_day")
    short, week = windows(te).values()
    assert [(row["session"], row["share"]) for row in short["sessions"]] == [
        (SESSION, 0.75),
        (OTHER_SESSION, 0.25),
    ]
    assert {row["model"]: row["effective"] for row in week["models"]} == {
        "opus": 5300,
        "haiku": 100,
    }
    assert [row["project"] for row in week["projects"]] == ["/a", "/b\x1b[31m"]
    assert "project a 300 75% 1 more 100 25%" in words(te, "--top", 1)
    assert "b\\x1b[31m" in words(te)


def test_the_readings_over_time():
    for percent, ago in ((3, 10), (1, DAY), (2, 100)):
        stored(percent, HOUR, ago)
    since = sums.Selection(time.time() - HOUR)
    found = index.use(lambda opened: opened.sync() and sums.limit_readings(opened, since))
    assert [(each.kind, each.percent_used) for each in found] == [
        ("five_hour", 2),
        ("five_hour", 3),
    ]


def test_each_window_has_one_warning(monkeypatch):
    assert measured(30, HOUR) == {}
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert [bool(measured(percent, 3 * HOUR)) for percent in (58, 59)] == [True, False]
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT")
    warning = measured(60, 3 * HOUR)["systemMessage"]
    assert "60% of your 5-hour limit" in warning
    assert [measured(70, 3 * HOUR + drift) for drift in (0, -590, 590)] == [{}] * 3
    assert measured(70, 5 * DAY, "seven_day")
    assert measured(70, 4.5 * HOUR)  # another window
    assert (len(ledger("limit")), faults()) == (9, [])


def test_the_warning_can_be_switched_off():
    write_settings("[limits]\nwarn = false")
    assert measured(60, 3 * HOUR) == {}
    assert len(ledger("limit")) == 1


def test_odd_readings_are_left_out_or_have_no_reset(te):
    odd = [{"kind": "five_hour", "percentUsed": value} for value in (None, "4", True, -1)]
    kept = {"kind": "seven_day", "percentUsed": 0, "resetsAt": "9999-12-31T00:00:00Z"}
    call_hook("mod.limits", windows=[*odd, 7, {"percentUsed": 3}, kept])
    assert [(kind, each["resets_at"]) for kind, each in windows(te).items()] == [
        ("seven_day", None)
    ]
    assert faults() == []


def test_the_slash_command():
    stored(42, HOUR)
    assert "42% used" in call_hook("UserPromptSubmit", prompt="/tokeneconomizer limits")["reason"]


def test_a_reading_is_recorded_only_when_it_has_changed():
    for percent in (4, 4, 5):
        call_hook("mod.limits", windows=[{"kind": "five_hour", "percentUsed": percent}])
    assert [record["percent"] for record in ledger("limit")] == [4, 5]

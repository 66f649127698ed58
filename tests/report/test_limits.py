import json
import re
import time
from datetime import UTC, datetime

import pytest

from tests.support.hooks import SESSION, call_hook, faults, ledger, write_settings
from tests.support.transcripts import OTHER_SESSION, recent, refusal, user, write
from tokeneconomizer.ledger import append, index, sums

HOUR, DAY = 3600, 86_400


def measured(percent, resets_in, kind="five_hour", replies=()):
    reset = datetime.fromtimestamp(time.time() + resets_in, UTC).isoformat()
    told = [{"kind": kind, "percentUsed": percent, "resetsAt": reset}]
    return call_hook("mod.limits", windows=told, replies=list(replies))


def reply(model, code=200, claim=None, **headers):
    """As the mod passes it on. With a `claim`, that limit is used up."""
    said = {"status": "rejected" if claim else "allowed", "representative-claim": claim}
    said |= {"reset": str(int(time.time() + DAY))}
    said |= {name.replace("_", "-"): value for name, value in headers.items()}
    return {"model": model, "code": code, "headers": said}


def answer(te):
    return json.loads(te("limits", "--json").stdout)["answer"]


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
    elsewhere = {"cwd": "/b\x1b[31m", "model": "other"}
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
        "other": 100,
    }
    assert [row["project"] for row in week["projects"]] == ["/a", "/b\x1b[31m"]
    assert "project a 300 75.0% 1 more 100 25.0%" in words(te, "--top", 1)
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


LASTS = "At this pace, your weekly limit lasts until it resets."


def test_a_models_own_refusal_holds_until_that_model_answers(te):
    stored(10, 3 * DAY, kind="seven_day")
    assert words(te).startswith(LASTS)
    write([recent(900, model="claude-opus-5-6"), refusal(600, "seven_day_opus", 3 * DAY)])
    write([recent(300, model="claude-sonnet-5-6")], mode="a")
    shown, found = words(te), json.loads(te("limits", "--json").stdout)
    assert shown.startswith("Opus is locked out until")
    assert "last" not in shown
    assert found["windows"][0]["will_last"] is None
    assert [(each["kind"], each["model"]) for each in found["refusals"]] == [
        ("seven_day_opus", "opus")
    ]
    write([recent(200, model="claude-opus-5-6")], mode="a")
    assert answer(te) == LASTS


def test_a_refusal_needs_no_reading_and_ends_at_its_reset(te):
    write([refusal(2 * HOUR, "five_hour", -60)])
    assert answer(te).startswith("There is no reading")
    write([refusal(60, "seven_day", DAY, overageDisabledReason="out_of_credits")], mode="a")
    assert answer(te).startswith("You are locked out until")
    assert answer(te).endswith("your weekly limit is used up, and so is your extra usage.")
    assert "hit your" not in json.dumps(ledger())


def test_a_request_that_was_under_way_does_not_end_a_refusal(te):
    stored(62, HOUR)
    write([recent(700), refusal(600, "five_hour", HOUR)])
    write([recent(800), recent(590)], OTHER_SESSION)
    write([recent(585)], agent="a1")
    assert windows(te)["five_hour"]["will_last"] is False
    write([recent(580)], mode="a")
    assert windows(te)["five_hour"]["will_last"] is True


def test_a_new_session_ends_a_refusal_at_once(te):
    write([refusal(60, "five_hour", HOUR)])
    write([recent(55)], OTHER_SESSION)
    assert answer(te).startswith("There is no reading")


def test_a_refusal_that_names_no_time(te):
    write([refusal(60, said="You've hit your monthly spend limit · raise it")])
    assert answer(te).endswith("your extra usage is used up. When that ends is unknown.")


def test_extra_usage_holds_until_its_model_is_allowed_again(te):
    paid = reply("claude-opus-5-6", claim="seven_day_opus", overage_status="allowed")
    measured(10, 3 * DAY, "seven_day", [paid, reply("claude-haiku-5-5")])
    assert answer(te).startswith("Opus is on paid extra usage until")
    assert "last" not in words(te)
    for _ in range(2):
        measured(10, 3 * DAY, "seven_day", [reply("claude-opus-5-6", overage_status="allowed")])
    assert answer(te) == LASTS
    assert [record["status"] for record in ledger("limit_status")] == ["overage", "allowed"]


def test_a_refusal_ends_extra_usage_and_a_busy_server_is_none(te):
    busy = {"model": "opus", "code": 429, "headers": {"status": "rejected"}}
    paid = reply("opus", claim="five_hour", overage_status="allowed")
    assert measured(60, 3 * HOUR, replies=[paid, busy]) == {}  # too late for a warning
    assert answer(te).startswith("You are on paid extra usage")
    measured(60, 3 * HOUR, replies=[reply("opus", 429, "seven_day")])
    found = json.loads(te("limits", "--json").stdout)
    assert ([each["kind"] for each in found["refusals"]], found["overage"]) == (["seven_day"], [])
    assert faults() == []


def test_requests_past_a_full_limit_may_be_paid(te):
    stored(100, HOUR, ago=600)
    assert "paid" not in answer(te)
    write([recent(60)])
    assert answer(te).endswith("Later requests went through, so they may be paid extra usage.")


def test_after_a_fall_the_pace_the_tables_and_the_warning_count_from_it(te):
    write([recent(3 * DAY, (9000, 0, 0, 0)), recent(HOUR, (100, 0, 0, 0))])
    for percent, ago in ((40, 2 * DAY), (2, DAY), (41, 60)):
        stored(percent, 2 * DAY, ago, "seven_day")
    week = windows(te)["seven_day"]
    assert (week["total"]["effective"], week["will_last"]) == (100, False)
    assert week["percent_per_hour"] == pytest.approx(39 / 24, rel=0.01)
    assert "It fell from 40% to 2%" in words(te)
    assert "42% of your weekly limit" in measured(42, 2 * DAY, "seven_day")["systemMessage"]


def test_an_implausible_percentage_is_no_reading(te):
    stored(30, HOUR, ago=600)
    stored(1_798_601_908, HOUR)
    stored(-4, HOUR)
    assert measured(1_798_601_908, HOUR) == {}
    assert (windows(te)["five_hour"]["percent_used"], len(ledger("limit"))) == (30, 3)


def test_sessions_rank_by_cost_and_can_be_recognised(te):
    write([user(), recent(60, (1000, 0, 0, 0), model="claude-fable-5-2", cwd="/shop")])
    write([recent(60, (1500, 0, 0, 0), model="claude-sonnet-5-6")], OTHER_SESSION)
    stored(30, HOUR)
    ranked = windows(te)["five_hour"]["sessions"]
    assert [(row["session"], row["weighted"]) for row in ranked] == [
        (SESSION, 2000),
        (OTHER_SESSION, 750),
    ]
    shown = words(te)
    assert re.search(rf"{SESSION[:8]} \d{{4}}-\d\d-\d\d shop private words 1.0k 72.7%", shown)
    assert "2 on fable-5-2; 0.5 on sonnet-5-6" in shown


def test_a_session_with_no_transcript_is_not_zero(te):
    asked = {"outcome": "DIRECT SKIP", "reason": "mode_soft"}
    append.append([append.new_record("prompt", session=SESSION, **asked)])
    stored(30, HOUR)
    assert windows(te)["five_hour"]["total"]["effective"] is None
    assert "lack 1 prompt" in words(te)

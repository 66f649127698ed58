"""The decisions about pings, and what follows from one."""

import math
import time
import uuid

import pytest

from tests.governor.test_governing import MODEL, PREFIX, at_prompt, plan, response, write_transcript
from tests.support.hooks import SESSION, actions, call_hook, faults, ledger, payload, write_settings
from tests.support.transcripts import recent
from tokeneconomizer.governor import pings, state
from tokeneconomizer.ledger import append
from tokeneconomizer.report import statusline

BACK_SOON, BACK_LATE, NEVER = 400, 1_000, math.inf


@pytest.mark.parametrize(
    ("pauses", "read_weight", "expected"),
    [
        ([NEVER] * 19 + [10] * 100, 0.05, 3),  # too few to tell
        ([NEVER] * 20, 0.05, 0),
        ([BACK_SOON] * 2 + [NEVER] * 30, 0.05, 1),  # 2.4 spared for 1.6
        ([BACK_SOON] * 2 + [NEVER] * 30, 0.1, 0),  # 2.3 for 3.2
        ([BACK_LATE] * 10 + [NEVER] * 30, 0.05, 3),
        ([280] * 30, 0.05, 0),  # the cache was still warm
    ],
)
def test_the_pings_while_away_follow_the_users_own_returns(pauses, read_weight, expected):
    assert pings.while_away(pauses, read_weight) == expected


def is_sent(**fields):
    now = time.time() * 1000
    usual = {"now": now, "read_at": now - 270_000, "lifetime": "5m", "context": 50_000}
    return "timeoutMs" in call_hook(
        "mod.ping_due", **usual | {"model": MODEL, "settings": {}} | fields
    )


def test_no_ping_is_sent_to_another_model_or_for_an_agent_that_has_ended():
    assert is_sent() and is_sent(agent_id="a1", is_busy=True)
    assert not (is_sent(has_moved_on=True) or is_sent(agent_id="a1"))
    assert (actions(), faults()) == (["pinged"] * 2, [])


def test_where_a_ping_cannot_be_changed_none_pays_for_a_large_last_result():
    cloud = {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}
    assert is_sent(tail=20_000) and is_sent(tail=2_000, settings=cloud)
    assert not is_sent(tail=20_000, settings=cloud)
    with state.changing(SESSION) as known:
        known.hindrance = state.UNHEARD
    assert not is_sent(tail=20_000)
    usage = {"input_tokens": 20_000, "cache_read_input_tokens": 30_000}
    assert call_hook("mod.pinged", usage=usage, context=50_000) == {}
    assert call_hook("mod.pinged", usage=usage, context=50_000, plain=20_000) == {"isWarm": True}


def test_a_limit_counts_only_until_it_resets():
    def used_up(reset):
        return [{"kind": "five_hour", "percentUsed": 95, "resetsAt": reset}]

    assert is_sent(windows=used_up("2020-01-01T00:00:00Z"))
    assert not is_sent(windows=used_up("2999-01-01T00:00:00Z"))


@pytest.mark.parametrize(("last", "expected"), [("ping", False), ("response", True)])
def test_sessions_that_stood_open_in_vain_end_the_pings_but_not_while_busy(te, last, expected):
    for session in (str(uuid.uuid4()) for _ in range(20)):
        used = {"session": session, "model": MODEL, "cache_read": 50_000}
        first = append.new_record("usage", ts=time.time() - 270, **used)
        append.write([first, append.new_record("usage", source=last, ts=first["ts"] + 260, **used)])
    te("usage")
    assert (is_sent(), is_sent(is_busy=True)) == (expected, True)


def test_a_lifetime_is_chosen_once_for_a_conversation():
    write_settings('[cache]\nlifetime = "5m"')
    assert "lifetime" not in plan(settings={}, context=30_000)
    assert plan(settings={})["lifetime"] == "5m"
    write_settings("")
    assert plan(settings={}, context=30_000)["lifetime"] == "5m"


@pytest.mark.parametrize(("agent", "folds"), [("", False), ("a1", True)])
def test_after_a_resume_a_fold_goes_by_the_main_loops_last_ping(agent, folds):
    write_transcript()
    plan()
    response(PREFIX)
    now, usage = time.time() * 1000, {"cache_read_input_tokens": 70_000}
    call_hook("mod.pinged", usage=usage, context=70_000, now=now - 100_000, agent_id=agent)
    assert bool(at_prompt(70_000, cache_expires_at=now - 70_000)) == folds


def test_after_a_ping_the_status_line_and_the_warning_go_by_it():
    usage = {"cache_creation": {"ephemeral_5m_input_tokens": 100}}
    row = recent(400, (0, 150_000, 100, 5), model=MODEL, usage=usage) | {"gitBranch": "shop"}
    write_transcript(row)
    status = payload("") | {"prompt_cache": {"warm": False, "expires_at": time.time() - 100}}
    assert "cache expired" in statusline.line(status)
    pinged = time.time() - 130
    usage = {"input_tokens": 9, "cache_read_input_tokens": 150_000, "output_tokens": 1}
    told = {"model": f"{MODEL}[1m]", "context": 150_000, "now": pinged * 1000}
    assert call_hook("mod.pinged", **told, usage=usage, reason="empty-reply") == {"isWarm": True}
    assert time.strftime("cache until %H:%M", time.gmtime(pinged + 300)) in statusline.line(status)
    assert call_hook("UserPromptSubmit", prompt="Now fix the cart.") == {}
    [booked] = ledger("usage")[:1]
    assert (booked["session"], booked["model"], booked["branch"]) == (SESSION, MODEL, "shop")

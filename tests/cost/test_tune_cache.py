"""Pings and the cache's lifetime in `te tune`. A read weighs 0.1, and a reply is 100 tokens."""

import json
import subprocess
import sys

import pytest

from tests.support.history import Session
from tests.support.hooks import write_settings
from tests.support.tools import ROOT
from tokeneconomizer.ledger import append

# What a warm return avoids after a request of 40,000 tokens: it reads them and the reply.
REWRITE = 40_100 * (1.25 - 0.1)
FIRST_PING, LATER_PING = 40_000 * 0.1 + 100 * 1.25 + 5, 40_100 * 0.1 + 5


def begun(config, tokens=40_000):
    return Session(config).offer({"Bash": 4_000}, system=tokens * 4 - 4_000).prompt("go")


def save(session, *, entrypoint="sdk-cli", hour=False):
    for row in session.rows:
        row["entrypoint"] = entrypoint
        if hour and row["type"] == "assistant":
            usage = row["message"]["usage"]
            usage["cache_creation"] = {
                "ephemeral_1h_input_tokens": usage["cache_creation_input_tokens"]
            }
    session.save()


def warm_for(session, seconds):
    session.now += seconds
    return session


def lossless(tune):
    found = tune()["profiles"]["lossless"]
    return found["pings"], pytest.approx(found["avoided"], abs=1)


def record(session, kind, **fields):
    made = append.new_record(kind, session=session.id, **fields)
    append.append([made | {"ts": session.now}])


@pytest.mark.parametrize(
    ("pause", "pings", "avoided"),
    [
        (200, 0, 0),
        (280, 1, 100 * 1.15 - FIRST_PING),
        (330, 1, REWRITE - FIRST_PING),
        (1_100, 3, REWRITE - FIRST_PING - 2 * LATER_PING),
        (1_120, 3, -FIRST_PING - 2 * LATER_PING),
    ],
)
def test_three_pings_wait_for_a_user_who_is_away(config, tune, pause, pings, avoided):
    save(begun(config).reply().idle(pause).prompt("go").reply())
    assert lossless(tune) == (pings, avoided)


@pytest.mark.parametrize(("entrypoint", "pings"), [("cli", 3), ("sdk-cli", 0)])
def test_the_pings_after_a_persons_last_turn_are_wasted(config, tune, entrypoint, pings):
    save(begun(config).reply(), entrypoint=entrypoint)
    assert lossless(tune) == (pings, -(FIRST_PING + 2 * LATER_PING) * bool(pings))


def waiting(session, seconds, *blocks):
    """For a command, with these blocks before its call."""
    session.reply(*blocks, {"type": "tool_use", "id": "t1", "name": "Bash", "input": {}})
    session.idle(seconds).prompt([{"type": "tool_result", "tool_use_id": "t1", "content": ""}])
    return session


@pytest.mark.parametrize("in_agent", [False, True])
def test_pings_go_on_during_a_command(config, tune, in_agent):
    session = begun(config)
    if in_agent:
        save(session.reply())
        session = session.subagent().offer({"Bash": 4_000}, system=156_000).prompt("go")
    save(waiting(session, 2_000, {"type": "text", "text": "Building."}).reply())
    assert lossless(tune) == (7, REWRITE - FIRST_PING - 6 * LATER_PING)


@pytest.mark.parametrize(("what", "pings"), [("Agent", 7), ("Background command", 3)])
def test_pings_go_on_for_an_agent_in_the_background(config, tune, what, pings):
    done = f"<task-notification><summary>{what} completed</summary></task-notification>"
    save(begun(config).reply().idle(2_000).prompt(done).reply())
    assert lossless(tune)[0] == pings


def test_no_ping_follows_an_interrupted_turn(config, tune):
    session = begun(config).reply().prompt("[Request interrupted by user]").idle(330)
    save(session.prompt("go").reply().idle(330).prompt("go").reply())
    assert lossless(tune)[0] == 1


def test_a_user_who_leaves_after_a_command_gets_three_pings(config, tune):
    save(begun(config).reply().prompt("go").call("Bash").idle(2_000).prompt("go").reply())
    assert lossless(tune)[0] == 3


def test_during_a_call_with_no_text_a_ping_only_reads_the_last_request(config, tune):
    save(waiting(begun(config).call("Grep", "x" * 3_600), 330).reply())
    assert lossless(tune) == (1, 41_000 * 1.15 - (41_000 * 0.1 + 5))


@pytest.mark.parametrize("why", ["small", "hour", "off", "slow reply"])
def test_no_ping_is_forecast_where_none_is_sent(config, tune, why):
    write_settings("[cache]\nkeep_warm = false" * (why == "off"))
    session = begun(config, 19_000 if why == "small" else 40_000)
    warm_for(session, 310 * (why == "slow reply")).reply()
    save(
        session.idle(330).prompt("go").reply(),
        hour=why == "hour",
    )
    assert lossless(tune) == (0, 0)


def test_a_ping_does_not_help_another_model(config, tune):
    save(begun(config).reply().idle(330).switch("claude-sonnet").prompt("go").reply())
    assert lossless(tune) == (1, -FIRST_PING)


def test_a_user_who_seldom_returns_in_time_gets_no_pings(config, tune):
    session = begun(config).reply()
    for _ in range(19):
        session.idle(5_000).prompt("go").reply()
    save(session)
    assert lossless(tune)[0] == 57
    save(session.idle(5_000).prompt("go").reply())
    assert lossless(tune)[0] == 0


@pytest.mark.parametrize(
    ("growth", "pause", "pings", "folds"),
    [(35_000, 330, 1, 0), (35_000, 5_000, 3, 1), (50_000, 330, 1, 1)],
)
def test_a_fold_goes_by_the_cache_that_pings_leave(config, tune, growth, pause, pings, folds):
    # At this weight, a fold is due after 42,000 tokens, or 28,000 on a cold cache.
    session = begun(config).call("Grep", "x" * growth * 4).reply()
    save(session.idle(pause).prompt("go").reply())
    balanced = tune()["profiles"]["balanced"]
    assert (balanced["pings"], balanced["folds"]) == (pings, folds)


def pinged(config):
    session = warm_for(begun(config).reply(), 270)
    used = {"input": 0, "cache_read": 40_000, "cache_write_5m": 100, "cache_write_1h": 0}
    record(session, "usage", source="ping", model=session.model, output=1, **used)
    session.cached += 100
    save(warm_for(session, 60).prompt("go").reply())
    return session


def test_a_pause_that_pings_kept_warm_is_cold_with_no_plugin(config, tune):
    pinged(config)
    report = tune()
    assert report["baseline"] == (40_000 + 40_100) * 1.25 + 2 * 500
    assert report["billed"] == 40_000 * 1.25 + FIRST_PING + 40_100 * 0.1 + 2 * 500
    assert report["replayed"] == report["profiles"]["lossless"]["effective"] == report["billed"]


def test_a_lifetime_that_the_plugin_chose_is_not_the_baselines(config, tune):
    write_settings('[cache]\nlifetime = "5m"')
    record(pinged(config), "guard", mechanism="lifetime", action="shortened")
    report = tune()
    assert report["baseline"] == 40_100 * 2 + 40_000 * 0.1 + 2 * 500
    assert report["profiles"]["lossless"]["effective"] == report["billed"]
    assert list(report["lifetimes"]) == ["1h", "5m"]


def test_an_hour_is_written_at_its_price_and_needs_no_ping(config, tune):
    write_settings('[cache]\nlifetime = "1h"')
    save(begun(config).reply().idle(2_000).prompt("go").reply())
    assert lossless(tune) == (0, 80_100 * 1.25 - (40_100 * 2 + 40_000 * 0.1))
    assert tune()["lifetimes"] == {}


def test_a_subscriber_is_shown_both_lifetimes(config, tune, te):
    write_settings('[context]\nprofile = "lossless"')
    session = warm_for(begun(config).reply(), 2_000).prompt("go").reply()
    save(session, hour=True)
    # The cache is lost after three pings, so all is written twice.
    hour = 40_100 * 2 + 40_000 * 0.1 + 1_000
    minutes = 80_100 * 1.25 + FIRST_PING + 2 * LATER_PING + 1_000
    cheap_hour = 40_100 * 1.25 + 40_000 * 0.01 + 1_000
    cheap_minutes = 80_200 * 1.25 + 120_200 * 0.01 + 15 + 1_000
    assert tune()["lifetimes"] == {
        "1h": {"list_prices": 0, "cheap_reads": 0},
        "5m": {
            "list_prices": round(1 - minutes / hour, 4),
            "cheap_reads": round(1 - cheap_minutes / cheap_hour, 4),
        },
    }
    for _ in range(50):
        session.prompt("go").reply()
    save(session, hour=True)
    shown = te("tune").stdout
    assert "1 hour, Claude Code's own (in force)" in shown and "5 minutes, with pings" in shown
    assert "te config set cache.lifetime 5m" in shown and max(map(len, shown.splitlines())) <= 80
    assert "counts in no profile" not in shown
    te("config", "set", "cache.lifetime", "5m")
    assert "te config set cache.lifetime host" in te("tune").stdout


def test_a_lifetime_that_the_user_set_in_the_host_wins(config, tune):
    write_settings('[cache]\nlifetime = "5m"')
    save(begun(config).reply(), hour=True)
    assert lossless(tune) == (0, 40_000 * 0.75)
    (config / "settings.json").write_text(json.dumps({"promptCacheTtl": "1h"}))
    assert (lossless(tune), tune()["lifetimes"]) == ((0, 0), {})


def test_a_subagent_keeps_five_minutes_and_is_not_pinged_once_it_has_ended(config, tune):
    write_settings('[cache]\nlifetime = "1h"')
    save((session := begun(config)).reply())
    agent = session.subagent().offer({"Bash": 4_000}, system=156_000).prompt("go")
    save(agent.reply().idle(330).prompt("go").reply())
    found = tune()["profiles"]["lossless"]
    assert (found["pings"], found["avoided_in_subagents"]) == (0, 0)


def test_pings_do_not_keep_what_a_typed_compact_replaces(config, tune):
    session = begun(config, 10_000).call("Grep", "x" * 119_600).reply().idle(330).compact(15_000)
    session.rows[-1]["compactMetadata"] = {"trigger": "manual"}
    save(session.prompt("go").reply())
    assert lossless(tune) == (1, -FIRST_PING)


def test_the_script_replays_every_session_under_each_lifetime(config):
    save(begun(config).reply().idle(330).prompt("go").reply())
    command = [sys.executable, "-m", "scripts.replay_lifetimes", str(config.parent)]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout
    rows = [line.split(" | ") for line in shown.splitlines() if line.startswith("| lossless")]
    # At a read weight of 0.05, the ping costs 2,130 and avoids 48,120, of 101,125.
    assert [(row[3], row[4]) for row in rows] == [("0", "0.0%"), ("1", "45.5%")]

"""`te bench session` on the real host."""

import json

import pytest

from tests.support.tools import claude_bin
from tokeneconomizer.lab.session import script


@pytest.fixture(autouse=True)
def real_host(sealed, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", claude_bin())


def test_the_defaults_lower_the_bill_as_te_tune_forecasts(te, sealed, monkeypatch):
    # Smaller sessions, for speed. The second is still large enough to be folded.
    monkeypatch.setitem(script.SCENARIOS, "short", script.SessionShape("to 50k", 50_000))
    monkeypatch.setitem(script.SCENARIOS, "230k", script.SessionShape("to 170k", 170_000))
    options = ("--scenario", "short", "--scenario", "230k", "--unpack", "kept", "--json")
    report = json.loads(te("bench", "session", *options).stdout)

    assert report["failures"] == []
    short, long = report["scenarios"]["short"], report["scenarios"]["230k"]
    assert short["lower"] >= 0.04
    assert short["first_request_smaller"] >= 0.38
    assert (short["control"]["compactions"], short["plugin"]["compactions"]) == (0, 0)
    counts = [
        (long[of]["folds"], long[of]["summaries"]) for of in ("control", "plugin", "forecast")
    ]
    assert counts == [(0, 0), (2, 0), (2, 0)]
    assert long["plugin"]["instruction_kept"] == 1
    assert long["plugin"]["requests"] == long["control"]["requests"] + 2 * 5  # the rereads alone
    for figures in (short, long):
        assert figures["forecast"]["lower"] == pytest.approx(figures["lower"], abs=0.04)
        assert figures["receipt"] == pytest.approx(figures["lower"], abs=0.05)

    kept = sealed / "work" / "kept" / "230k-0" / "plugin"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(kept / "profile"))
    monkeypatch.setenv("TE_HOME", str(kept / "home"))
    assert json.loads(te("tune", "--json").stdout)["billed"] == pytest.approx(
        long["plugin"]["effective"], rel=0.001
    )


def test_with_an_api_key_pings_bridge_the_pauses_as_te_tune_forecasts(te, monkeypatch):
    monkeypatch.setitem(script.SCENARIOS, "short", script.SessionShape("to 50k", 50_000))
    monkeypatch.setitem(script.SIZES, "prompt", [9_000])  # a small context is not pinged
    monkeypatch.setitem(script.SIZES, "requests_a_prompt", [3])
    monkeypatch.setitem(script.SIZES, "pause_at_prompt", [400])
    monkeypatch.setitem(script.SIZES, "pause_in_turn", [600])
    report = json.loads(
        te("bench", "session", "--scenario", "short", "--pauses", "api-key", "--json").stdout
    )
    figures = report["scenarios"]["short"]
    control, plugin = figures["control"], figures["plugin"]
    away = control["prompts"] - 1
    waiting = control["requests"] - control["prompts"]
    assert min(away, waiting) > 0 and control["cold_requests"] == away + waiting
    assert (control["pings"], plugin["pings"], plugin["cold_requests"]) == (
        0,
        away + 2 * waiting,
        0,
    )
    assert figures["forecast"]["lower"] == pytest.approx(figures["lower"], abs=0.04)
    assert figures["receipt"] == pytest.approx(figures["lower"], abs=0.05)


def test_six_questions_on_manuals_are_folded_once_and_cost_at_most_twice_the_control(te):
    report = json.loads(te("bench", "session", "--scenario", "manuals", "--json").stdout)
    control, plugin = (report["scenarios"]["manuals"][arm] for arm in ("control", "plugin"))
    assert (control["requests"], plugin["requests"]) == (10 + 6, 10 + 6 + 10)
    assert (plugin["folds"], plugin["summaries"]) == (1, 0)
    assert control["effective"] < plugin["effective"] <= 2 * control["effective"]


def test_a_host_that_hides_the_plugin_is_refused(te, sealed, monkeypatch):
    wrapper = sealed / "claude"
    wrapper.write_text(f'#!/bin/sh\nTE_DISABLE=1 exec "{claude_bin()}" "$@"\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("CLAUDE_BIN", str(wrapper))
    refusal = te("bench", "session", "--out", "run", status=1).output
    assert "not active in the plugin arm" in " ".join(refusal.split())
    assert not (sealed / "work" / "run").exists()

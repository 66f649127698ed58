import json
import re
import statistics

import pytest

from tokeneconomizer.governor import profiles
from tokeneconomizer.lab.demo import sample
from tokeneconomizer.lab.session import script


def test_the_demo_shows_real_output_and_touches_nothing(te, sealed):
    shown = te("demo").output
    assert shown.startswith("The governor: a replay") and "not a saving" in shown
    for expected in ("268 passed", "1 failed, 267 passed", "git status", "CONTINUATION"):
        assert expected in shown
    rows = [
        line.split()[0] for line in shown.split("\n") if re.fullmatch(r" *\w+ +(\S +)*\S", line)
    ]
    assert [row for row in rows if not row[0].isdigit()][:3] == ["summary", "fold", "recall"]
    assert shown.count(" compressed ") == 3
    assert max(map(len, shown.split("\n"))) <= 80
    assert [path for path in sealed.rglob("*") if path.is_file()] == []


def test_the_sample_is_replayed_under_the_real_profile(monkeypatch):
    scenario = script.SCENARIOS["230k"]
    governed = sample.replayed(scenario)
    assert not governed.without.compactions and governed.with_plugin.compactions
    assert max(governed.without.contexts) == pytest.approx(scenario.grows_to, rel=0.05)
    monkeypatch.setitem(profiles.PROFILES, sample.PROFILE, profiles.LOSSLESS)
    deferring = sample.replayed(scenario)
    assert deferring.without == governed.without
    assert governed.with_plugin.effective < deferring.with_plugin.effective
    assert deferring.with_plugin.effective < deferring.without.effective


def test_the_sample_is_folded_at_prompts_and_summarised_in_one_long_turn():
    prompts, turn = (sample.replayed(script.SCENARIOS[n]).with_plugin for n in ("400k", "turn"))
    assert prompts.folds and prompts.folds == prompts.compactions
    assert not turn.folds and len(turn.compactions) == 1


def test_the_hook_benchmark_gives_ratios_to_its_own_baseline(te):
    result = json.loads(te("bench", "hooks", "--runs", 3, "--ledger-records", 24, "--json").output)
    baseline, *cases = result["cases"]
    assert (baseline["name"], baseline["ratio"]) == ("python -c pass", 1)
    for case in cases:
        assert len(case["all_ms"]) == 3
        assert case["median_ms"] == statistics.median(case["all_ms"])
        assert case["ratio"] == case["median_ms"] / statistics.median(baseline["all_ms"])
    assert {case["budget"] for case in cases} == {None, 2.5, 5}

import json
import os
import random
from pathlib import Path

import pytest

from tests.cost.conftest import RECALL, TOOLS
from tests.support import hooks
from tests.support.history import START, Session, passing_tests
from tokeneconomizer.ledger import append


def write_settings(text):
    """With no pings, which test_tune_cache.py is about."""
    hooks.write_settings(f"[cache]\nkeep_warm = false\n{text}")


@pytest.fixture(autouse=True)
def no_pings(sealed):
    write_settings("")


def work(session, prompts, steps=10, tokens=2_000):
    """Each prompt adds about `steps` times `tokens` to the context."""
    for _ in range(prompts):
        for _ in range(steps):
            session.call("Grep", "x" * (tokens - 100) * 4)
        session.reply().prompt()
    return session


def extra_cost(tune):
    """Of balanced, over lossless."""
    lossless, balanced, _ = tune()["profiles"].values()
    return pytest.approx(balanced["effective"] - lossless["effective"], abs=2)


def host_settings(config, **values):
    (config / "settings.json").write_text(json.dumps(values))


def test_a_mechanism_that_is_switched_off_is_not_forecast(session, tune, te):
    def avoided():
        return [each["avoided"] for each in tune()["profiles"].values()]

    work(session, 15).save()
    deferring, with_compaction, _ = avoided()
    assert 0 < deferring < with_compaction
    te("config", "set", "context.compact", "false")
    # The carry-over alone still offers recall: 250 tokens, written once and read 164 times.
    assert avoided()[:2] == [deferring, pytest.approx(deferring - 250 * 17.65, abs=1)]
    assert "compacting earlier" not in tune()["answer"]
    te("config", "set", "context.carry_over", "false")
    assert avoided()[:2] == [deferring, deferring]
    te("config", "set", "context.defer_tools", "false")
    assert avoided()[:2] == [0, 0] and avoided()[2] < 0  # lean's brief is still sent
    te("config", "set", "context.brief", "false")
    assert (avoided(), tune()["recommended"]) == ([0, 0, 0], "lossless")
    notes = tune()["notes"]
    assert "Folding counts in no profile, because context.compact is off." in notes


def test_a_long_session_is_folded_at_its_prompts(session, tune, te):
    work(session, 15).save()
    report = tune()
    lossless, balanced, lean = report["profiles"].values()
    assert report["baseline"] == report["replayed"] == round(report["billed"])
    # A prompt adds 20,101 tokens. The fourth passes 67,000, and then every third adds over 42,000.
    assert (lossless["folds"], balanced["folds"], lean["folds"]) == (0, 4, 4)
    assert (balanced["compactions"], balanced["summaries"]) == (4, 0)
    assert balanced["mid_turn_compactions"] == 0
    assert (
        balanced["range"][0] < balanced["effective"] < balanced["range"][1] < lossless["effective"]
    )
    shown = te("tune").stdout
    assert shown.startswith("Use balanced: it would have avoided about ")
    assert "not a saving" in " ".join(shown.split()) and max(map(len, shown.splitlines())) <= 80


def test_deferring_avoids_a_write_and_every_read_of_the_schema(session, tune):
    work(session, 6, tokens=200).save()
    report = tune()
    assert report["requests"] == 66
    assert report["profiles"]["lossless"]["avoided"] == pytest.approx(2_000 * (1.25 + 6.5), abs=2)


def test_a_deferred_tools_first_use_costs_a_request(session, tune):
    session.call("Workflow").reply().save()
    assert tune()["profiles"]["lossless"]["avoided"] == pytest.approx(
        -(3_000 * 0.1 + 400 - 200), abs=2
    )


def test_a_fold_is_charged_its_rewrite_and_its_rereading_and_can_lose(session, tune, te):
    work(session, 4, steps=13, tokens=1_500).reply().save()
    # The last request is 3,250 of prefix, a digest, and 107 tokens of reply and prompts.
    reads = 3_250 + 5 * (13_857 + 4_000)
    folding = reads * 0.1 + (10_607 + 8_000) * 1.25 + 500 * 5
    plain, schema = 81_303 * 0.1 + 101 * 1.25, 250 * (1.25 + 55 * 0.1)
    assert extra_cost(tune) == folding - plain + schema
    shown = " ".join(te("tune").stdout.split())
    assert shown.startswith("Stay on lossless") and "te tune --apply lossless" in shown


def test_a_cold_cache_is_folded_sooner_and_its_old_context_is_not_written(session, tune):
    write_settings("[context]\ncompact_after = 100000")
    work(session.switch("claude-opus-5-6"), 3, steps=13, tokens=1_700).idle(4_000).reply().save()
    folding = 5 * (13_855 + 4_000) * 0.05 + (13_855 + 8_000) * 1.25 + 500 * 5
    plain, schema = 69_603 * 1.25, 250 * (1.25 + 41 * 0.05)
    assert extra_cost(tune) == folding - plain + schema


def test_a_fold_keeps_all_that_the_user_typed(session, tune):
    prompt = session.reply().prompt("w" * 24_000).rows[-1]  # 10,000 tokens, by its bytes
    work(session, 3, steps=14, tokens=1_500).reply().save()
    typed = extra_cost(tune).expected
    prompt["isMeta"] = True
    session.save()
    assert extra_cost(tune) == typed - 10_000 * (1.25 + 5 * 0.1)


@pytest.mark.parametrize(("carry_over", "words"), [("true", 10_000), ("false", 0)])
def test_one_long_turn_is_summarised_at_the_ceiling(session, tune, carry_over, words):
    write_settings(f"[context]\ncarry_over = {carry_over}")
    work(session.reply().prompt("w" * 24_000), 1, steps=64, tokens=2_100).save()
    balanced = tune()["profiles"]["balanced"]
    assert (balanced["folds"], balanced["summaries"], balanced["mid_turn_compactions"]) == (0, 1, 1)
    # The summary's request, the rewrite and the rereading, and five more requests.
    reads = 3_250 + 5 * (3_250 + 12_500 + words + 4_000)
    summarising = 6_500 * 5 + (12_500 + words + 8_000) * 1.25 + reads * 0.1
    assert extra_cost(tune) == summarising + 250 * (1.25 + 65 * 0.1)


@pytest.mark.parametrize(
    ("model", "setting", "folds"),
    [
        ("claude-fable-5-2", "", 2),  # 85,000 take five prompts
        ("claude-opus", "[weights]\ncache_read = 0.025", 4),  # the hook does not know this weight
        ("claude-opus-5-6", "[context]\ncompact_after = 150000", 1),
    ],
)
def test_the_thresholds_are_those_of_the_hook(session, tune, model, setting, folds):
    write_settings(setting)
    work(session.switch(model), 15).save()
    assert tune()["profiles"]["balanced"]["folds"] == folds


@pytest.mark.parametrize(("model", "summaries"), [("claude-haiku-5-5", 1), ("claude-opus", 0)])
def test_a_model_is_kept_at_its_lower_price(session, tune, model, summaries):
    work(session.switch(model), 1, steps=60).save()
    assert tune()["profiles"]["balanced"]["summaries"] == summaries


def test_a_fold_is_judged_with_what_was_read_again(config, tune):
    # The first fold takes 145,000 tokens to 96,000, and 8,000 come back. That frees under 30%,
    # so the folds come after 3, 8 and 11 prompts, and not after every third.
    work(Session(config).offer(TOOLS, system=330_000).prompt(""), 13).save()
    assert tune()["profiles"]["balanced"]["folds"] == 3


def test_a_subagent_is_never_folded_but_carries_the_schema_of_recall(session, tune):
    session.reply().save()
    work(session.subagent().offer(TOOLS).prompt(""), 1, steps=99).save()
    assert extra_cost(tune) == 250 * (1.25 + 1.25 + 99 * 0.1)


@pytest.mark.parametrize(
    ("values", "compactions"),
    [
        ({}, 0),
        ({"autoCompactWindow": 200_000}, 2),
        ({"modelSettings": {"claude-opus": {"autoCompactWindow": 200_000}}}, 2),
        ({"env": {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "200000"}}, 2),
        ({"autoCompactEnabled": False}, 0),
    ],
)
def test_the_baseline_is_the_present_host_and_the_users_window_wins(
    session, config, tune, values, compactions
):
    work(session, 20).save()
    host_settings(config, **values)
    report = tune()
    assert report["baseline_compactions"] == compactions
    assert (report["profiles"]["balanced"]["compactions"] == compactions) == bool(values)


def test_without_tool_search_nothing_is_deferred(session, config, tune):
    work(session, 6, tokens=200).save()
    host_settings(config, env={"ENABLE_TOOL_SEARCH": "false"})
    assert tune()["profiles"]["lossless"]["avoided"] == 0


@pytest.mark.parametrize(("trigger", "compactions"), [("auto", 0), ("manual", 1)])
def test_only_a_compaction_that_the_user_asked_for_recurs(session, tune, trigger, compactions):
    work(session, 5).compact(20_000).rows[-1]["compactMetadata"] = {"trigger": trigger}
    work(session, 5).save()
    report = tune()
    assert report["baseline_compactions"] == compactions
    assert (report["baseline"] == report["replayed"]) == bool(compactions)


def test_enough_compactions_of_ones_own_give_their_cost(session, tune):
    for count in range(1, 11):
        session.call("Read", "r" * 12_000, file_path="a.py").call("Grep", "x" * 400_000).compact(
            25_000
        )
        session.prompt("s" * 4_800, isCompactSummary=True).reply().save()
        if count == 9:
            assert tune()["assumptions"]["likely"]["restart"] == 12_500
    assumed = tune()["assumptions"]["likely"]
    assert (assumed["restart"], assumed["summary"], assumed["reread"]) == (21_000, 3_000, 2_500)


@pytest.mark.parametrize(
    ("marks", "digest", "restart"),
    [
        ("<folded-conversation>", 19_000, 12_500),
        ("<summary-by-model>\n<folded-conversation>", 10_500, 19_000),
    ],
)
def test_a_digest_is_not_measured_as_a_summary(session, tune, marks, digest, restart):
    session.reply().prompt("w" * 2_400)  # 1,000 of the 20,000 tokens above the prefix
    for _ in range(10):
        session.call("Grep", "x" * 400_000).fold(25_000, f"{marks}\n{'d' * 48_000}")
        session.call(RECALL, "r" * 8_000, id="a1")
    session.reply().save()
    assumed = tune()["assumptions"]["likely"]
    assert (assumed["digest"], assumed["restart"], assumed["summary"]) == (digest, restart, 6_000)
    assert assumed["reread"] == 2_000


def test_a_past_fold_recurs_though_its_first_request_was_only_a_recall(session, tune):
    work(session, 4).fold(19_000).call(RECALL, "r" * 8_000, id="a1").reply().save()
    report = tune()
    assert (report["baseline_folds"], report["profiles"]["balanced"]["folds"]) == (0, 1)


def test_a_cold_cache_recurs_though_its_first_request_was_only_a_recall(config, tune):
    def baseline(idle_seconds):
        session = work(Session(config).offer(TOOLS).prompt(""), 4).idle(idle_seconds)
        path = session.fold(19_000).call(RECALL, "r" * 8_000, id="a1").reply().save()
        before = tune()["baseline"]
        path.unlink()
        return before - tune()["billed"]

    # The last request before the fold left 85,303 tokens in the cache.
    assert baseline(4_000) - baseline(0) == pytest.approx(85_303 * (1.25 - 0.1), abs=2)


def test_the_baseline_has_no_fold_no_recall_and_no_schema_for_it(config, tune):
    control = Session(config, start=START + 86_400).offer({"Bash": 4_000}).prompt("")
    work(control, 3).save()
    session = work(Session(config).offer({"Bash": 4_000, RECALL: 1_000}).prompt(""), 2)
    session.fold(9_000).call(RECALL, "r" * 8_000, id="a1")
    work(session, 1).save()
    plain, folded = tune("--since", "2026-05-29"), tune("--until", "2026-05-28")
    # The replay also lacks the reply before the fold, of 101 tokens, and has the recall's call.
    assert folded["baseline"] == pytest.approx(plain["billed"], abs=5)


def test_what_the_plugin_already_avoided_is_put_back_in_the_baseline(config, tune):
    session = Session(config).offer({"Bash": 4_000, "ToolSearch": 4_000})
    session.attach(type="deferred_tools_delta", addedNames=["Workflow"]).prompt("")
    session.run("pytest", "p" * 400)
    sizes = {"host_bytes": 4_400, "sent_bytes": 400, "intercepted": True}
    ids = {"session": session.id, "tool_use_id": session.call_id}
    append.append([append.new_record("tool_output", **ids, **sizes)])
    session.reply().save()
    report = tune()
    assert report["profiles"]["lossless"]["effective"] == round(report["billed"])
    assert report["baseline"] - report["billed"] == pytest.approx(
        1_250 + 5_815 / 4 * 1.35, rel=0.01
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_replay_with_no_policy_gives_the_real_bill(config, tune, seed):
    choose, session = random.Random(seed), Session(config).offer(TOOLS).prompt()
    for _ in range(60):
        match choose.randrange(12):
            case 0:
                session.idle(4_000).prompt()
            case 1:
                session.compact(9_000)
            case 2:
                session.cached = choose.randrange(session.cached + 1)
            case 3:
                session.context = session.cached = max(session.context // 2, 5_000)
            case 4:
                session.switch(choose.choice(["claude-opus-5-6", "claude-sonnet-4-5"]))
        session.run("pytest -v", passing_tests(choose.randrange(200)))
    session.save()
    report = tune()
    assert report["replayed"] == pytest.approx(report["billed"], abs=1)
    assert report["profiles"]["lossless"]["avoided"] > 0


def test_a_period_is_charged_for_its_own_requests(session, tune):
    work(work(session, 5).idle(86_400), 6).save()
    early, late = tune("--until", "2026-05-28"), tune("--since", "2026-05-29")
    assert (early["requests"], late["requests"]) == (55, 66)
    assert early["baseline"] + late["baseline"] == pytest.approx(tune()["baseline"], abs=1)


def test_with_too_little_history_it_says_so(session, te, tune):
    assert "too little history" in te("tune").stdout
    session.reply().save()
    assert "too little history to tell: 1 request," in te("tune").stdout
    assert tune()["recommended"] == "too few to tell"


def test_apply_writes_the_plugins_setting_and_undo_takes_it_back(te, tune, config):
    path = Path(os.environ["TE_HOME"], "config.toml")
    path.write_text(before := "# mine\n[loops]\nstop = true\n")
    for _ in range(2):
        te("tune", "--apply", "LEAN")
    assert tune()["current"] == "lean" and not (config / "settings.json").exists()
    assert "balanced again" in te("tune", "--undo").stdout
    assert path.read_text().rstrip() == before.rstrip()
    assert "Nothing to undo" in te("tune", "--undo").stdout


def test_undo_restores_a_chosen_profile_and_leaves_a_later_choice(te, tune):
    te("config", "set", "context.profile", "lossless")
    te("tune", "--apply", "lean")
    assert tune("--undo")["profile"] == "lossless"
    te("tune", "--apply", "lean")
    te("config", "set", "context.profile", "balanced")
    assert tune("--undo") == {"version": 1, "changed": False, "profile": "balanced"}


def test_the_variable_overrides_the_setting(te, tune, monkeypatch):
    monkeypatch.setenv("TE_PROFILE", " Lossless")
    assert "overrides it" in te("tune", "--apply", "lean").stdout
    assert tune()["current"] == "lossless"
    monkeypatch.setenv("TE_PROFILE", "thin")
    assert "TE_PROFILE is 'thin'" in te("tune", status=1).stderr

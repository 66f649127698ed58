"""Each model's own weights, in every report."""

import json
import shutil
import uuid

import pytest

from tests.cost.conftest import TOOLS
from tests.cost.test_tune import work
from tests.support.history import Session
from tests.support.hooks import call_hook, ledger, write_settings
from tests.support.transcripts import cost_state, recent, report, response, write
from tokeneconomizer.lab.ab.score import Figures

MODELS = ("claude-opus-5-6", "claude-fable-5-1", "claude-haiku-4-5")
MIXED = "R is 0.025 for claude-fable-5-1, 0.05 for claude-opus-5-6, 0.1 for other models"


@pytest.mark.parametrize(
    ("setting", "effective", "words"),
    [("", 700, MIXED), ("[weights]\ncache_read = 0.1", 1200, "0.1 × cache read")],
)
def test_every_report_has_the_same_figure_and_states_its_weights(te, setting, effective, words):
    write_settings(f"[budget]\ndaily_tokens = 100\n{setting}")
    write([recent(0, (0, 4000, 0, 0), model=model) for model in MODELS])
    assert f"today's {effective:,} " in call_hook("Stop")["systemMessage"]
    assert f"({effective}% of budget)" in te("statusline", stdin="{}").stdout
    usage = report(te, "--by", "model")
    audit, tune = (json.loads(te(name, "--json").stdout) for name in ("audit", "tune"))
    assert usage["total"]["effective"] == audit["total"] == tune["billed"] == effective
    for data in (usage, audit, tune):
        assert data["weights"]["cache_read"] * 12_000 == pytest.approx(effective)
    for row in usage["rows"]:
        assert row["effective"] == 4000 * usage["cache_read_weights"][row["model"]]
    for command in (["usage"], ["audit"], ["report", "--out", "-"]):
        assert words in " ".join(te(*command).stdout.split())


def test_a_trial_is_weighed_by_model_also_as_it_was_stored_without_the_split():
    counts = {"counts": {"cache_read": 2000}, "overhead": {}, "turns": 2, "models": [MODELS[0]]}
    assert Figures.model_construct(**counts).at_least() == 100
    split = dict.fromkeys(MODELS[:2], 1000)
    mixed = Figures.model_construct(**counts, cache_read_by_model=split)
    assert mixed.at_least() == pytest.approx(75)


def test_config_claims_no_plain_default(te):
    def row():
        lines = te("config").stdout.splitlines()
        return next(line.split()[1:] for line in lines if line.startswith("weights.cache_read"))

    assert row() == ["by", "model"]
    te("config", "set", "weights.cache_read", "0.1")
    assert row() == ["0.1", "by", "model"]


def spent(model, input_tokens=1_000, session=None, **usage):
    """One request in a session of its own."""
    session = session or str(uuid.uuid4())
    write([response(0, (input_tokens, 0, 0, 0), model=model, usage=usage)], session)
    return session


def test_sessions_are_ranked_and_shared_by_cost_and_effective_stays(te):
    haiku = spent("claude-haiku-4-5-20251001", 8_000)
    fable = spent("claude-fable-5", 2_000)
    opus = spent("us.anthropic.claude-opus-5-6-v1:0", 3_000)
    found = report(te, "--by", "session")
    assert [(r["session"], r["effective"], r["weighted"], r["share"]) for r in found["rows"]] == [
        (fable, 2_000, 5_000, 0.5),
        (opus, 3_000, 3_000, 0.3),
        (haiku, 8_000, 2_000, 0.2),
    ]
    assert found["model_weights"]["fable-5"] == 2.5
    said = " ".join(te("usage").stdout.split())
    assert "fable-5 was 50% of the cost, with 15% of the tokens" in said
    assert "2.5 on fable-5; 1 on opus-5-6; 0.25 on haiku-4-5." in said
    spent("claude-haiku-9")
    assert "That is assumed for haiku-9." in " ".join(te("usage").stdout.split())


@pytest.mark.parametrize(
    ("model", "tokens", "usage", "weight"),
    [
        ("claude-opus-5-6", 1_000, {"speed": "fast"}, 2),
        ("claude-opus-4-6", 1_000, {"speed": "fast"}, 7.5),
        ("claude-sonnet-5-6", 1_000, {"speed": "fast", "inference_geo": "us"}, 0.55),
        ("claude-opus-5-6", 1_000, {"speed": "standard", "inference_geo": "global"}, 1),
        ("claude-haiku-5-5", 100_000, {}, 0.025),
        ("claude-haiku-5-5", 100_001, {}, 0.125),
        ("anthropic/claude-sonnet-4.5", 1_000, {}, 0.75),
        ("claude-sonnet-9", 1_000, {}, 0.5),
        ("somebody-elses", 1_000, {}, 1),
    ],
)
def test_a_request_weighs_what_it_paid_for(te, model, tokens, usage, weight):
    spent(model, tokens, **usage)
    audit, session = (json.loads(te(name, "--json").stdout) for name in ("audit", "session"))
    total = report(te)["total"]
    assert total["effective"] == tokens
    for weighted in (
        total["weighted"],
        sum(part["weighted"] for part in audit["parts"]),
        session["besides_prompts"]["weighted"],
    ):
        assert weighted == pytest.approx(tokens * weight, abs=0.1)


def test_a_price_file_takes_the_surcharges_and_a_name_with_a_dot(te, sealed):
    spent("claude-opus-5.6", 1_000_000, speed="fast", inference_geo="us")
    spent("claude-haiku-5-5", 200_000)
    priced = (f"[models.claude-{name}]\ninput=1\noutput=1\n" for name in ("opus-5-6", "haiku-5-5"))
    (sealed / "work" / "p.toml").write_text('currency = "EUR"\n' + "".join(priced))
    assert report(te, "--prices", "p.toml")["total"]["cost"] == pytest.approx(2.2 + 1)


def test_a_premium_that_only_a_later_row_tells_is_kept(te, sealed):
    early = response(0, (1_000, 0, 0, 0), model="claude-opus-5-6", stop=None)
    write([early])
    assert report(te)["total"]["weighted"] == 1_000
    early["message"]["usage"]["speed"] = "fast"
    path = write([early], mode="a")
    assert report(te)["total"]["weighted"] == 2_000
    path.unlink(), shutil.rmtree(sealed / "te" / "state")
    assert report(te)["total"]["weighted"] == 2_000


def test_the_parts_of_a_session_that_changed_its_model_weigh_request_by_request(te, sealed):
    session = Session(sealed / "home" / ".claude").switch("claude-fable-5").prompt("")
    session.offer({"Bash": 4_000}).reply(output=1_000).switch("claude-haiku-4-5").reply()
    session.call("Grep", "x" * 40_000).reply().save()
    parts = {each["part"]: each for each in json.loads(te("audit", "--json").stdout)["parts"]}
    assert [*parts][:3] == ["output", "fixed_prefix", "tool_output"]  # by cost
    assert parts["output"]["weighted"] == 5 * (1_000 * 2.5 + 300 * 0.25)
    assert parts["fixed_prefix"]["weighted"] == 2_000 * (1.25 * 2.5 + 0.2 * 0.25)
    assert parts["cache_rewrites"]["weighted"] == 2_000 * 1.25 * 0.25


def test_the_hosts_estimate_counts_each_run_once_and_only_within_the_period(te, sealed):
    rows = [response(0), cost_state(1) | {"totalCostUSD": 0.25}]
    rows += [response(86_400), cost_state(2) | {"totalCostUSD": 1.0}]
    write(rows)
    spent("opus")
    assert report(te)["hosts_estimate"] == {"estimate": True, "usd": 1.0, "sessions": 1}
    assert report(te, "--since", "2026-06-02")["hosts_estimate"]["usd"] == 0.75
    said = " ".join(te("usage").stdout.split())
    assert "Claude Code's own estimate" in said and "1.00 USD, for 1 of 2 sessions" in said


def test_a_run_that_the_period_or_the_project_cuts_has_no_estimate(te):
    rows = [response(0), response(86_400, cwd="/shop"), cost_state(2) | {"totalCostUSD": 9.0}]
    write([*rows, response(90_000), cost_state(3) | {"totalCostUSD": 10.0}])
    assert report(te)["hosts_estimate"]["usd"] == 10
    for cut in (["--since", "2026-06-02"], ["--until", "2026-06-01"], ["--project", "shop"]):
        assert report(te, *cut)["hosts_estimate"] is None


def test_a_ledger_that_lacks_the_hosts_estimate_gains_it_from_the_transcript(te, sealed):
    write([response(0), cost_state(1)])
    assert report(te)["hosts_estimate"] is None
    path = write(
        [response(0, message=ledger("usage")[0]["message"]), cost_state(1) | {"totalCostUSD": 0.5}]
    )
    assert report(te)["hosts_estimate"]["usd"] == 0.5
    path.unlink(), shutil.rmtree(sealed / "te" / "state")
    assert (report(te)["hosts_estimate"]["usd"], len(ledger("cost_state"))) == (0.5, 2)
    assert te("ledger", "verify").exit_code == 0


@pytest.mark.parametrize(
    ("model", "usage", "weighted"),
    [("claude-opus-5-6", {"speed": "fast"}, 2), ("claude-haiku-5-5", {}, 0.025)],
)
def test_unlisted_usage_has_its_runs_mode_and_no_higher_tier(te, model, usage, weighted):
    totals = cost_state(1, model=model)
    totals["modelUsage"][model]["inputTokens"] += 300_000
    write([response(model=model, usage=usage), totals])
    assert report(te)["total"]["weighted"] == pytest.approx(300_050 * weighted, rel=1e-4)


def test_a_price_files_own_tier_is_not_multiplied_again(te, sealed):
    spent("claude-haiku-5-5", 200_000)
    rates = {"input_cost_per_token": 1e-6, "input_cost_per_token_above_100k_tokens": 3e-6}
    (sealed / "work" / "p.json").write_text(json.dumps({"claude-haiku-5-5": rates}))
    assert report(te, "--prices", "p.json")["total"]["cost"] == pytest.approx(0.6)


def test_a_forecast_credits_staying_below_a_dearer_tier(te, sealed):
    session = Session(sealed / "home" / ".claude").switch("claude-haiku-5-5").offer(TOOLS)
    work(session.prompt(), 9).save()
    tune = json.loads(te("tune", "--json").stdout)
    balanced = tune["profiles"]["balanced"]
    assert balanced["avoided_share"]["rate"] > 0.6 > balanced["avoided"] / tune["baseline"]

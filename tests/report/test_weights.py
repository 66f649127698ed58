"""Each model's own weight of a cache read, in every report."""

import json

import pytest

from tests.support.hooks import call_hook, write_settings
from tests.support.transcripts import recent, report, write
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

from pathlib import Path

import pytest

from tests.support.hooks import write_settings
from tests.support.transcripts import report, response, write
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.report import prices

PRICES = """currency = "EUR"
[models.opus]
input = 1
cache_read = 0.1
cache_write = 2
cache_write_1h = 3
output = 10
[models."hai*"]
input = 2
output = 4
"""
MILLIONS = (1_000_000,) * 4


def load(text):
    Path("prices.toml").write_text(text)
    return prices.load("prices.toml")


def test_no_currency_without_a_price_file(te):
    write([response()])
    assert "cost" not in report(te)["total"]
    assert "Cost" not in te("usage").stdout


def test_a_model_is_found_by_name_date_or_pattern():
    found = load(PRICES)
    assert found.cost("Opus-20260101", Tokens(*[1_000_000] * 5)) == pytest.approx(16.1)
    assert found.cost("haiku", Tokens(input=500_000)) == 1
    assert found.cost("haiku", Tokens(cache_read=1)) is None
    assert found.cost("opus-2", Tokens(input=1)) is None
    assert load(prices.EXAMPLE).currency == "USD"


def test_an_unpriced_model_is_unknown_and_the_total_a_lower_bound(te):
    write([response(0, MILLIONS), response(1, MILLIONS, model="other")])
    write_settings('[prices]\nfile = "mine.toml"').with_name("mine.toml").write_text(PRICES)
    found = report(te, "--by", "model")
    assert {row["model"]: row["cost"] for row in found["rows"]} == {"opus": 13.1, "other": None}
    assert (found["total"]["cost"], found["unpriced_models"]) == (None, ["other"])
    rows = filter(None, map(str.split, te("usage", "--by", "model").stdout.split("\n")))
    costs = {words[0]: words[-1] for words in rows}
    assert [costs[name] for name in ("opus", "other", "Total")] == ["13.10", "unknown", "≥13.10"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("input = 1", "input = -1", "line 3"),
        ("input = 1", "input = true", "line 3"),
        ("cache_read", "cache_raed", "did you mean cache_read?"),
        ('"hai*"', "OPUS", "priced twice"),
        ("output = 10", "output = $10", "not valid TOML"),
    ],
)
def test_a_bad_price_file_gets_its_cause_and_an_example(te, old, new, cause):
    Path("bad.toml").write_text(PRICES.replace(old, new))
    said = te("usage", "--prices", "bad.toml", status=1).stderr
    assert cause in said
    assert prices.EXAMPLE in said

from pathlib import Path

import pytest

from tests.support.transcripts import cost_state, report, response, write
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.report import prices

FILE = Path(__file__).with_name("litellm_prices.json")
BIG = "claude-big-1"


@pytest.mark.parametrize(
    ("model", "price"),
    [
        ("Claude-Big-1[1m]", 1),
        ("claude-big-1-20260101", 1),
        ("claude-big-latest", 1),
        ("gateway/anthropic/claude-big-1", 1),
        ("eu.anthropic.claude-big-1-20260101-v1:0", 1),
        ("bedrock/us.anthropic.claude-big-1-20260101-v1:0", 7),
        ("claude-big-1@20260101", 8),
        ("shop/stepped", 3),
        ("claude-big-1-5", None),
        ("claude-big", None),
        ("painter", None),
        ("", None),
    ],
)
def test_a_model_is_found_under_any_route_and_never_guessed(model, price):
    cost = prices.load(str(FILE)).cost(model, Tokens(input=1_000_000))
    assert cost == (price and pytest.approx(price))


def test_each_kind_of_token_has_its_own_rate_at_each_size():
    found, tokens = prices.load(str(FILE)), Tokens(*[1_000_000] * 5)
    assert found.cost(BIG, tokens, 200_000) == pytest.approx(16.1)
    assert found.cost(BIG, tokens, 200_001) == pytest.approx(27.2)
    assert found.cost("shop/stepped", Tokens(output=1_000_000), 32_001) == pytest.approx(6)
    assert found.cost("shop/stepped", Tokens(cache_read=1)) is None


@pytest.mark.parametrize("view", ["model", "day", "block", "session", "project", "agent"])
def test_each_request_is_priced_by_its_own_size(te, view):
    short = [response(n, (50_000, 150_000, 0, 1000), model=BIG) for n in range(2)]
    long = response(2, (1, 100_000, 100_000, 1000), model=BIG)
    write([*short, long, response(3, (40_000, 0, 0, 0), model="shop/stepped")])
    found = report(te, "--prices", FILE, "--by", view)
    expected = 2 * (0.05 + 0.015 + 0.01) + (0.000002 + 0.02 + 0.4 + 0.015) + 0.2
    assert (found["currency"], found["total"]["cost"]) == ("USD", pytest.approx(expected))
    assert sum(row["cost"] for row in found["rows"]) == pytest.approx(expected)


def test_a_model_that_is_not_in_it_is_unknown(te):
    write([response(0, (100_000, 0, 0, 0), model=BIG), response(1, model="other")])
    assert report(te, "--prices", FILE)["unpriced_models"] == ["other"]
    assert "Cost: ≥0.10 USD" in te("usage", "--prices", FILE).stdout


def test_unlisted_requests_of_unknown_size_make_a_lower_bound(te):
    write([response(1, model=BIG), cost_state(3001, model=BIG)])
    total = report(te, "--prices", FILE)["total"]
    assert (total["cost"], total["cost_at_least"]) == (None, pytest.approx(3001 * 81e-6))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("1e-05,", "1e-05", "line 11"),
        ("1e-05", "-1", "claude-big-1: output_cost_per_token must be a number"),
        ("1e-05", "true", "claude-big-1: output_cost_per_token must be a number"),
        (FILE.read_text(), '{"name": "a package"}', "not LiteLLM's price file"),
    ],
    ids=["syntax", "negative", "flag", "another file"],
)
def test_a_bad_file_names_the_cause(te, old, new, cause):
    write([response(model=BIG)])
    Path("prices.json").write_text(FILE.read_text().replace(old, new))
    assert cause in te("usage", "--prices", "prices.json", status=1).output

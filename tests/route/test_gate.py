import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.hooks import ledger
from tokeneconomizer.base.outcomes import OUTCOME_OF
from tokeneconomizer.route import gate
from tokeneconomizer.route.mode import route

SETS = sorted((Path(__file__).parent / "prompts").glob("*.jsonl"))
ROWS = {path.stem: list(map(json.loads, path.read_text().splitlines())) for path in SETS}
PIECES = sorted({word for row in ROWS["development"] for word in row["prompt"].split(" ")})


@pytest.mark.parametrize("name", ROWS)
def test_the_gate_meets_its_limits(name):
    def share(label, reason):
        prompts = [row["prompt"] for row in ROWS[name] if row["label"] == label]
        return sum(route(p, mode="hard").reason == reason for p in prompts) / len(prompts)

    assert share("needs_context", None) <= 0.025
    assert share("self_contained", None) >= 0.6
    assert share("continuation", "acknowledgement") >= 0.9
    assert (share("continuation", None), share("injected", "injected")) == (0, 1)
    assert share("self_contained", "acknowledgement") == 0


@pytest.mark.parametrize(
    ("general", "particular", "reason"),
    [
        ("what is a closure", "explain the closure", "refers_to_project"),
        ("what does useMemo return", "what does useCart return", "refers_to_project"),
        ("default postgres port", "what port is postgres on", "not_general"),
        ("sort a list in python", "sort the imports", "refers_to_project"),
        ("is quicksort stable", "is that stable", "refers_to_conversation"),
        ("what is npm", "what is the latest npm", "needs_current_facts"),
        ("how do i rebase in git", "rebase on main", "asks_for_action"),
        (
            "what does this print: print(2**3)",
            "what does this print: print(tally)",
            "refers_to_conversation",
        ),
        ("什么是闭包", "这个闭包是什么", "refers_to_conversation"),
        ("what is a trie", "what is a trie" + " really" * 30, "long_prompt"),
        ("what is a trie", "what is\na trie", "long_prompt"),
        ("translate: good day", "translate: " + "good day " * 70, "long_prompt"),
        ("translate: no space left", "translate: error: no space left", "not_general"),
        ("how to sort a list in python", "how to sort our list in python", "refers_to_project"),
    ],
)
def test_a_small_change_makes_a_question_the_projects(general, particular, reason):
    assert (gate.judge(general)[0], gate.judge(particular)[0]) == (None, reason)


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=9).map(" ".join))
def test_any_text_gets_a_reason_from_the_list(prompt):
    assert route(prompt, mode="hard").reason in (None, *OUTCOME_OF)


@pytest.mark.parametrize("mode", ["off", "shadow", "soft", "hard"])
def test_route_says_what_hard_would_do_and_records_nothing(te, server, monkeypatch, mode):
    def explain(prompt):
        result = json.loads(te("route", "--explain", "--json", stdin=prompt).stdout)
        return result["eligible"], result.get("outcome"), result.get("reason")

    monkeypatch.setenv("TE_ENFORCE", mode)
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    assert explain("\ufeffwhat is a closure\r\n") == (True, None, None)
    assert explain("run the tests") == (False, "DIRECT SKIP", "asks_for_action")
    assert explain("ok\n") == (False, "CONTINUATION", "acknowledgement")
    assert (ledger(), server.requests) == ([], [])


def test_route_explains_in_words(te):
    assert te("route", "--explain", "what is a closure").stdout == (
        "Eligible   yes\nWhy        it is a definition\nMode soft  goes to Claude (mode_soft)\n"
    )

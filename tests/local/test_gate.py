import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.hooks import ledger
from tokeneconomizer.base.outcomes import OUTCOME_OF
from tokeneconomizer.local import gate
from tokeneconomizer.local.mode import route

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
        ("how to sort a list in python", "how to sort the imports", "refers_to_project"),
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
        ("what does this print: 2**3", "what does this print: " + "2**3+" * 130, "long_prompt"),
        ("how to sort a list in python", "how to sort our list in python", "refers_to_project"),
    ],
)
def test_a_small_change_makes_a_question_the_projects(general, particular, reason):
    assert (gate.judge(general)[0], gate.judge(particular)[0]) == (None, reason)


ORDERS = """
let's switch to typescript
regex for emails too
figure out how to parse json in python and do it
work out how to parse json in python
how do i parse json in python and then do it
how to parse json in python, go ahead
how do i reverse a list in python? apply that everywhere
how to sort a list in python just do it
how to sort a list in python please implement
what is a closure; give one to each handler
finish up, what is a closure
ship it. what is a mutex
what is a mutex, note it
sort a list in python
python sort dict by value
css for dark mode
javascript to typescript
regex for phone numbers
write a regex for a hex color
react hook for fetching data
pytest flag to skip slow tests too
cron for every monday as well
convert 16px to rem
define a decorator in python
do a rebase in git
benchmark redis vs postgres
translate to spanish: all error pages
how do i sort a list in python add a helper
what is a debounce add one
can i get a regex for emails
is it possible to switch to typescript
what i want is a regex for emails
can you sort a list in python
averigua cómo ordenar una lista en python y hazlo
"""


@pytest.mark.parametrize("order", ORDERS.strip().split("\n"))
def test_an_order_is_never_a_question(order):
    assert gate.judge(order)[0] is not None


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

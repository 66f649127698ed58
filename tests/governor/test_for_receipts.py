"""What the hooks record for a receipt."""

import pytest

from tests.governor.test_governing import HOST, at_prompt, compact, governed, plan, response
from tests.support.governed import MODEL, PREFIX, RECALL
from tests.support.hooks import SESSION, call_hook, ledger
from tests.support.live import OPENING, Live

pytestmark = pytest.mark.usefixtures(governed.__name__)
MANUAL = [f"Line {number} of the manual, which says what the limit is." for number in range(800)]
NUMBERS = [str(number * 7) for number in range(3_000)]


def numbered(lines):
    return "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, 1))


def step(*results, tool="Bash", command="true", **fields):
    """What the step's record has, if it left one."""
    before = len(ledger("reread"))
    calls = [{"tool_name": tool, "tool_use_id": "t", "tool_response": each} for each in results]
    calls = [call | {"tool_input": {"command": command}} for call in calls]
    call_hook("PostToolBatch", tool_calls=calls, **fields)
    return [(r["sent_bytes"], r["requests"]) for r in ledger("reread")[before:]]


def fold_the_files():
    live = Live().user("Build it.")
    live.call("Read", numbered(MANUAL), file_path="/shop/manual.txt")
    live.call("Write", "Written.", content="\n".join(NUMBERS))
    live.call("Bash", "ok")
    compact(live=live.reply("Done.").user("p" * 2_400))
    response(30_000)


def test_what_comes_back_is_counted_once_by_whichever_tool_reads_it():
    half, numbers = "\n".join(MANUAL[:400]), numbered(NUMBERS[:2_000])
    assert step(half) == []  # nothing is out of view yet
    fold_the_files()
    assert ledger("compaction")[0]["unsent"] == 1_000
    assert step(half, agent_id="a1") == step("ok") == step(half.upper()) == []
    assert step(half) == [(len(half), 1)] and step(half) == []
    [(size, requests)] = step(numbers, "new output", tool="Read")
    assert (size, requests) == (pytest.approx(len(numbers), rel=0.1), 0)
    assert step("Found.", tool=RECALL) == [(6, 1)]
    at_prompt(0)  # a rewind has taken it out of view again
    assert step(half) == [(len(half), 1)]


@pytest.mark.parametrize("place", ["7:", "7-", ":7:", "a-1-b/m.txt:7:", "m.txt-7-", "m.txt:", ":"])
def test_a_search_that_brings_the_lines_back_counts(place):
    fold_the_files()
    found = "\n".join(place + line for line in MANUAL[:400])
    assert step(found, command="make") == []
    assert step(found, command="git grep -n Line | head -400") == [(len(found), 1)]
    assert step("\n".join(MANUAL[:400])) == []


@pytest.mark.parametrize(
    ("first", "expected"), [(None, [(9_000, 1)]), ("n" * 16_000, []), ("", [])]
)
def test_other_parts_of_a_file_count_only_in_the_first_few_steps(first, expected):
    fold_the_files()
    if first is not None:
        step(first, command="cat manual.txt" if first else "make")
    assert step("m" * 9_000, command="sed -n 900,990p docs/manual.txt") == expected


def test_the_window_is_recorded_for_each_model_and_when_it_changes():
    def told(model, tokens):
        said = HOST["breakdown"] | {"autoCompactThreshold": tokens}
        response(PREFIX, model=model, breakdown=said)

    told("haiku", 167_000), told("haiku", 1), told(f"{MODEL}[1m]", 967_000)
    for tokens in (967_000, 267_000):
        compact()
        told(MODEL, tokens)
    found = [(r["model"], r["tokens"]) for r in ledger("window")]
    assert found == [("haiku", 167_000), (MODEL, 967_000), (MODEL, 267_000)]


def test_a_prompt_that_does_not_follow_the_last_response_is_recorded():
    at_prompt(PREFIX)
    compact("manual")
    at_prompt(0)
    response(30_000)
    at_prompt(PREFIX), at_prompt(0), at_prompt(0, **Live().user(f"{OPENING}So far.").told)
    plan(session_id="fork", context=30_000)
    at_prompt(30_000, session_id="fork")
    assert [(r["tokens"], r.get("reason"), r.get("parent")) for r in ledger("continuation")] == [
        (PREFIX, None, None),
        (0, None, None),
        (0, "summary", None),
        (30_000, None, SESSION),
    ]


def test_a_summarys_request_is_recorded_with_what_the_host_told():
    call_hook("mod.summarised", is_ours=True, share=0.25, since=1, at=2)
    call_hook("mod.summarised", usage={"input_tokens": 7, "output_tokens": 9}, share=None)
    assert [(r["cause"], r["share"], r["used"].get("output")) for r in ledger("summary")] == [
        ("plugin", 0.25, None),
        ("host", None, 9),
    ]

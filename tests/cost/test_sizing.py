"""A thing's size is the growth that it caused. A write weighs 1.25 here, and a read 0.1."""

import pytest

from tests.cost.conftest import RECALL
from tests.support.make_transcripts import counts
from tokeneconomizer.cost import results
from tokeneconomizer.governor import thinning

THOUGHT = {"type": "thinking", "thinking": "", "signature": "s" * 4_000}
DONE = {"type": "text", "text": "done"}


@pytest.mark.parametrize("tokens", [1_000, 1_700, 2_300])
def test_a_result_has_the_tokens_by_which_the_context_grew(session, audit, tokens):
    session.call("Grep", "x" * 4_000).context += tokens - 1_000
    session.reply().reply().save()
    report = audit()
    assert report["tool_output"] == pytest.approx(tokens * 1.35, abs=1)
    assert report["remainder"] < 5


def test_growth_that_no_result_can_account_for_is_the_remainder(session, audit):
    session.call("Grep", "x" * 240).context += 9_000
    session.reply().save()
    report = audit()
    assert report["tool_output"] < 200
    assert report["remainder"] == pytest.approx(9_000 * 1.25, rel=0.01)


def test_a_tool_input_is_paid_for_when_it_is_written_and_while_it_is_carried(session, audit):
    write = {"type": "tool_use", "id": "a", "name": "Write", "input": {"content": "x" * 9_000}}
    session.reply(write, output=3_000).reply(output=0).reply(output=0).save()
    report = audit()
    assert (report["output"], report["tool_inputs"]) == (15_000, 4_050)


def test_hidden_thinking_is_what_the_reply_leaves_of_the_output(session, audit):
    session.reply(THOUGHT, DONE, output=2_000).prompt("").reply().reply().save()
    assert audit()["thinking"] == pytest.approx(2_000 * 1.35, abs=5)


def test_thinking_that_the_model_drops_at_a_prompt_costs_no_more(session, audit):
    call = {"type": "tool_use", "id": "a", "name": "Read", "input": {}}
    session.reply(THOUGHT, call, output=2_000).reply().prompt("")
    session.context, session.cached = session.context - 1_945, 5_000
    for _ in range(20):
        session.reply()
    session.save()
    assert audit()["thinking"] == pytest.approx(1_945 * 1.25, rel=0.01)


def test_a_placeholder_output_count_does_not_hide_the_response(session, audit, te):
    write = {"type": "tool_use", "id": "a", "name": "Write", "input": {"content": "x" * 9_000}}
    session.reply(write, output=3_000).rows[-1]["message"]["usage"]["output_tokens"] = 2
    session.rows[-1]["message"]["stop_reason"] = None
    session.reply().save()
    assert audit()["tool_inputs"] == 3_000 * 1.25
    assert "Writing the output ≥510" in " ".join(te("audit").stdout.split())
    session.totals(output=2_998).save()
    report = audit()
    assert (report["output"], report["side_requests"]) == (3_100 * 5, 0)


def test_what_a_rewind_takes_away_is_no_longer_charged(session, audit):
    session.call("Grep", "x" * 40_000).reply()
    session.context = session.cached = 5_000
    session.prompt("").reply().reply().reply().save()
    assert audit()["tool_output"] == pytest.approx(10_000 * 1.25, abs=1)


def test_folds_and_recalls_have_their_own_lines(session, audit):
    for _ in range(2):
        session.call("Grep", "x" * 400_000).reply().fold(17_000)
    session.call(RECALL, "r" * 4_000, id="a1").reply().totals(output=700).save()
    report = audit()
    lines = {name: (line["count"], line["tokens"]) for name, line in report["lines"].items()}
    assert lines["carrying the folds"] == (2, pytest.approx(2 * 12_000 * 1.35, abs=2))
    assert lines["recalls"] == (1, pytest.approx(1_250, rel=0.05))
    assert not {"carrying the summaries", "writing the summaries"} & {*lines}
    assert report["side_requests"] == 700 * 5


@pytest.mark.parametrize(
    "text",
    [
        "<summary-by-model>\ns\n<folded-conversation>",
        "The code looks for <folded-conversation> in a row.",
    ],
)
def test_the_hosts_totals_go_to_the_summary_and_not_to_a_later_fold(session, audit, text):
    session.call("Grep", "x" * 400_000).reply().fold(17_000, text)
    session.call("Grep", "x" * 400_000).reply().fold(17_000).reply().totals(output=6_000)
    path = session.save()
    # The host writes no spaces, and rows of that form are mostly skipped unread.
    path.write_text(path.read_text().replace('": ', '":'))
    lines = audit()["lines"]
    assert lines["writing the summaries"]["tokens"] == 6_000 * 5
    assert [lines[f"carrying the {kind}"]["count"] for kind in ("summaries", "folds")] == [1, 1]


def test_all_that_a_compaction_leaves_is_the_compactions(session, audit):
    session.call("Grep", "x" * 400_000).reply().compact(17_000)
    session.prompt("s" * 4_000, isCompactSummary=True).reply().reply().save()
    assert audit()["compactions"] == pytest.approx(13_000 * 1.35, abs=2)


@pytest.mark.parametrize(
    ("tools", "cause"),
    [
        (["ToolSearch"], "after a ToolSearch"),
        (["Read"] * 9, "after many parallel calls"),
        (["Read"], "for no logged reason"),
    ],
)
def test_a_rewrite_within_the_lifetime_has_its_likely_cause(session, audit, tools, cause):
    calls = [
        {"type": "tool_use", "id": str(n), "name": t, "input": {}} for n, t in enumerate(tools)
    ]
    session.reply(*calls).cached = 0
    session.reply().save()
    assert audit()["lines"][cause]["tokens"] == 5_000 * 1.25


@pytest.mark.parametrize(
    ("model", "weight"), [("claude-opus-5-6", 0.05), ("claude-fable-5-1", 0.025)]
)
def test_carrying_costs_the_models_own_read_weight(session, audit, te, model, weight):
    session.switch(model).reply().reply().save()
    assert audit()["fixed_prefix"] == 5_000 * (1.25 + weight)
    te("config", "set", "weights.cache_read", "0.1")
    assert audit()["fixed_prefix"] == 5_000 * 1.35


def test_an_advisor_turn_is_sized_by_its_last_iteration(session, audit):
    session.reply().reply()
    usage = counts(0, 10_100, 100, 100) | {
        "iterations": [counts(0, 5_000, 100, 50), counts(0, 5_100, 0, 50)]
    }
    session.rows[-1]["message"]["usage"] = usage
    session.reply().save()
    assert audit()["remainder"] < 5


@pytest.mark.parametrize(
    ("first", "lines", "spared"), [(1, 12, 12), (10, 2, 2), (98, 5, 8), (995, 11, 32)]
)
def test_thin_numbers_spare_what_the_hook_takes_out(first, lines, spared):
    read = "\n".join(f"{number}\tcode" for number in range(first, first + lines))
    assert results.spare_numbers(read) == len(read) - len(thinning.thin(read)) == spared

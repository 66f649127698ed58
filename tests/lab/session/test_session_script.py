"""The drawn sessions, and the model that plays them."""

from pathlib import Path
from statistics import mean

import pytest

from tokeneconomizer.lab.session import billing, pauses, script
from tokeneconomizer.lab.session.clock import Move
from tokeneconomizer.lab.session.model import ScriptedModel
from tokeneconomizer.lab.session.script import SCENARIOS, Script, ScriptStep, SessionShape
from tokeneconomizer.lab.session.server import Received, say, tool

PROJECT = Path("/project")


def without_ids(drawn):
    return [(s.prompt, [b.get("input") or b["text"] for b in s.reply]) for s in drawn.steps]


def test_a_seed_decides_the_session():
    first, again, other = (script.draw(SCENARIOS["short"], seed, PROJECT) for seed in (0, 0, 1))
    assert (without_ids(first), first.files) == (without_ids(again), again.files)
    assert without_ids(first) != without_ids(other)


def test_a_prompt_follows_each_reply_that_calls_no_tool_and_no_other():
    for scenario in SCENARIOS.values():
        steps = script.draw(scenario, 0, PROJECT).steps
        ends = [step.reply[-1]["type"] == "text" for step in steps]
        assert [bool(step.prompt) for step in steps] == [True, *ends[:-1]]
        assert ends[-1]
        assert (sum(ends) == 1) == scenario.single_turn
        assert [script.INSTRUCTION in step.prompt for step in steps].count(True) == 1


def test_a_long_session_has_the_real_number_of_requests_a_prompt():
    steps = script.draw(SessionShape("", 5_000_000), 0, PROJECT).steps
    drawn = len(steps) / sum(bool(step.prompt) for step in steps)
    assert 0.8 < drawn / mean(script.SIZES["requests_a_prompt"]) < 1.2


def test_nine_tenths_of_the_output_of_steps_that_call_tools_is_their_input():
    steps = script.draw(SCENARIOS["400k"], 0, PROJECT).steps
    blocks = [b for step in steps if step.reply[-1]["type"] == "tool_use" for b in step.reply]
    said = sum(len(block.get("text", "")) for block in blocks)
    inputs = sum(billing.size(block) for block in blocks if "input" in block)
    assert inputs / (inputs + said) == pytest.approx(0.9, abs=0.01)


def test_the_questions_follow_150k_tokens_of_manuals_that_are_each_read_once():
    drawn = script.draw(script.UNFLATTERING["manuals"], 0, PROJECT)
    assert sum(bool(step.prompt) for step in drawn.steps) == 6
    read = [block["input"] for step in drawn.steps for block in step.reply if "input" in block]
    assert read == [{"file_path": str(path)} for path in drawn.files]
    numbered = sum(len(text) + 6 * text.count("\n") for text in drawn.files.values())
    assert numbered / 2.4 == pytest.approx(150_000, rel=0.01)
    assert drawn.needs_all_files


def test_the_pauses_are_seeded_and_a_quarter_of_those_at_a_prompt_outlast_five_minutes():
    def drawn(seed):
        steps = [ScriptStep(prompt, []) for prompt in ("next", "") * 3_000]
        pauses.add(Script(steps), seed)
        return [step.pause for step in steps]

    seconds = drawn("a")
    assert seconds[0] == 0 and seconds == drawn("a") != drawn("b")
    at_prompt, in_turn = (mean(each > 300 for each in seconds[at::2]) for at in (0, 1))
    assert (at_prompt, in_turn) == (pytest.approx(0.26, abs=0.03), pytest.approx(0.01, abs=0.006))


def test_what_came_before_a_pause_is_moved_back_by_it():
    start = 1_767_225_600  # the new year of 2026
    row = '{"timestamp":"%s","ts":%s,"startTime":%s,"bytes":1000000000}'
    before = row % ("2026-01-01T00:00:01.250Z", "1767225601.25", "1767225601250")
    after = row % ("2026-01-01T00:00:03.000Z", "1767225603.0", "1767225603000")
    moved = row % ("2025-12-31T23:50:01.250Z", "1767225001.25", "1767225001250")
    moves = [Move(0, 0), Move(start + 2, 600)]
    assert (
        pauses.retimed((before + after).encode(), moves, start, start + 4).decode() == moved + after
    )


def ask(model, text="go on", results="", tools=({},)):
    """`results` has a letter for each tool result that the request carries."""
    content = [{"type": "tool_result", "tool_use_id": each} for each in results] + say(text)
    request = {"model": "m", "tools": tools, "messages": [{"role": "user", "content": content}]}
    return [*model.answer(Received(request, {}, 0))]


def reading(names, **options):
    """A model that reads a file for each letter, and then answers one more prompt."""
    reads = [ScriptStep("", tool("Read", file_path=name)) for name in names]
    return ScriptedModel(
        Script([*reads, ScriptStep("next", say("done"))], **options), lambda _: None
    )


def test_a_fold_is_noticed_by_a_missing_result_and_charged_five_rereads():
    model = reading("ab")
    for results in ("", "a", "b", "b1", "b12", "b123", "b1234", "b12345"):
        ask(model, results=results)
    assert [line.kind for line in model.bill] == ["step", "step", *["reread"] * 5, "step"]
    assert [line.after_fold for line in model.bill] == [False, False, True, *[False] * 5]


def test_neither_a_side_request_nor_a_summary_is_taken_for_a_fold():
    model = reading("abc")
    ask(model)
    ask(model, results="a")
    ask(model, "Give it a title.", tools=())
    ask(model, results="ab")
    ask(model, "Your task is to create a detailed summary", results="a")
    ask(model, results="c")
    assert [line.kind for line in model.bill][2:] == ["side", "step", "summary", "reread"]
    assert not any(line.after_fold for line in model.bill)


def test_a_model_that_needs_all_its_files_reads_each_again_whole():
    model = reading("abcdefg", needs_all_files=True)
    for count in range(7):
        ask(model, results="abcdefg"[:count])
    answers = [ask(model, results="1234567"[:count]) for count in range(8)]
    assert [line.kind for line in model.bill][7:] == [*["reread"] * 7, "step"]
    again = sorted(events[2]["delta"]["partial_json"] for events in answers[:7])
    assert again == [f'{{"file_path": "{name}"}}' for name in "abcdefg"]


def test_a_summary_is_charged_its_output_and_five_rereads_before_the_script_goes_on():
    model = reading("ab")
    for text in ("", "", "Your task is to create a detailed summary", *[""] * 6):
        ask(model, text)

    kinds = [line.kind for line in model.bill]
    assert kinds == ["step", "step", "summary", *["reread"] * 5, "step"]
    assert model.bill[2].at_prompt
    assert abs(model.bill[2].usage["output_tokens"] - 6_000) < 30


def test_no_prompt_is_typed_after_a_turn_that_never_reached_the_model():
    steps = [ScriptStep(prompt, say("done")) for prompt in ("one", "two", "three")]
    model = ScriptedModel(Script(steps), lambda _: None)
    prompts = model.prompts()
    assert next(prompts) == "one"
    ask(model)
    assert [*prompts] == ["two"]

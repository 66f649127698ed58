"""The drawn sessions, and the model that plays them."""

from pathlib import Path
from statistics import mean

from tokeneconomizer.lab.session import script
from tokeneconomizer.lab.session.model import ScriptedModel
from tokeneconomizer.lab.session.script import SCENARIOS, ScriptStep, SessionShape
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


def ask(model, text="go on"):
    request = {"model": "m", "tools": [{}], "messages": [{"role": "user", "content": text}]}
    return [*model.answer(Received(request, {}, 0))]


def test_a_compaction_is_charged_a_summary_and_five_rereads_before_the_script_goes_on():
    reads = [ScriptStep("", tool("Read", file_path=name)) for name in "ab"]
    model = ScriptedModel([*reads, ScriptStep("next", say("done"))], lambda _: None)
    for text in ("", "", "Your task is to create a detailed summary", *[""] * 6):
        ask(model, text)

    kinds = [line.kind for line in model.bill]
    assert kinds == ["step", "step", "summary", *["reread"] * 5, "step"]
    assert model.bill[2].at_prompt
    assert abs(model.bill[2].usage["output_tokens"] - 6_000) < 30


def test_no_prompt_is_typed_after_a_turn_that_never_reached_the_model():
    steps = [ScriptStep(prompt, say("done")) for prompt in ("one", "two", "three")]
    model = ScriptedModel(steps, lambda _: None)
    prompts = model.prompts()
    assert next(prompts) == "one"
    ask(model)
    assert [*prompts] == ["two"]

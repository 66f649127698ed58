"""What scripts/bench_cuts.py expects of a request, with no host."""

from scripts import bench_cuts
from scripts.bench_cuts import Cut
from tests.support import transcripts


def user(content, **fields):
    return {"type": "user", "message": {"content": content}, **fields}


def result(text):
    return user([{"type": "tool_result", "content": text}])


def reply(text="", context=1_000, **arguments):
    row = transcripts.response(counts=(context, 0, 0, 5))
    row["message"]["content"] = [
        {"type": "thinking", "thinking": "only_thought"},
        {"type": "text", "text": text},
        {"type": "tool_use", "name": "Edit", "input": arguments},
    ]
    return row


def request(text):
    return {"messages": [{"role": "user", "content": text}]}


def test_a_name_stood_before_the_cut_and_was_not_shown_again_before_its_use():
    earlier = (
        "src/tax.py 4f2a9c1 netTotal in_prompt shown_first shown_later too_late user_ids plain"
    )
    after = [
        user("Use in_prompt."),
        reply("plain in_prompt brand_new user_id netTotal shown_later", edits=[{"to": "tax.py"}]),
        result("shown_first shown_later"),
        *(reply() for _ in range(18)),
        reply("shown_first 4f2a9c1"),
        reply("too_late"),
    ]
    cut = Cut([reply(), result(earlier)], after)
    assert bench_cuts.names_used(cut) == ["4f2a9c1", "netTotal", "shown_later", "tax.py"]


def test_the_cut_is_the_first_typed_prompt_past_the_growth_with_twenty_requests_to_come():
    rows = [user("one"), reply(context=20_000), reply(context=109_999), user("too early")]
    rows += [
        reply(context=110_000),
        result("no prompt"),
        user("a skill", isMeta=True),
        user("here"),
    ]
    later = [reply(context=120_000) for _ in range(20)]
    cut = bench_cuts.cut_of(transcripts.write([*rows, {"type": "worktree-state"}, *later]))
    assert (len(cut.before), len(cut.after)) == (7, 21)
    assert bench_cuts.cut_of(transcripts.write([*rows, *later[1:]])) is None


def test_every_prompt_that_the_control_has_is_looked_for():
    paste = "a" * 1_500 + "b" * 1_500
    mid_turn = {"type": "queued_command", "commandMode": "prompt", "prompt": "Staging only"}
    before = [
        user("no"),
        user("rewound"),
        user(paste),
        {"type": "attachment", "attachment": mid_turn},
    ]
    control = request(f"no {paste} Staging only")
    folded = request(f"<folded-conversation>\nnothing {'a' * 100} … {'b' * 100}\nStaging only")
    outcome = bench_cuts.judge(Cut(before, []), control, folded, 0)
    assert outcome.prompts == [("no", False), (paste, True), ("Staging only", True)]
    assert outcome.folded

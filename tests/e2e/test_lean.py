"""What lean adds, on the real host."""

import pytest

from tests.support.governed import agent, by_task, echo, keeps_cache, task_of, write_skill
from tests.support.hooks import actions, faults
from tests.support.scripted_claude import say, tool

ARGS = ("--allowedTools", "Bash,Agent,Read,Edit")
LEAN = {"TE_PROFILE": "lean"}


def effort(request):
    """The latest that a message states, or else the request's."""
    stated = [
        each["output_config"] for each in (request, *request["messages"]) if "output_config" in each
    ]
    return stated[-1]["effort"]


def test_effort_is_lowered_with_the_cache_kept_but_not_after_a_failure(host):
    first = host.run("look", [echo(), tool("Bash", command="false")], env=LEAN, args=ARGS)
    args = (*ARGS, "--resume", first.result["session_id"])
    steps = [tool("Bash", command="false"), echo()]
    runs = [first, *(host.run("again", each, env=LEAN, args=args) for each in (steps, []))]
    efforts = [[effort(request) for request in run.requests] for run in runs]
    assert efforts == [["low"] * 3, ["medium"] * 3, ["low"]]
    requests = [request for run in runs for request in run.requests]
    assert keeps_cache(requests)
    assert (actions().count("lowered"), faults()) == (2, [])


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        (("--effort", "medium"), "medium"),
        (("--settings", '{"effortLevel": "medium"}'), "medium"),
        (("--model", "claude-opus-4-8"), "high"),
        ((), "medium"),
    ],
)
def test_an_effort_that_was_chosen_or_that_the_cache_depends_on_stays(host, args, expected):
    write_skill(host.config, "careful", "Takes care.\neffort: medium")
    [request] = host.run("look" if args else "/careful", env=LEAN, args=args).requests
    assert (effort(request), "lowered" in actions()) == (expected, False)


def test_in_a_terminal_esc_and_a_chosen_level_each_bring_the_usual_effort_back(host):
    steps = [tool("Bash", command="sleep 30"), say("second"), say("third"), say("fourth")]
    with host.terminal(steps, env=LEAN) as terminal:
        terminal.send("one")
        terminal.wait_for("sleep 30")
        terminal.press("Escape")
        terminal.wait_for("Interrupted")
        for prompt, shown in (
            ("two", "second"),
            ("three", "third"),
            ("/effort medium", "effort level to medium"),
            ("four", "fourth"),
        ):
            terminal.send(prompt)
            terminal.wait_for(shown)
            terminal.let_turn_end()
        assert [effort(each) for each in terminal.requests] == ["low", "medium", "low", "medium"]


def test_explore_runs_on_the_next_cheaper_model_unless_the_call_names_one(host):
    tasks = {"plain": [], "named": [], "general": []}
    calls = [agent("plain", "Explore"), agent("named", "Explore", model="opus"), agent("general")]
    run = host.run("look", by_task(main=calls, **tasks), env=LEAN, args=ARGS)
    families = {task_of(r, tasks): r["model"].split("-")[1] for r in run.requests}
    assert families == {"main": "opus", "plain": "sonnet", "named": "opus", "general": "opus"}
    assert (actions().count("cheaper"), faults()) == (1, [])


@pytest.mark.parametrize(("model", "is_thinned"), [("opus-5-6", True), ("sonnet-4-5", False)])
def test_a_read_keeps_every_tenth_number_where_an_edit_works_after_a_resume(
    host, model, is_thinned
):
    file, args = host.work / "a.go", (*ARGS, "--model", f"claude-{model}")
    file.write_text("\n".join(f"\t{n}\tline" for n in range(101, 126)))
    read = tool("Read", file_path=str(file), offset=7)
    run = host.run("look", [read], env=LEAN, args=args)
    numbers, lines = zip(
        *(n.split("\t", 1) for n in run.tool_results[0]["content"].split("\n")[:19]), strict=True
    )
    assert "\n".join(lines) == file.read_text().split("\n", 6)[-1]
    assert [int(n) for n in numbers if n] == ([7, 10, 20] if is_thinned else [*range(7, 26)])

    edit = tool("Edit", file_path=str(file), old_string="\t112\tline", new_string="changed")
    args += ("--resume", run.result["session_id"])
    resumed = host.run("edit", [edit], env=LEAN, args=args)
    assert "\t111\tline\nchanged\n\t113" in file.read_text()
    assert keeps_cache([*run.requests, *resumed.requests]) and faults() == []

"""Folds and recall on the real host, headless. test_folds_in_terminal.py has what needs a user."""

import json
import signal
import sys
import threading

import pytest

from tests.support import redactors, resident, scripted_claude
from tests.support.governed import (
    FIRST,
    OVER_CEILING,
    OVER_PROMPT,
    PREFIX,
    RECALL,
    compactions,
    digest_in,
    echo,
    methods,
    sent,
    summaries,
    users_words,
)
from tests.support.hooks import actions, faults, ledger
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT
from tokeneconomizer.lab import driver

ARGS = ("--allowedTools", "Bash,Skill,Workflow")


def resuming(run, *more):
    return (*ARGS, "--resume", run.result["session_id"], *more)


def printing(word):
    """The word is in the result alone, and too far from its end for the digest to list it."""
    return tool("Bash", command=f"echo {word[:2]}''{word[2:]}; seq 30")


def converse(host, prompts, steps, env=None):
    """Several prompts in one process. Returns the requests."""
    command = [host.program, *ARGS, "--plugin-dir", str(ROOT)]
    with scripted_claude.scripted_api(steps) as (url, requests):
        environment = scripted_claude.sealed_env(host.home, url) | host.env(env)
        driver.converse(command, prompts, host.work, environment, 300)
    return requests


def test_after_two_folds_and_a_kill_a_resume_and_a_fork_have_it_all(host, model, te):
    skill = host.work / ".claude/skills/ship/SKILL.md"
    redactors.write(skill, "---\nname: ship\ndescription: Ships.\n---\nAlways tag first.")
    first = (
        (PREFIX, tool("Skill", skill="ship")),
        (PREFIX, printing("apple")),
        (OVER_PROMPT, say("one")),
    )
    began = host.run(FIRST, model.play(*first), args=ARGS)
    steps = model.play((30_000, printing("pear")), (OVER_PROMPT, say("two")))
    second = host.run("Do not push.", steps, args=resuming(began))
    kill = tool("Bash", command="sleep 0.5; kill -9 $CLAUDE_PID")
    third = host.run("Now the till.", model.play((30_000, kill)), args=resuming(began))
    assert third.process.returncode == -signal.SIGKILL
    assert summaries(second.requests + third.requests) == []
    assert compactions() == [("plugin", "prompt", OVER_PROMPT, 30_000)] * 2

    for more in (("--fork-session",), ()):
        recalls = tool(RECALL, query="apple") + tool(RECALL, query="pear")
        run = host.run("Go on.", model.play((30_000, recalls)), args=resuming(began, *more))
        request = run.requests[0]
        assert users_words(digest_in(request)) == [FIRST, "Do not push."]
        assert request["messages"][0] == third.requests[0]["messages"][0]  # so the cache holds
        for once in (FIRST, "Now the till.", "Always tag first."):
            assert sent(request).count(once) == 1
        assert "apple" not in sent(request)
        assert "| apple" in sent(run.requests[1]) and "| pear" in sent(run.requests[1])
        assert "| apple" in te("recall", "apple", "--session", run.result["session_id"]).stdout
    assert [r["by"] for r in ledger("recall")] == ["model", "model", "person"] * 2
    assert (methods(), faults()) == (["fold", "fold"], [])


def test_thirty_folds_in_a_row_stay_level_and_keep_every_instruction(host, model):
    said = [f"Rule {number}: never touch part {number}." for number in range(31)]
    turns = (
        [
            (30_000, tool("Bash", command=f"seq -f 'turn_{turn}_line_%g' 200")),
            (OVER_PROMPT, say(f"Part {turn} is done. " * 200)),
        ]
        for turn in range(31)
    )
    requests = converse(host, said, model.play(*(step for each in turns for step in each)))
    sizes = [len(digest_in(request).encode()) for request in requests[30::2]]
    assert (len(requests), methods(), faults()) == (62, ["fold"] * 30, [])
    assert users_words(digest_in(requests[-1])) == said[:-1]
    assert 23_000 < min(sizes) <= max(sizes) < 28_500


def test_recall_does_not_return_what_a_hook_redacted(host, model, te):
    secret = redactors.secret("user")
    redactors.write(host.config / "settings.json", {"hooks": redactors.hooks("user")})
    (host.work / "env").write_text(f"token {secret}")
    steps = model.play((PREFIX, tool("Bash", command="cat env")), (OVER_PROMPT, say("seen")))
    began = host.run(FIRST, steps)
    recalls = tool(RECALL, query="token") + tool(RECALL, query=secret[:-1])
    run = host.run("What was it?", model.play((30_000, recalls)), args=resuming(began))
    found, missed = (result["content"] for result in run.tool_results[-2:])
    assert "| token [hidden]" in str(found) and "Nothing that was folded" in str(missed)
    assert secret not in json.dumps(run.requests) + te("recall", "token").stdout
    assert methods() == ["fold"]


def test_a_users_precompact_hook_that_blocks_stops_the_fold(host, model):
    block = {"hooks": [{"type": "command", "command": "echo not now >&2; exit 2"}]}
    redactors.write(host.config / "settings.json", {"hooks": {"PreCompact": [block]}})
    steps = model.play((PREFIX, printing("apple")), *[(100_000, say("done"))] * 3)
    requests = converse(host, [FIRST, "Second.", "Third."], steps)
    assert (len(requests), summaries(requests), compactions(), faults()) == (4, [], [], [])
    assert "apple" in sent(requests[-1]) and not digest_in(requests[-1])
    assert actions("compaction")[1:] == ["asked", "backed_off"]


def test_where_python_dies_before_a_fold_the_conversation_stays_whole(host, model, sealed):
    steps = model.play((PREFIX, printing("apple")), *[(OVER_PROMPT, say("done"))] * 2)
    python = resident.spoiled(sealed, "mod.compacting", "dies")
    requests = converse(host, [FIRST, "Second."], steps, python.env)
    assert (len(requests), summaries(requests), faults()) == (3, [], ["process_died"])
    assert "apple" in sent(requests[2]) and not digest_in(requests[2])


@pytest.mark.parametrize("size", [OVER_PROMPT, OVER_CEILING], ids=["a fold", "a summary"])
def test_where_python_dies_at_the_end_of_one_no_word_is_lost(host, model, sealed, size):
    ending = (30_000 if size == OVER_CEILING else size, say("one"))
    steps = model.play(
        (PREFIX, echo()), (size, echo()), ending, (30_000, echo()), (OVER_PROMPT, say("two"))
    )
    python = resident.spoiled(sealed, "mod.compacted", "dies")
    requests = converse(host, [FIRST, "Second.", "Third."], steps, python.env)
    assert len(summaries(requests)) == (size == OVER_CEILING) and faults() == ["process_died"]
    assert users_words(digest_in(requests[-1])) == [FIRST, "Second."]


def test_with_a_ledger_that_cannot_be_written_nothing_is_compacted(host, model, sealed, te):
    began = host.run(FIRST, model.growing_to(OVER_PROMPT))
    (sealed / "te/ledger").rename(sealed / "ledger")
    (sealed / "te/ledger").touch()
    steps = model.play((OVER_CEILING, echo()), (OVER_CEILING, say("done")))
    run = host.run("Second.", steps, args=resuming(began))
    assert (len(run.requests), summaries(run.requests), digest_in(run.requests[-1])) == (2, [], "")
    assert "nothing is folded" in " ".join(te("doctor", status=1).output.split())


def test_where_recall_is_denied_nothing_is_folded(host, model, te):
    began = host.run(FIRST, model.growing_to(OVER_PROMPT))
    run = host.run("Second.", model.play(), args=resuming(began, "--disallowedTools", RECALL))
    assert (len(run.requests), digest_in(run.requests[0]), faults()) == (1, "", [])
    assert "did not allow the recall tool" in " ".join(te("doctor").output.split())


def test_haiku_is_folded_before_it_costs_more(host, model):
    steps = model.play((PREFIX, echo()), (85_000, say("grown")))
    args = (*ARGS, "--model", "claude-haiku-5-5")
    began = host.run(FIRST, steps, args=args)
    host.run("Second.", model.play(), args=(*args, "--resume", began.result["session_id"]))
    assert compactions() == [("plugin", "prompt", 85_000, PREFIX)]


WORKFLOW = "export const meta = {name: 'count', description: 'Counts'}\nawait agent('Count files')"
LAUNCHES = {
    "a subagent": tool("Agent", description="count", prompt="Count files", run_in_background=True),
    "a workflow's agent": tool("Workflow", script=WORKFLOW),
}


@pytest.mark.parametrize("launch", LAUNCHES)
def test_an_agent_at_work_is_neither_compacted_nor_waited_for(host, model, launch):
    # The user's own hook keeps the window lowered while the agent takes its steps.
    slow = {"hooks": [{"type": "command", "command": "sleep 1"}]}
    redactors.write(host.config / "settings.json", {"hooks": {"UserPromptSubmit": [slow]}})
    main = model.play(
        (PREFIX, LAUNCHES[launch]), (OVER_PROMPT, say("started")), (30_000, say("ok"))
    )
    agents, has_folded = [], threading.Event()

    def answer(request):
        if digest_in(request):
            has_folded.set()
        if digest_in(request) or FIRST in sent(request):
            return main(request)
        agents.append(request)
        wait = tool("Bash", command=f"sleep 0.2 # {len(agents)}")
        return model.at(OVER_CEILING, say("none") if has_folded.is_set() else wait)

    requests = converse(host, [FIRST, "Second."], answer)
    assert (summaries(requests), methods(), faults()) == ([], ["fold"], [])
    assert len(agents) > 3 and len(agents[-1]["messages"]) >= 2 * len(agents) - 1


def test_a_subagents_dev_server_does_not_stop_a_fold(host, model):
    serve = f"{sys.executable} -c 'import time; time.sleep(20)'"
    steps = model.play(
        (PREFIX, tool("Agent", description="serve", prompt="Serve", run_in_background=False)),
        (PREFIX, tool("Bash", command=serve, run_in_background=True)),
        (PREFIX, say("It is serving.")),
        (OVER_PROMPT, say("started")),
    )
    requests = converse(host, [FIRST, "Second."], steps)
    assert "It is serving." in digest_in(requests[4]) and methods() == ["fold"]


def test_the_hosts_own_window_is_recorded_and_never_the_lowered_one(host, model):
    steps = model.play((PREFIX, echo()), (OVER_PROMPT, say("one")), (30_000, say("two")))
    converse(host, [FIRST, "Go on."], steps, {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"})
    assert [(r["tokens"], r["reason"]) for r in ledger("window")] == [(167_000, "model-default")]
    assert (methods(), ledger("summary"), ledger("continuation"), faults()) == (
        ["fold"],
        [],
        [],
        [],
    )


def test_a_host_that_waits_for_a_refusal_is_recorded_with_its_whole_window(host, model):
    steps = model.play((PREFIX, echo()), (190_000, echo()), (191_000, say("done")))
    args = (*ARGS, "--model", "claude-haiku-4-5")
    run = host.run(FIRST, steps, args=args, env={"TE_PROFILE": "lossless"})
    assert (len(run.requests), summaries(run.requests)) == (3, [])
    assert [(r["tokens"], r["reason"]) for r in ledger("window")] == [(200_000, "auto")]

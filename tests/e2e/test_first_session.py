"""The real host on a machine with no `sh` on PATH, where Python is missing or not yet set up."""

import json

import pytest

from tests.support import other_platforms as machine
from tests.support.governed import (
    FIRST,
    OVER_PROMPT,
    PREFIX,
    RECALL,
    Model,
    digest_in,
    echo,
    keeps_cache,
    sent,
    size,
    summaries,
    users_words,
    whole,
)
from tests.support.history import passing_tests
from tests.support.hooks import faults, ledger, write_settings
from tests.support.scripted_claude import say, tool

RARE = {"Workflow", "ScheduleWakeup", "ReportFindings", "ListAgents"}
MEND = "Run `curl -LsSf https://astral.sh/uv/install.sh | sh`, then start a new session."


@pytest.fixture
def programs(sealed, host, monkeypatch):
    folder = machine.only_programs(sealed / "programs", "bash", "cat")
    monkeypatch.delenv("TE_PYTHON")
    env = host.env
    host.env = lambda extra=None: env({"PATH": str(folder), **(extra or {})})
    return folder


@pytest.fixture
def end_set_up(programs):
    machine.only_programs(programs, python3=machine.PYTHON)
    hold = machine.offline_uv(programs)

    def end():
        hold.unlink(missing_ok=True)
        machine.wait_for(machine.set_up_note().exists)

    yield end
    end()


def long_output(host):
    (host.work / "out.txt").write_text(passing_tests(100))
    machine.program(host.work / "pytest", "cat out.txt")
    return tool("Bash", command="./pytest -v")


def text(terminal):
    return " ".join(terminal.screen().split())


def turn(terminal, prompt, reply):
    terminal.send(prompt)
    terminal.wait_for(reply)
    terminal.let_turn_end()


def doctor(te, status=0):
    findings = json.loads(te("doctor", "--json", status=status).output)["findings"]
    return {f["check"]: f"{f['status']} {f['text']}" for f in reversed(findings)}


def test_the_first_session_defers_at_once_and_does_the_rest_once_it_is_set_up(
    host, end_set_up, monkeypatch, te
):
    model = Model(monkeypatch)
    steps = [(PREFIX, say("reply 1")), (PREFIX, long_output(host)), (OVER_PROMPT, say("reply 2"))]
    steps += [(PREFIX, tool(RECALL, query="100 passed")), (PREFIX, say("reply 3"))]
    with host.terminal(model.play(*steps)) as terminal:
        turn(terminal, FIRST, "reply 1")
        end_set_up()
        turn(terminal, "Run the tests.", "reply 2")
        turn(terminal, "And now?", "reply 3")
        shown = text(terminal)
    first, _, with_output, folded, recalled = requests = terminal.requests
    assert not RARE & whole(first).keys() and set(sent(first).split("\n")) >= RARE
    assert keeps_cache(requests[:3])
    assert "100 passed" in sent(with_output) and "PASSED" not in sent(with_output)
    assert users_words(digest_in(folded))[0] == FIRST and summaries(requests) == []
    assert "100 passed" in sent({"messages": recalled["messages"][-2:]})
    assert sorted(r["reason"] for r in ledger("prompt")) == ["mode_soft", "mode_soft", "no_python"]
    assert (shown.count("setting itself up"), "error" in shown, faults()) == (1, False, [])
    [deferral] = ledger("deferral")
    assert deferral["tools"].keys() >= RARE
    assert [record["source"] for record in ledger("session")] == ["late", "compact"]
    said = doctor(te)
    assert said["governor"].startswith("ok Profile balanced: deferral of rare tools, pointers")
    assert said["compression"].startswith("ok On: in the latest session it shortened 1 of 1")


@pytest.mark.parametrize("search", ["true", "false"])
def test_a_first_turn_is_joined_in_its_middle_and_keeps_its_cache(host, end_set_up, search):
    env = {"ENABLE_TOOL_SEARCH": search}
    steps = [lambda _: end_set_up() or echo(), long_output(host), say("done")]
    run = host.run("Run the tests.", steps, env=env)
    assert "PASSED" not in run.tool_results[-1]["content"] and ledger("window")
    again = ["--allowedTools", "Bash", "--resume", run.result["session_id"]]
    assert keeps_cache(run.requests + host.run("More.", env=env, args=again).requests)
    assert (len(ledger("prompt")), len(ledger("tool_output")), faults()) == (2, 2, [])
    if search == "true":
        absent = host.run("Run the tests.", plugin=None)
        assert size(run.requests[0]) < 0.72 * size(absent.requests[0])


def test_without_tool_search_recall_comes_with_the_first_fold(host, end_set_up, monkeypatch):
    model, env = Model(monkeypatch), {"ENABLE_TOOL_SEARCH": "false"}
    began = host.run(FIRST, model.growing_to(OVER_PROMPT), env=env)
    end_set_up()
    again = ["--allowedTools", "Bash", "--resume", began.result["session_id"]]
    [folded] = host.run("More.", model.play(), env=env, args=again).requests
    assert users_words(digest_in(folded)) == [FIRST] and RECALL in whole(folded)


def test_a_session_that_ended_before_its_set_up_is_resumed_with_its_cache(host, end_set_up, te):
    began = host.run("Hello.")
    again = ["--allowedTools", "Bash", "--resume", began.result["session_id"]]
    waiting = host.run("Again.", args=again)
    assert doctor(te)["governor"] == "note The latest session had no Python yet."
    end_set_up()
    requests = began.requests + waiting.requests + host.run("More.", args=again).requests
    assert keeps_cache(requests) and not RARE & whole(requests[-1]).keys()
    assert (len(ledger("deferral")), faults()) == (1, [])


@pytest.mark.parametrize("python", [None, machine.OLD_PYTHON], ids=["none", "3.9"])
def test_with_no_python_that_will_do_tools_are_deferred_and_that_is_said_once(
    host, programs, python, te
):
    if python:
        machine.only_programs(programs, python3=python, **{"python3.9": python})
    with host.terminal([echo(), say("reply 1"), echo(), say("reply 2")]) as terminal:
        turn(terminal, "First.", "reply 1")
        turn(terminal, "Second.", "reply 2")
        shown = text(terminal)
        terminal.send("/tokeneconomizer usage")
        terminal.wait_until(lambda: text(terminal).count("It found no Python") == 2)
    assert shown.count(f"It found no Python 3.11 or newer. {MEND}") == 1
    assert shown.lower().count("tokeneconomizer") == 1 and "error" not in shown
    assert len(terminal.requests) == 4 and not RARE & whole(terminal.requests[0]).keys()
    assert [r["reason"] for r in ledger("prompt")] == ["no_python", "no_python", "slash_command"]
    assert faults() == ["environment_missing"]
    assert (
        doctor(te, status=1)["governor"]
        == "problem The latest session had no Python (environment_missing)."
    )


def test_with_no_python_the_users_switch_still_holds(host, programs):
    write_settings("[context]\ndefer_tools = false")
    assert whole(host.run("Hello.").requests[0]).keys() >= RARE

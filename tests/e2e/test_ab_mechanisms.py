"""Each mechanism, switched on alone, fires on the real host, and none of the others does."""

import os
import time

import pytest

from tests.support import trials
from tests.support.governed import (
    OVER_CEILING,
    OVER_PROMPT,
    PREFIX,
    Model,
    agent,
    by_task,
    write_skill,
)
from tests.support.hooks import write_settings
from tests.support.model_server import model_server
from tests.support.pages import page, paragraphs
from tests.support.scripted_claude import say, scripted_api, tool
from tokeneconomizer.claude.trim import changes
from tokeneconomizer.claude.trim.trims import DENY, Entry
from tokeneconomizer.guards import facts
from tokeneconomizer.lab.ab import evidence, score
from tokeneconomizer.lab.ab.arms import TRIED
from tokeneconomizer.lab.ab.attempt import Job, Runner
from tokeneconomizer.lab.ab.sources import Sources
from tokeneconomizer.lab.ab.tasks import TaskTurn
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.lab.session import clock

PASSING = "".join(f"test_orders.py::test_total[{n}] PASSED [{n:3}%]\n" for n in range(100))
PRINTED = {
    "pytest": f"{'=' * 9} test session starts {'=' * 9}\n{PASSING}{'=' * 9} 100 passed in 1s ===\n",
    "curl": page(f"<h1>Tides</h1>{paragraphs(6)}"),
}
# What each of these needs the model to do, in a task of its own.
SET_OFF_BY = {
    "listings": [],
    "low-effort": [],
    "lifetime": [],
    "keep-warm": [tool("Bash", command="true")],
    "thin-numbers": [tool("Read", file_path="README")],
    "skill-pointer": [tool("Skill", skill="ship", args=each) for each in ("one", "two")],
    "agent-deferral": [agent("look")],
    "cheap-explore": [agent("look", "Explore")],
    "stagger": [agent("slow") + agent("slow")],
}
# tests/lab/ab has the cold cache.
ALONE = [name for name in TRIED if name not in ("cold-cache", *SET_OFF_BY)]
NEEDS = {"web": "compression", "carry-over": "compaction", "summary-guidance": "compaction"}


@pytest.mark.parametrize("mechanism", ALONE)
def test_a_mechanism_fires_alone(tmp_path, monkeypatch, mechanism):
    repo, programs = tmp_path / "repo", tmp_path / "programs"
    trials.commit(repo, {"README": "Orders\n"})
    facts.store(str(repo), [{"failed": "python", "works": "python3", "learned": 1}])
    changes.apply([Entry(DENY, "WebSearch")])
    programs.mkdir()
    for name, text in PRINTED.items():
        (programs / name).write_text(f"#!/bin/sh\ncat <<'END'\n{text}\nEND\n")
        (programs / name).chmod(0o700)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")

    # One task that gives every mechanism something to do.
    lines = ["pytest -v", "curl http://example.com/tides", *["echo oops; false"] * 3]
    *steps, last = (tool("Bash", command=line) for line in lines)
    model = Model(monkeypatch).play(
        *((PREFIX, step) for step in steps), (OVER_CEILING, last), (30_000, say("done"))
    )
    source = Sources(tmp_path).get(str(repo), "")
    job = Job("all", "What is a closure in JavaScript?", source, "", "", ["Bash"], [], 90)
    design = Design(mechanism=mechanism)
    with trials.route(model, scripted_api) as requests, model_server():
        result = Runner(design.model).attempt(job, design.arms[1], lambda _: False)

    found = evidence.of_outputs(result.outputs)
    assert (result.failure, found.faults()) == (None, {})
    expected = {mechanism, NEEDS.get(mechanism)} - {None, "trims"}
    assert score.fired(found.records).keys() == expected
    assert result.details["trimmed"] == (mechanism == "trims")
    assert all(("WebSearch" in str(r)) == (mechanism != "trims") for r in requests[:1])


def late_reply():
    time.sleep(1)  # for a sibling to start meanwhile
    yield say("done")


@pytest.mark.parametrize("mechanism", SET_OFF_BY)
def test_a_mechanism_fires_alone_and_its_arm_costs_what_was_billed(sealed, tmp_path, mechanism):
    trials.commit(tmp_path / "repo", {"README": "Orders\n" * 200})
    write_skill(sealed / "home" / ".claude", "ship", "Ships.", "Check it, then tag it. " * 50)
    write_settings('[cache]\nlifetime = "1h"')
    source = Sources(tmp_path).get(str(tmp_path / "repo"), "")
    job = Job("one", "Go on. " * 12_000, source, "", "", ["Bash", "Skill", "Agent"], [], 90)
    design = Design(mechanism=mechanism)
    model = by_task(main=SET_OFF_BY[mechanism], look=[], slow=late_reply())
    with clock.running() as moved, trials.route(model, clock=moved) as exchanges:
        runner = Runner(design.model)
        runner.user.plugins.append(moved.options[1])
        moved.during_next_tool(330)
        result = runner.attempt(job, design.arms[1], lambda _: False)

    found = score.figures(evidence.of_outputs(result.outputs), [])
    assert (result.failure, found.faults, found.fired) == (None, {}, {mechanism: 1})
    assert found.turns == len(exchanges) - (mechanism == "keep-warm")
    assert found.counts["cache_read"] == sum(e.usage["cache_read_input_tokens"] for e in exchanges)


@pytest.mark.parametrize("mechanism", ["compaction", "carry-over"])
def test_a_fold_tests_compaction_and_not_what_follows_a_summary(tmp_path, monkeypatch, mechanism):
    trials.commit(tmp_path / "repo", {"README": "Orders\n"})
    source = Sources(tmp_path).get(str(tmp_path / "repo"), "")
    prompts = [TaskTurn(prompt="Build it."), TaskTurn(prompt="Now ship it.")]
    job = Job("two", "", source, "", "", ["Bash"], [], 90, prompts=prompts)
    design = Design(mechanism=mechanism)
    with trials.route(Model(monkeypatch).growing_to(OVER_PROMPT), scripted_api):
        result = Runner(design.model).attempt(job, design.arms[1], lambda _: False)

    found = score.figures(evidence.of_outputs(result.outputs), [])
    assert (found.folds, found.summaries, found.fired) == (1, 0, {"compaction": 1})
    assert found.usage_known

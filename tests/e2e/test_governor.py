"""The governor on the real host, which does the deferring and the compacting."""

import json

import pytest

from tests.contract import surface
from tests.support import resident
from tests.support.governed import (
    FIRST,
    MODEL,
    OVER_CEILING,
    OVER_PROMPT,
    PREFIX,
    RECALL,
    answered,
    asks_for_summary,
    compactions,
    digest_in,
    echo,
    methods,
    sent,
    size,
    summaries,
    users_words,
    whole,
)
from tests.support.hooks import actions, faults, ledger, write_settings
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT, claude_bin
from tokeneconomizer.claude import tools, window
from tokeneconomizer.governor import briefing

ARGS = ("--allowedTools", "Bash")
RARE = {"Workflow", "ScheduleWakeup", "ReportFindings", "ListAgents"}
AT_CEILING = ("plugin", "ceiling", answered(OVER_CEILING), 30_000)


def resuming(run, *more):
    return (*ARGS, "--resume", run.result["session_id"], *more)


def test_the_first_request_is_smaller_and_a_deferred_tool_loads_with_the_cache_kept(host):
    [absent] = host.run("look", plugin=None).requests
    assert {name: size(whole(absent)[name]) for name in RARE} == pytest.approx(
        {name: tools.LARGE[name] for name in RARE}, rel=0.02
    )
    steps = [tool("ToolSearch", query="select:ListAgents"), tool("ListAgents"), say("done")]
    run = host.run("look", steps)
    first, *_, last = run.requests
    assert size(first) <= 0.62 * size(absent)
    assert whole(absent).keys() - whole(first).keys() == RARE
    assert (whole(last), last["system"]) == (whole(first), first["system"])
    assert not any(result.get("is_error") for result in run.tool_results)
    assert len(run.tool_results) == 2
    [record] = ledger("deferral")
    assert (record["tools"].keys(), faults()) == (RARE, [])


def test_without_tool_search_nothing_is_deferred_or_booked(host):
    run = host.run("look", env={"ENABLE_TOOL_SEARCH": "false"})
    assert whole(run.requests[0]).keys() >= RARE
    assert ledger("deferral") == faults() == []


def test_a_prompt_folds_and_a_resume_and_a_fork_go_on_from_there(host, model):
    began = host.run(FIRST, model.growing_to(OVER_PROMPT))
    write_settings("[context]\ndefer_tools = false")  # for new conversations only

    second = host.run("Now the cart.", model.play((30_000, say("ok"))), args=resuming(began))
    [after] = second.requests
    assert whole(after) == whole(began.requests[0]) and RECALL in whole(after)
    assert FIRST in json.dumps(after) and "Now the cart." in json.dumps(after)
    assert "To stop:" not in json.dumps(after) and "do not call" not in sent(after)
    assert compactions() == [("plugin", "prompt", OVER_PROMPT, 30_000)]

    # The same size again is now less above the last compaction than the threshold.
    steps = model.play((OVER_CEILING, echo()), (OVER_CEILING + 10_000, echo()), (31_000, say("ok")))
    fork = host.run("Now the till.", steps, args=resuming(began, "--fork-session"))
    assert summaries(fork.requests) == [2] and "do not call" not in sent(fork.requests[0])
    assert whole(fork.requests[0]) == whole(after)
    assert briefing.SUMMARY_GUIDANCE in json.dumps(fork.requests[2]["messages"][-2:])
    assert json.dumps(fork.requests[-1]).count(FIRST) == 1
    assert users_words(digest_in(fork.requests[-1])) == [FIRST, "Now the cart.", "Now the till."]
    assert methods() == ["fold", "summary"]

    [resumed] = host.run("Go on.", model.play(), args=resuming(began)).requests
    assert whole(resumed) == whole(after)
    assert json.dumps(resumed).count(FIRST) == 1
    assert ([r["reason"] for r in ledger("deferral")], faults()) == (
        ["rarely_called", "forked"],
        [],
    )


def test_a_long_turn_is_compacted_once_and_no_command_sees_the_window(host, model):
    look = f'echo "window=${window.VARIABLE}."'
    steps = model.play(
        (PREFIX, tool("Bash", command="ls missing")),
        (OVER_CEILING, echo() + tool("Bash", command=f"sleep 0.3; {look}")),
        (30_000, tool("Bash", command=look) + tool(RECALL, query="missing")),
    )
    run = host.run(FIRST, steps)
    assert summaries(run.requests) == [2]
    assert sent(run.requests[-1]).count("\nwindow=.") == 2
    last = json.dumps(run.requests[-1])
    assert FIRST in last and "Nothing is recalled." in last and "No such file" in last
    assert RARE.isdisjoint(whole(run.requests[0]))
    assert (compactions(), faults()) == ([AT_CEILING], [])
    assert not (host.config / "settings.json").exists()


@pytest.mark.parametrize(
    "chosen",
    [
        {"settings": {"autoCompactWindow": 500_000}},
        {"settings": {"modelSettings": {MODEL: {"autoCompactWindow": 500_000}}}},
        {"settings": {"autoCompactEnabled": False}},
        {"env": {window.VARIABLE: "500k"}},
        {"env": {"DISABLE_AUTO_COMPACT": "1"}},
        {"args": ("--autocompact", "500k")},
        {"args": ("--managed-settings", '{"autoCompactWindow": 500000}')},
    ],
    ids=str,
)
def test_the_users_own_choice_wins(host, model, chosen):
    (host.config / "settings.json").write_text(json.dumps(chosen.get("settings", {})))
    args = (*ARGS, *chosen.get("args", ()))
    run = host.run(FIRST, model.long_turn(), args=args, env=chosen.get("env"))
    assert (len(run.requests), actions("compaction"), faults()) == (3, ["offered_recall"], [])


def test_an_organisations_window_wins(host, model, monkeypatch):
    host.under_policy(monkeypatch, {"autoCompactWindow": 500_000})
    run = host.run(FIRST, model.long_turn())
    assert (len(run.requests), len(ledger("deferral")), faults()) == (3, 1, [])


def test_under_a_managed_deny_rule_nothing_is_compacted_and_the_command_hooks_do_the_rest(
    host, model, monkeypatch, sealed, te
):
    host.under_policy(monkeypatch, {"permissions": {"deny": ["Bash(rm *)"]}})
    python = resident.Python(sealed)
    run = host.run(FIRST, model.long_turn(), env=python.env)
    assert (summaries(run.requests), compactions()) == ([], [])
    assert (RARE | {RECALL}).isdisjoint(whole(run.requests[0]))
    assert (len(ledger("prompt")), len(ledger("tool_output")), faults()) == (1, 3, [])
    assert len(python.starts()) >= 10  # each hook starts one, so the mod did not hear them
    grown = host.run(FIRST, model.growing_to(OVER_PROMPT))
    [request] = host.run("Second.", model.play(), args=resuming(grown)).requests
    assert not (digest_in(request) or asks_for_summary(request))
    assert "organisation's policy" in " ".join(te("doctor").output.split())


def test_a_conversation_begun_with_858b029_keeps_its_tools(host, sealed):
    surface.restore("858b029", sealed)
    (host.config / "settings.json").unlink()  # its trims deny one of them
    write_settings("")
    lean = "0000000c-7a4d-4e9b-8c5f-1d2e3f4a5b6c"
    request = host.run("Go on.", args=(*ARGS, "--resume", lean)).requests[-1]
    assert "Bash" in whole(request) and (RARE | {"Agent"}).isdisjoint(whole(request))


def test_a_nested_claude_does_not_take_the_outer_ones_window_for_the_users(host, model):
    inherited = {window.VARIABLE: "100000", "TE_WINDOW": "100000", "TE_MOD": "1 tokeneconomizer"}
    steps = model.play(
        (PREFIX, echo()), (90_000, echo()), (OVER_CEILING, echo()), (30_000, say("."))
    )
    assert summaries(host.run(FIRST, steps, env=inherited).requests) == [3]
    assert compactions() == [AT_CEILING]


def test_after_a_summary_that_fails_the_turn_goes_on_and_the_governor_backs_off(host, model):
    model.summary = ""
    steps = model.play((PREFIX, echo()), *[(OVER_CEILING, echo())] * 3, (OVER_CEILING, say("end")))
    run = host.run(FIRST, steps)
    assert run.result["result"] == "end"
    assert not any(map(asks_for_summary, run.requests[-3:]))
    assert actions().count("backed_off") == 1
    assert compactions() == []


def test_te_install_carries_the_mod_and_beside_the_plugin_only_one_governs(host, model, te):
    te("install")
    for count, plugin in enumerate((None, ROOT), 1):
        run = host.run(FIRST, model.long_turn(), plugin=plugin)
        assert json.dumps(run.requests[-1]).count(FIRST) == 1
        assert compactions() == [AT_CEILING] * count
        assert RECALL in whole(run.requests[0]) and RECALL in digest_in(run.requests[-1])
    assert "backed_off" not in actions()
    assert (len(ledger("deferral")), faults()) == (2, [])


def agent(**options):
    return tool("Agent", description="count", prompt="Count the files", **options)


def test_a_subagents_own_compaction_is_not_told_the_users_instructions(host, model):
    steps = model.play(
        (PREFIX, agent(run_in_background=False)),
        (PREFIX, echo()),
        (150_000, echo()),
        (PREFIX, say("none")),
    )
    run = host.run(FIRST, steps, env={window.VARIABLE: "100000"})
    [at] = summaries(run.requests)
    assert FIRST not in json.dumps(run.requests[at + 1])
    assert compactions() == faults() == []


def test_lean_defers_the_agent_tool_and_sends_its_brief_once(host):
    [request] = host.run("look", env={"TE_PROFILE": "lean"}).requests
    assert tools.AGENT not in whole(request)
    assert json.dumps(request).count(briefing.FEWER_STEPS) == 1


def test_the_hosts_own_compaction_is_recorded_as_its_own(host, model):
    limit = 367_000
    steps = model.play((PREFIX, echo()), (limit - 2_000, echo()), (limit, echo()), (30_000, echo()))
    run = host.run(FIRST, steps, env={"TE_PROFILE": "lossless"})
    assert summaries(run.requests) == [3]
    assert [(cause, after) for cause, _, _, after in compactions()] == [("host", 30_000)]
    assert ledger("guard") == faults() == []


def test_a_host_without_mods_keeps_its_window_and_runs_the_command_hooks(host, model, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", claude_bin("2.1.240"))
    run = host.run(FIRST, model.long_turn(), args=(*ARGS, "--model", "claude-opus-4-6[1m]"))
    assert (len(run.requests), len(ledger("tool_output"))) == (3, 3)
    assert ledger("deferral") == faults() == []


def test_the_hosts_own_summary_gets_the_users_words_and_recall(host, model):
    steps = model.play(
        (PREFIX, echo()), (150_000, say("grown")), (30_000, tool(RECALL, query="hello"))
    )
    chosen = {window.VARIABLE: "100000"}
    began = host.run(FIRST, steps, env=chosen)
    run = host.run("Second.", steps, env=chosen, args=resuming(began))
    assert summaries(run.requests) == [0] and users_words(digest_in(run.requests[1])) == [FIRST]
    assert "| hello" in str(run.tool_results[-1]["content"])
    assert [(r["cause"], r["method"]) for r in ledger("compaction")] == [("host", "summary")]


def test_in_a_terminal_the_user_is_told_and_their_autocompact_then_wins(host, model):
    steps = model.play(
        (PREFIX, echo()),
        (OVER_PROMPT, say("first done")),
        (30_000, say("second done")),
        (OVER_CEILING * 2, say("third done")),
        (OVER_CEILING * 2, say("fourth done")),
    )
    with host.terminal(steps) as terminal:
        terminal.send(FIRST)
        terminal.wait_for("first done")
        terminal.send("/tokeneconomizer help")  # no request follows, so nothing is compacted
        terminal.wait_for("Add --help")
        terminal.send("Now the cart.")
        terminal.wait_for("second done")
        terminal.wait_for("folded 150,047 tokens to 30,000. Claude can recall the rest.")
        saved = host.config / "settings.json"
        terminal.send("/autocompact 900k")
        terminal.wait_until(lambda: saved.exists() and "900000" in saved.read_text())
        terminal.send("Now the till.")
        terminal.wait_for("third done")
        terminal.send("Now the rest.")
        terminal.wait_for("fourth done")
    assert tools.ASK not in whole(terminal.requests[0])
    assert summaries(terminal.requests) == []
    assert (compactions(), faults()) == ([("plugin", "prompt", answered(OVER_PROMPT), 30_000)], [])


def test_a_prompt_in_mid_turn_compacts_nothing_and_clear_starts_afresh(host, model):
    wait = tool("Bash", command="until [ -e go ]; do sleep 0.1; done")
    steps = model.play((PREFIX, echo()), (OVER_PROMPT, wait), (OVER_PROMPT, say("first done")))
    with host.terminal(steps) as terminal:
        terminal.send(FIRST)
        terminal.wait_until(lambda: len(terminal.requests) == 2)
        terminal.send("Use Postgres.")
        terminal.wait_until(lambda: len(ledger("prompt")) == 2 or "queued" in terminal.screen())
        (host.work / "go").touch()
        terminal.wait_for("first done")
        assert "Use Postgres." in json.dumps(terminal.requests[2])
        terminal.send("/compact")
        terminal.wait_for("Compacted")
        terminal.send("Now the cart.")
        terminal.wait_until(compactions)
        assert users_words(digest_in(terminal.requests[-1])) == [FIRST, "Use Postgres."]
        assert sent(terminal.requests[-1]).count("<folded-conversation>") == 1
        terminal.send("/clear")
        terminal.wait_until(lambda: "clear" in [record["source"] for record in ledger("session")])
        terminal.send("Something else.")
        terminal.wait_until(lambda: len(ledger("deferral")) == 2)
    assert summaries(terminal.requests) == [3]
    assert whole(terminal.requests[-1]).keys() == whole(terminal.requests[0]).keys()
    assert (compactions(), faults()) == ([("user", "manual", OVER_PROMPT, PREFIX)], [])

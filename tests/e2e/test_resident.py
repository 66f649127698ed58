"""The session's one Python process, in the real host: its life, its faults and its death."""

import json
import os
import shutil
import signal

import pytest

from tests.support import redactors, resident
from tests.support.governed import FIRST, OVER_CEILING, PREFIX, Model, compactions, echo, summaries
from tests.support.history import passing_tests
from tests.support.hooks import faults, ledger, write_settings
from tests.support.model_server import hangs, model_server
from tests.support.scripted_claude import say, tool
from tests.support.tools import ROOT

LONG = passing_tests(100)


def is_compressed(request):
    """Whether the request's latest result is."""
    latest = json.dumps(request["messages"][-3:])
    assert "100 passed" in latest
    return "PASSED" not in latest


def turn(terminal, number):
    terminal.send(f"Prompt number {number}.")
    terminal.wait_for(f"reply {number}")


def test_thirty_steps_start_python_three_times(host, sealed):
    python = resident.Python(sealed)
    inherited = {"TE_MOD": "1 other", "TE_STEPS": "1: 0 ", "TE_PROMPT": "1: answered "}
    steps = [tool("Bash", command=f"echo {n}" if n % 5 else f"ls {n}") for n in range(30)]
    host.run("work", steps, env=python.env | inherited)
    assert sorted(kind for kind, _ in python.starts()) == ["other", "other", "resident"]
    assert (len(ledger("prompt")), len(ledger("tool_output")), faults()) == (1, 30, [])
    assert ledger("usage") and not resident.is_running(*python.residents())


@pytest.mark.parametrize(
    ("how", "name"),
    [
        ("dies", "process_died"),
        ("dies after its work", "process_died"),
        ("garbles", "process_garbled"),
        ("garbles after its work", "process_garbled"),
    ],
)
def test_a_fault_at_a_prompt_leaves_one_outcome_and_the_command_hooks_stand_in(
    host, sealed, outputs, how, name
):
    python = resident.spoiled(sealed, "UserPromptSubmit", how)
    run = host.run("run the tests", [outputs(LONG), say("all pass")], env=python.env)
    assert run.result["result"] == "all pass" and is_compressed(run.requests[-1])
    assert [(r["outcome"], r["reason"]) for r in ledger("prompt")] == [("DIRECT SKIP", "mode_soft")]
    assert (faults(), len(ledger("tool_output"))) == ([name], 1)
    assert not resident.is_running(*python.residents())


def test_after_a_hang_the_hosts_window_stays_and_the_next_prompt_starts_a_new_one(
    host, sealed, monkeypatch
):
    python, model = resident.spoiled(sealed, "mod.response", "hangs"), Model(monkeypatch)
    steps = [(PREFIX, echo()), (OVER_CEILING, echo()), (OVER_CEILING, say("reply 1"))]
    with host.terminal(model.play(*steps, (30_000, say("reply 2"))), env=python.env) as terminal:
        terminal.send(FIRST)
        terminal.wait_for("reply 1")
        assert summaries(terminal.requests) == [] and not resident.is_running(*python.residents())
        turn(terminal, 2)
        terminal.wait_until(compactions)
    assert (summaries(terminal.requests), len(python.residents())) == ([], 2)
    assert (faults(), len(ledger("prompt"))) == (["deadline"], 2)


def test_one_that_was_killed_is_replaced_at_the_next_prompt_and_each_ends_with_the_host(
    host, sealed, outputs
):
    python = resident.Python(sealed)
    steps = [say("reply 1"), outputs(LONG), say("reply 2")]
    with host.terminal(steps, env=python.env) as terminal:
        turn(terminal, 1)
        terminal.wait_until(lambda: ledger("usage"))  # the turn has ended
        os.kill(*python.residents(), signal.SIGKILL)
        turn(terminal, 2)
        assert is_compressed(terminal.requests[-1])
        assert (faults(), len(ledger("prompt"))) == (["process_died"], 2)
        _, second = python.residents()
        assert resident.is_running(second)
        terminal.tmux("set-option", "remain-on-exit", "on")  # so that no hang-up ends it
        os.kill(int(terminal.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)
        terminal.wait_until(lambda: not resident.is_running(second), "its end", seconds=10)


def test_one_that_is_killed_during_a_command_leaves_its_output_to_the_command_hooks(
    host, sealed, outputs
):
    python = resident.Python(sealed)

    def kill(_request):
        return tool("Bash", command=f"sleep 0.3; kill -9 {python.residents()[0]}; sleep 0.3")

    run = host.run("look", [kill, outputs(LONG)], env=python.env)
    assert is_compressed(run.requests[-1])
    assert (len(ledger("tool_output")), faults()) == (2, ["process_died"])


def test_where_the_mod_cannot_start_python_output_is_compressed_and_the_doctor_tells(
    host, sealed, outputs, te
):
    run = host.run("run the tests", [outputs(LONG)], env=resident.Python(sealed, "exit 1").env)
    assert is_compressed(run.requests[-1])
    assert (faults(), len(ledger("prompt"))) == (["process_not_started"], 1)
    findings = json.loads(te("doctor", "--json", status=1).output)["findings"]
    [problem] = [finding["text"] for finding in findings if finding["status"] == "problem"]
    assert problem.startswith("The mod could not start Python")


def test_it_sees_the_plugins_settings_and_the_hosts_change(host, outputs):
    steps = [step for n in (1, 2, 3) for step in (outputs(LONG), say(f"reply {n}"))]
    with host.terminal(steps) as terminal:
        turn(terminal, 1)
        write_settings("[compression]\nenabled = false")
        turn(terminal, 2)
        (host.config / "settings.json").write_text('{"env": {"TE_ENFORCE": "off"}}')
        # The host takes a moment to see the file.
        for number in range(4, 40):
            terminal.send(f"Prompt number {number}.")
            terminal.wait_until(lambda sent=number - 1: len(ledger("prompt")) == sent)
            if ledger("prompt")[-1]["reason"] == "mode_off":
                break
    assert [is_compressed(terminal.requests[at]) for at in (1, 3)] == [True, False]
    assert (ledger("prompt")[-1]["reason"], faults()) == ("mode_off", [])


def test_an_update_in_place_is_taken_up_in_mid_turn(host, sealed, outputs):
    plugin, python = sealed / "plugin", resident.Python(sealed)
    for folder in ("hooks", ".claude-plugin", "tokeneconomizer"):
        shutil.copytree(ROOT / folder, plugin / folder)

    def update(_request):
        with (plugin / "tokeneconomizer" / "__init__.py").open("a") as file:
            print('__version__ = "9.9.9"', file=file)
        return echo()

    run = host.run("update", [update, outputs(LONG)], plugin=plugin, env=python.env)
    assert is_compressed(run.requests[-1]) and len(python.residents()) == 2
    assert (len(ledger("tool_output")), faults()) == (2, [])


def test_it_is_found_by_the_note_that_the_set_up_leaves(host, sealed, monkeypatch):
    python = resident.Python(sealed)
    (sealed / "te" / "state").mkdir(parents=True)
    (sealed / "te" / "state" / "python").write_text(python.env["TE_PYTHON"] + "\n")
    monkeypatch.delenv("TE_PYTHON")
    host.run("look")
    assert (len(python.residents()), len(ledger("deferral")), faults()) == (1, 1, [])


def test_esc_does_not_wait_for_a_local_model_and_leaves_one_outcome(host, sealed):
    python = resident.Python(sealed)
    with model_server() as server, host.terminal([say("reply 2")], env=python.env) as terminal:
        server.models["small:latest"] = hangs
        terminal.send("local: what is a closure")
        terminal.wait_until(lambda: server.chats)
        terminal.tmux("send-keys", "Escape")
        terminal.wait_until(faults, seconds=10)
        terminal.tmux("send-keys", "C-u")
        turn(terminal, 2)
    assert [record["reason"] for record in ledger("prompt")] == ["fault", "mode_soft"]
    assert (faults(), len(python.residents())) == (["cancelled"], 1)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("TE_MOD", "a policy refused the mod a variable. Tools are not deferred"),
        (
            "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
            "Folding is off, because in the latest session a policy",
        ),
    ],
)
def test_a_variable_that_is_refused_is_named_by_the_doctor(
    host, sealed, monkeypatch, te, name, said
):
    refusing = f'on("env.set", {{ name: "{name}" }}, () => ({{ deny: "no" }}));'
    args = ["--allowedTools", "Bash", "--plugin-dir", redactors.mod(sealed / "policy", refusing)]
    run = host.run(FIRST, Model(monkeypatch).long_turn(), args=args)
    assert (summaries(run.requests), set(faults())) == ([], {"variable_refused"})
    assert len(ledger("prompt")) == 1 and said in " ".join(te("doctor").output.split())

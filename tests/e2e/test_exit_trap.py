"""Each hazard of the EXIT trap, in bash and zsh, on a real host with no mod."""

import re
import time
from pathlib import Path

import pytest

from tests.support.hooks import faults, ledger, write_settings
from tests.support.host import Host
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool
from tests.support.tools import require


@pytest.fixture
def host(sealed):
    return Host(sealed, "2.1.240")


@pytest.fixture(params=["bash", "zsh"])
def run(host, request):
    """Runs the commands in one session, and returns what the model was sent for each."""
    write_pytest_suite(host.work, 60, last_fails=True)

    def commands(*steps, env=None, **options):
        steps = [tool("Bash", command=step) if isinstance(step, str) else step for step in steps]
        done = host.run(
            "go", steps, env={"SHELL": require(request.param), **(env or {})}, **options
        )
        assert faults() == []
        return [block["content"] for block in done.tool_results]

    return commands


def is_raw(text):
    return text.count("PASSED") == 59


def is_short(text):
    return "PASSED" not in text and "the total is off" in text and "1 failed" in text


def test_the_end_of_a_long_failing_run_reaches_the_model(host, run):
    write_pytest_suite(host.work, 900, last_fails=True)
    [sent] = run("pytest -v")
    assert len(sent.encode()) < 3_000
    assert sent.startswith("Exit code 1\n")
    assert is_short(sent)
    assert "test_order_total_includes_the_discount[899]" in sent
    original = Path(re.search(r"/\S*tool-results/te-\w+\.txt", sent)[0]).read_text()
    assert original.count("PASSED") == 899

    [cut] = run("pytest -v", env={"TE_DISABLE": "1"})
    assert "the total is off" not in cut
    [record] = ledger("tool_output")
    assert record["intercepted"]
    sizes = [record[key] for key in ("raw_bytes", "host_bytes", "sent_bytes")]
    assert sizes == [len(original), len(cut), len(sent)]


def test_exit_codes_survive_shell_options(run):
    strict, exits, traced, quiet = run(
        "set -euo pipefail; pytest -v",
        "pytest -v || exit 7",
        "set -x; pytest -v",
        "set -eux; true",
    )
    assert is_short(strict) and strict.startswith("Exit code 1\n")
    assert is_short(exits) and exits.startswith("Exit code 7\n")
    assert "__te" not in traced + quiet


def test_aliases_and_functions_named_like_builtins_are_not_run(host, run):
    names = ("read", "trap", "return", "printf", "test", ".")
    for rc_file in (".bashrc", ".zshrc"):
        aliases = "".join(f"alias {name}='echo MINE'\n" for name in names)
        (host.home / rc_file).write_text("read() { echo MINE; }\n" + aliases)
    tests = f"{require('pytest')} -v"  # with these aliases, this host loses its PATH
    quiet, failed = run(tool("Bash", command="echo hi", timeout=20_000), tests)
    assert quiet == "hi"
    assert is_short(failed) and "MINE" not in failed


def test_the_trap_is_neither_heard_nor_traced(host, run):
    commands = (
        "seq 500; ulimit -f 0; exit 3",
        "seq 500; ulimit -n 4; exit 3",
        "seq 500; set -r; exit 3",
        "seq 500; set -ev; exit 3",
        "seq 500; trap 'echo step' DEBUG; exit 3",
        "seq 500; exec 5>trace.log; BASH_XTRACEFD=5; set -x; exit 3",
    )

    def seen(**env):
        sent = [re.sub(r"\+.*", "", text) for text in run(*commands, env=env)]
        return sent, (host.work / "trace.log").read_text()

    assert seen() == seen(TE_DISABLE="1")


def test_users_files_and_pipes_get_raw_bytes(host, run):
    (host.work / "tasks").mkdir()
    run(
        "exec >user.log 2>&1; pytest -v",
        "exec >>tasks/mine.output 2>&1; pytest -v",
        "set -o pipefail; pytest -v | tee piped.log",
    )
    for name in ("user.log", "tasks/mine.output", "piped.log"):
        assert is_raw((host.work / name).read_text())


def test_in_doubt_the_output_is_left_alone(run):
    own_trap, writer, signalled, closed = run(
        "trap 'echo cleaned up' EXIT; pytest -v",
        "sleep 8 & pytest -v",
        "pytest -v || exit 130",
        "pytest -v; exec >&-; false",
    )
    assert is_raw(own_trap) and own_trap.endswith("cleaned up")
    assert is_raw(writer) and is_raw(signalled) and is_raw(closed)
    assert not any(record["intercepted"] for record in ledger("tool_output"))


@pytest.mark.parametrize("how", [{"run_in_background": True}, {"timeout": 1000}])
def test_a_background_commands_file_is_left_alone(host, run, how):
    command = "cd . && sleep 2 && pytest -v"

    def wait_and_read(request):
        path = Path(re.search(r"/\S*/tasks/\w+\.output", str(request["messages"]))[0])
        give_up = time.monotonic() + 60
        while "1 failed" not in path.read_text() and time.monotonic() < give_up:
            time.sleep(0.2)
        time.sleep(1.5)  # the trap runs after the last line
        seen.append(path.read_text())
        return say("done")

    seen = []
    run(tool("Bash", command=command, **how), wait_and_read)
    assert is_raw(seen[0])


def test_a_trap_that_was_set_earlier_is_kept(host, run):
    env_file = host.home / "env.sh"
    env_file.write_text("trap 'echo theirs' EXIT\n")
    [sent] = run("pytest -v", env={"CLAUDE_ENV_FILE": str(env_file)})
    assert is_raw(sent) and sent.endswith("theirs")


def test_success_starts_no_process_and_the_command_line_stays_clean(host, run):
    spy = "__te_launch() { touch launched; }; seq 500"
    *_, line = run(spy, "tr '\\0' ' ' </proc/$$/cmdline")
    assert not (host.work / "launched").exists()
    assert "python" not in line
    run(f"{spy}; false")
    assert (host.work / "launched").exists()


def test_the_switch_and_deny_rules(run):
    [denied] = run("pytest -v", args=["--disallowedTools", "Bash(pytest *)"])
    assert "collected" not in denied
    write_settings("[compression]\nfailing_commands = false")
    assert is_raw(run("pytest -v")[0])
    assert (ledger("tool_output")[-1]["reason"], ledger("tool_output")[-1]["eligible"]) == (
        "out_of_reach",
        True,
    )


def test_in_a_terminal_the_models_command_is_shortened_and_the_users_own_is_not(host):
    write_pytest_suite(host.work, 60, last_fails=True)
    with host.terminal([tool("Bash", command="pytest -v"), say("one"), say("two")]) as terminal:
        terminal.send("run the tests")
        terminal.wait_for("● one")
        assert "PASSED" not in str(terminal.requests[-1]["messages"])
        terminal.tmux("send-keys", "-l", "!")
        terminal.send("pytest -v")
        terminal.wait_for("● two")
        assert is_raw(str(terminal.requests[-1]["messages"]))

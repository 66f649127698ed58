"""Each guard firing in the real host, and all of them silent in a healthy session."""

import json
import re
from datetime import UTC, datetime, timedelta

from tests.support.hooks import actions, faults, ledger, write_settings
from tests.support.host import TERMINAL_ARGS
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool
from tokeneconomizer.claude import replies

TOOLS = ["--allowedTools", "Bash,Edit,Write"]


def injected(request):
    """The plugin's lines in a request."""
    return re.findall(r'tokeneconomizer: [^\\"]*', json.dumps(request["messages"]))


def bash(command):
    return tool("Bash", command=command)


def test_a_failure_loop_is_named_once_and_earlier_text_never_changes(host):
    write_pytest_suite(host.work, 60, last_fails=True)
    run = host.run("fix it", [bash("pytest -v") for _ in range(5)])
    assert [len(injected(request)) for request in run.requests] == [0, 0, 0, 1, 1, 1]
    [line] = injected(run.requests[-1])
    wrapped = replies.as_injected("PostToolBatch", line)
    assert json.dumps(wrapped)[1:-1] in json.dumps(run.requests[-1]["messages"])

    def texts(request):
        return re.findall(
            r'"(?:text|content)": "((?:[^"\\]|\\.)*)"', json.dumps(request["messages"])
        )

    for earlier, later in zip(run.requests, run.requests[1:], strict=False):
        assert texts(later)[: len(texts(earlier))] == texts(earlier)


def test_swinging_edits_end_the_turn_if_the_user_chose_that(host):
    write_settings("[loops]\nstop = true")
    path = str(host.work / "a.py")
    swings = [
        tool("Edit", file_path=path, old_string=old, new_string=new)
        for old, new in [("one", "two"), ("two", "one")] * 4
    ]
    run = host.run("fix it", [tool("Write", file_path=path, content="one\n"), *swings], args=TOOLS)
    assert len(run.requests) == 5
    assert "swinging" in injected(run.requests[-1])[0]
    assert actions("loops") == ["swing", "stopped"]


def test_a_fact_reaches_the_next_session_but_not_the_control_arm(host):
    (host.work / "check.sh").write_text("echo fine\n")
    host.run("check", [bash("./check.sh --token hunter2"), bash("bash check.sh --token hunter2")])
    told = ["tokeneconomizer: here use `bash check.sh`, not `./check.sh`."]
    assert injected(host.run("again").requests[0]) == told
    assert injected(host.run("again", env={"TE_DISABLE": "1"}).requests[0]) == []


def test_a_healthy_session_hears_nothing(host):
    write_settings("[loops]\nstop = true\n[cold_cache]\nhold = true\nmin_tokens = 1")
    path = str(host.work / "check.py")
    steps = []
    for number in (3, 2, 1, 0):
        steps += [
            tool("Write", file_path=path, content=f"exit({number})"),
            bash("python3 check.py"),
        ]
    steps += [bash("sleep 0.1; test -f done") for _ in range(4)]
    first = host.run("fix it", steps, args=TOOLS)
    second = host.run("go on with it", args=["--resume", first.result["session_id"]])
    assert (injected(second.requests[-1]), faults()) == ([], [])
    assert actions() == ["offered_recall", "shortened"]


def idle_session(host):
    """A session that did some work two hours ago. Returns the arguments that resume it."""
    steps = [tool("Write", file_path=str(host.work / "cart.py"), content="x"), bash("ls nothing")]
    session = host.run("build the shopping cart", steps, args=TOOLS).result["session_id"]
    [transcript] = host.config.glob(f"projects/*/{session}.jsonl")
    then = (datetime.now(UTC) - timedelta(hours=2)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    transcript.write_text(re.sub(r'(?<="timestamp":")[^"]+', then, transcript.read_text()))
    return [*TERMINAL_ARGS, "--resume", session]


def test_a_cold_resume_tells_the_user_and_not_the_model(host):
    write_settings("[cold_cache]\nmin_tokens = 3000")
    with host.terminal([say("the answer")], args=idle_session(host)) as terminal:
        terminal.wait_for("3,211 tokens")
        terminal.send("add the refund endpoint")
        terminal.wait_for("the answer")
        assert injected(terminal.requests[0]) == []


def test_a_held_prompt_goes_through_when_it_is_sent_again(host):
    write_settings("[cold_cache]\nhold = true\nmin_tokens = 3000")
    with host.terminal([say("the answer")], args=idle_session(host)) as terminal:
        terminal.send("add the refund endpoint")
        terminal.wait_for("held this prompt")
        assert terminal.requests == []
        terminal.wait_for("❯\xa0add the refund endpoint")
        terminal.tmux("send-keys", "Enter")
        terminal.wait_for("the answer")
        assert "build the shopping cart" in json.dumps(terminal.requests[0])
    assert [r["reason"] for r in ledger("prompt")[1:]] == ["cold_cache_hold", "mode_soft"]


def test_after_a_hold_clear_goes_on_from_the_handoff(host):
    write_settings("[cold_cache]\nhold = true\nmin_tokens = 3000")
    with host.terminal(
        [say("first answer"), say("next answer")], args=idle_session(host)
    ) as terminal:
        terminal.send("add the refund endpoint")
        terminal.wait_for("held this prompt")
        terminal.wait_for("❯\xa0add the refund endpoint")
        terminal.tmux("send-keys", "C-c")
        terminal.wait_until(lambda: "❯\xa0add" not in terminal.screen())
        terminal.send("/clear")
        terminal.wait_for("Claude has the handoff")
        terminal.send("go on")
        terminal.wait_for("first answer")
        terminal.send("/clear")
        terminal.wait_until(lambda: len(ledger("session")) == 4)
        terminal.send("something else")
        terminal.wait_for("next answer")
        handed, fresh = (json.dumps(request["messages"]) for request in terminal.requests)
    assert (
        "- build the shopping cart\\nFiles changed: cart.py\\nThe last commands, with | before "
        "output:\\n$ ls nothing (exit code 2)\\n| ls: cannot access 'nothing': No such file or "
        "directory\\nThe user's held prompt, not yet answered: add the refund endpoint"
    ) in handed
    assert "tool_use" not in handed
    assert "refund" not in fresh

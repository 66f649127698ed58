import json

import pytest

from tests.support.hooks import ledger
from tests.support.scripted_claude import USAGE, say, tool
from tests.support.tools import claude_bin

CACHE_READ = f"{USAGE['cache_read_input_tokens']:,}"


def test_headless_it_shows_usage_with_no_model_request(host):
    host.run("hello", [say("hi")])
    run = host.run("/tokeneconomizer usage")
    assert run.requests == []
    assert CACHE_READ in run.result["result"]
    assert ledger("prompt")[-1]["outcome"] == "BYPASS"


def test_in_the_terminal_it_shows_usage_and_later_turns_do_not_see_it(host):
    with host.terminal([say("first answer"), say("second answer")]) as terminal:
        terminal.send("tell me about the repo")
        terminal.wait_for("first answer")
        terminal.send("/tokeneconomizer usage --since today")
        terminal.wait_for("Cache read")
        assert len(terminal.requests) == 1
        assert "blocked by hook" not in terminal.screen()
        terminal.send("and now more")
        terminal.wait_for("second answer")
        assert "Cache read" not in json.dumps(terminal.requests[-1]["messages"])
    assert len(ledger("prompt")) == 3


@pytest.mark.parametrize("name", ["/tokeneconomizer", "/tokeneconomizer:tokeneconomizer"])
def test_the_mod_answers_in_any_front_end_and_under_a_policy(host, monkeypatch, name):
    host.under_policy(monkeypatch, {"permissions": {"deny": ["Bash(rm *)"]}})
    run = host.run(f"{name} help", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"})
    assert run.requests == [] and "```text\n/tokeneconomizer runs" in run.result["result"]
    assert [record["reason"] for record in ledger("prompt")] == ["slash_command"]


def test_with_no_mod_where_the_text_would_be_hidden_the_skill_runs_the_cli(host, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", claude_bin("2.1.240"))
    run = host.run(
        "/tokeneconomizer usage --since 7d",
        [tool("Bash", command="te usage --since 7d"), tool("Bash", command="te uninstall")],
        env={"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"},
        args=["--permission-mode", "default"],
    )
    assert "Run `te usage --since 7d`" in json.dumps(run.requests[0]["messages"])
    shown, refused = run.tool_results
    assert "Cache read" in shown["content"]
    assert refused["is_error"]

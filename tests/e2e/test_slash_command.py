import json

from tests.support.hooks import ledger
from tests.support.scripted_claude import USAGE, say, tool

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
        terminal.wait_until(
            lambda: "❯\xa0/tokeneconomizer" not in terminal.screen(), "an empty box"
        )
        terminal.send("and now more")
        terminal.wait_for("second answer")
        assert "Cache read" not in json.dumps(terminal.requests[-1]["messages"])
    assert len(ledger("prompt")) == 3


def test_where_the_text_would_be_hidden_the_skill_runs_the_cli_without_approval(host):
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

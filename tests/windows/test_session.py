"""A session of the real win32 host, with no `sh`, in a home that is awkward to spell."""

import shutil

from tests.support.governed import (
    FIRST,
    OVER_PROMPT,
    PREFIX,
    RECALL,
    Model,
    digest_in,
    methods,
    sent,
    summaries,
    users_words,
    whole,
)
from tests.support.hooks import faults, ledger
from tests.support.host import Host
from tests.support.scripted_claude import say, tool

ARGS = ("--allowedTools", "PowerShell")
# Their output is past the host's limit, so it is read from the host's file, after a scan for hooks.
TESTS = "import unittest\nclass Shop(unittest.TestCase):\n    @unittest.skip('shut')\n" + "".join(
    f"    def test_price_{number:03}(self): pass\n" for number in range(800)
)


def test_a_session_is_deferred_compressed_folded_and_recalled(sealed, monkeypatch, te):
    assert not shutil.which("sh") and not shutil.which("bash")
    host, model = Host(sealed / "Zoë Łukasz 日本"), Model(monkeypatch)
    host.config.mkdir(parents=True)
    host.work.mkdir()
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(host.config))
    monkeypatch.setenv("TE_HOME", str(host.home / "te"))
    (host.work / "test_shop.py").write_text(TESTS)
    steps = model.play(
        (PREFIX, tool("PowerShell", command="python -m unittest -v")),
        (PREFIX, tool("PowerShell", command="'ap' + 'ple'; 1..30")),
        (OVER_PROMPT, say("one")),
    )
    first = host.run(FIRST, steps, args=ARGS)
    assert first.result["result"] == "one", first.process.stderr

    offered = whole(first.requests[0])
    assert "PowerShell" in offered and not {"Bash", "Workflow"} & offered.keys()
    assert "Workflow" in sent(first.requests[0])  # by its name alone

    shortened = first.tool_results[0]["content"]
    assert "Ran 800 tests" in shortened and "test_price_100" not in shortened
    originals = host.config.glob("projects/*/*/tool-results/*.txt")
    [original] = [path for path in originals if str(path) in shortened]
    assert "test_price_799" in original.read_text()

    session = first.result["session_id"]
    steps = model.play((30_000, tool(RECALL, query="apple")))
    second = host.run("What was the fruit?", steps, args=(*ARGS, "--resume", session))
    assert (methods(), summaries(second.requests)) == (["fold"], [])
    assert users_words(digest_in(second.requests[0])) == [FIRST]
    assert "apple" not in sent(second.requests[0]) and "| apple" in sent(second.requests[1])
    assert "| apple" in te("recall", "apple", "--session", session).stdout

    assert [record["outcome"] for record in ledger("prompt")] == ["DIRECT SKIP"] * 2
    assert faults() == []

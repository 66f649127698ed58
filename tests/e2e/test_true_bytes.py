"""What is booked is what the model would have got with no plugin, less what it got."""

import json
import re
from pathlib import Path

import pytest

from tests.support.hooks import faults, ledger
from tests.support.host import Host
from tests.support.redactors import failing_run, write
from tests.support.scripted_claude import USAGE, say, tool
from tokeneconomizer.lab.hooks import passing_pytest_output

OFF = {"TE_DISABLE": "1"}


def sizes(run):
    return [len(block["content"].encode()) for block in run.tool_results]


@pytest.mark.parametrize(
    ("version", "env", "settings"),
    [
        (None, {}, {}),
        (None, {"BASH_MAX_OUTPUT_LENGTH": "150000"}, {}),
        (None, {"BASH_MAX_OUTPUT_LENGTH": "6000"}, {}),
        (None, {}, {"bashOutputMaxChars": 100_000}),
        ("2.1.240", {"BASH_MAX_OUTPUT_LENGTH": "150000"}, {}),
    ],
)
def test_under_each_limit_the_bytes_booked_are_true(sealed, outputs, version, env, settings):
    host = Host(sealed, version)
    write(host.config / "settings.json", settings)
    steps = [outputs(passing_pytest_output(tests)) for tests in (200, 800, 2_500)]
    steps += [outputs(failing_run("é" * 20, 900), status=1)]
    steps += [tool("Bash", command="echo $BASH_MAX_OUTPUT_LENGTH")]
    run, unaided = (host.run("test", steps, env=env | more) for more in ({}, OFF))

    records = ledger("tool_output")
    assert [record["sent_bytes"] for record in records] == sizes(run)
    assert [record["host_bytes"] for record in records] == pytest.approx(sizes(unaided), abs=30)
    assert [record["intercepted"] for record in records] == [True] * 4 + [False]
    # A command sees the user's limit, and never the mod's.
    assert run.tool_results[-1]["content"] == unaided.tool_results[-1]["content"]
    assert faults() == []


def test_reading_on_never_sends_more_than_the_host_would(host):
    (host.work / "notes").write_text("漢字です\n" * 4_000)  # 52,000 bytes in 20,000 characters
    steps = [tool("Bash", command="cat notes")]
    run, unaided = (host.run("print", steps, env=env) for env in ({}, OFF))
    [record], sent = ledger("tool_output"), run.tool_results[0]["content"]
    assert sizes(run) == sizes(unaided) == [record["sent_bytes"]] == [record["host_bytes"]]
    assert Path(re.search("saved to: (.*)", sent)[1]).read_text().count("\n") == 3_999


@pytest.mark.parametrize("order", [1, -1])
def test_a_call_beside_another_is_no_larger_than_the_hosts_own(host, order):
    (host.work / "a.md").write_text("curl 漢字です\n" * 2_900)  # 52,200 bytes in 29,000 characters
    commands = ["grep curl a.md", "cat a.md"][::order]
    steps = [tool("Bash", command=commands[0]) + tool("Bash", command=commands[1])]
    run, unaided = (host.run("print", steps, env=env) for env in ({}, OFF))
    assert sizes(run) == sizes(unaided)
    assert max(sizes(run)) < 6_000


@pytest.mark.parametrize(
    "output",
    [
        "plain\n" * 6_000 + "漢字です\n" * 2_000,
        "漢字です漢字です漢字です\n" * 840,
        "plain\n" * 24_000,
    ],
    ids=["wide end", "wide and uncut", "more digits"],
)
def test_a_failure_is_no_larger_than_the_hosts_own(host, output):
    (host.work / "notes").write_text(output + "the end")
    steps = [tool("Bash", command="cat notes; exit 1")]
    run, unaided = (host.run("print", steps, env=env) for env in ({}, OFF))
    assert sizes(run) <= sizes(unaided)
    assert run.tool_results[0]["content"].endswith("the end")
    assert [record["sent_bytes"] for record in ledger("tool_output")] == sizes(run)


def test_a_result_that_is_kept_through_a_compaction_is_counted_once(host, outputs, monkeypatch):
    def with_context(tokens, step):
        return lambda _: monkeypatch.setitem(USAGE, "cache_read_input_tokens", tokens) or step

    first, second = outputs(failing_run("a")), outputs(failing_run("b"))
    steps = [first, with_context(95_000, second), with_context(3_000, say("summary"))]
    run = host.run("test", steps, env={"CLAUDE_CODE_AUTO_COMPACT_WINDOW": "100000"})
    last = json.dumps(run.requests[-1]["messages"])
    assert "[a-b] FAILED" not in last and "[b-b] FAILED" in last and "PASSED" not in last
    assert [record["intercepted"] for record in ledger("tool_output")] == [True, True]


def test_nothing_is_booked_that_an_old_host_ignores(sealed, outputs):
    run = Host(sealed, "2.1.120").run("test", [outputs(passing_pytest_output(100))])
    [record] = ledger("tool_output")
    assert [record["host_bytes"]] == [record["sent_bytes"]] == sizes(run)
    assert (record["reason"], record["intercepted"]) == ("out_of_reach", False)


@pytest.mark.parametrize("obstacle", ["no persistence", "linked projects", "deny rule"])
def test_nothing_is_dropped_that_cannot_be_read_back(host, sealed, outputs, obstacle):
    args = ["--allowedTools", "Bash"]
    if obstacle == "no persistence":
        args.append("--no-session-persistence")
    elif obstacle == "deny rule":
        args += ["--settings", json.dumps({"permissions": {"deny": ["Read(~/.claude/**)"]}})]
    else:
        (sealed / "elsewhere").mkdir()
        (host.config / "projects").symlink_to(sealed / "elsewhere")
    steps = [outputs(failing_run("a"), status=1), outputs(passing_pytest_output(60))]
    failed, passed = (block["content"] for block in host.run("test", steps, args=args).tool_results)
    assert failed.count("PASSED") == 59
    assert "PASSED" not in passed
    assert [record["reason"] for record in ledger("tool_output")] == ["no_original", "compressed"]
    assert list(sealed.rglob("te-*")) == []

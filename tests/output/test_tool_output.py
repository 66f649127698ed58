import json
import os
import sys
from pathlib import Path

import pytest

from tests.support.hooks import bash, call_hook, faults, ledger, write_settings
from tokeneconomizer.lab.hooks import passing_pytest_output
from tokeneconomizer.output import filters
from tokeneconomizer.output.shell import lexer

PASSING = passing_pytest_output(268).strip()
FAILING = PASSING.replace("[case-7] PASSED", "[case-7] FAILED").replace(
    "268 passed", "1 failed, 267 passed"
)
REDACTOR = {"PostToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "x"}]}]}


def replacement(reply):
    return reply.get("hookSpecificOutput", {}).get("updatedToolOutput")


def run_pytest(output=PASSING, **response):
    return call_hook("PostToolUse", **bash("pytest -v", output, **response))


def write_json(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(content))


def test_a_replaced_result_is_recorded_with_counts_and_no_text():
    sent = replacement(call_hook("PostToolUse", **bash("pytest -v -k secret", PASSING)))["stdout"]
    [record] = ledger("tool_output")
    assert "268 passed" in sent
    assert record["raw_bytes"] == record["host_bytes"] == len(PASSING)
    assert (record["sent_bytes"], record["filter"], record["family"]) == (
        len(sent),
        "pytest",
        "pytest",
    )
    assert record["eligible"] and record["intercepted"]
    assert "secret" not in json.dumps(record)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        ({"interrupted": True}, "unfinished"),
        ({"backgroundTaskId": "b1"}, "unfinished"),
        ({"isImage": True}, "not_text"),
        ({"persistedOutputPath": "x", "persistedOutputSize": 10**9}, "over_limit"),
        ({"persistedOutputPath": "/gone", "persistedOutputSize": 10**5}, "fault"),
    ],
)
def test_in_doubt_the_original_passes(response, reason):
    assert run_pytest(**response) == {}
    [record] = ledger("tool_output")
    assert (record["reason"], record["intercepted"]) == (reason, False)
    assert record["sent_bytes"] == record["host_bytes"]


def test_a_filter_that_raises_passes_the_original(monkeypatch):
    monkeypatch.setattr(filters, "load", lambda _: 1 / 0)
    assert run_pytest() == {}
    assert faults() == ["filter_failed"]


@pytest.mark.parametrize(
    ("settings", "reason"), [("[compression]\nenabled = false", "switched_off"), ("x", "fault")]
)
def test_settings_that_are_off_or_broken_pass_the_original(settings, reason):
    write_settings(settings)
    assert run_pytest() == {}
    assert [record["reason"] for record in ledger("tool_output")] == [reason]


def test_an_original_is_saved_and_reading_it_is_charged(sealed):
    sent = replacement(run_pytest(FAILING))["stdout"]
    [original] = sealed.rglob("tool-results/*")
    assert str(original) in sent
    assert original.read_text() == FAILING
    assert sys.platform == "win32" or original.stat().st_mode & 0o777 == 0o600

    assert call_hook("PostToolUse", **bash(f"grep -n PASSED {original}", FAILING)) == {}
    reads = [
        {"tool_name": "Read", "tool_input": {"file_path": path}, "tool_response": "é" * 50}
        for path in (str(original), "README.md")
    ]
    call_hook("PostToolBatch", tool_calls=[*reads, bash("ls", "")])
    assert [(r["readback"], r["sent_bytes"]) for r in ledger("tool_output")[1:]] == [
        (True, len(FAILING)),
        (True, 100),
        (False, 100),
    ]


def test_output_is_not_shortened_where_its_original_cannot_be_saved():
    Path("file").touch()
    fields = bash("pytest -v", FAILING)
    assert call_hook("PostToolUse", transcript_path=f"{os.getcwd()}/file/s.jsonl", **fields) == {}
    assert faults() == ["original_not_saved"]


def in_plugin(config):
    root = config / "plugins" / "cache" / "redactor"
    write_json(root / "hooks" / "hooks.json", {"hooks": REDACTOR})
    installed = {"plugins": {"redactor@shop": [{"installPath": str(root)}]}}
    write_json(config / "plugins" / "installed_plugins.json", installed)
    write_json(config / "settings.json", {"enabledPlugins": {"redactor@shop": True}})


def beside_a_stray_byte(config):
    text = json.dumps({"hooks": REDACTOR, "note": "é"}, ensure_ascii=False)
    (config / "settings.json").write_text(text, "latin-1")


def in_agent(config):
    (config / "agents").mkdir()
    (config / "agents" / "a.md").write_text("---\nhooks:\n  PostToolUse:\n    - x\n---\nHi")


@pytest.mark.parametrize(
    "configure",
    [
        lambda config: write_json(config / "settings.json", {"hooks": REDACTOR}),
        lambda _: write_json(".claude/settings.json", {"hooks": REDACTOR}),
        lambda _: write_json(".claude/settings.local.json", {"hooks": REDACTOR}),
        lambda config: (config / "settings.json").write_text('{"hooks": {"PostToolUse": ['),
        in_plugin,
        in_agent,
        beside_a_stray_byte,
    ],
)
def test_beside_another_hook_it_stands_down_says_so_once_and_can_be_overridden(sealed, configure):
    configure(sealed / "home" / ".claude")
    first = run_pytest()
    assert list(first) == ["systemMessage"]
    assert "beside_other_hooks" in first["systemMessage"]
    assert run_pytest() == {}
    assert {(r["reason"], r["eligible"]) for r in ledger("tool_output")} == {("other_hook", True)}
    write_settings("[compression]\nbeside_other_hooks = true")
    assert replacement(run_pytest())


@pytest.mark.parametrize(
    ("matcher", "extra", "stands_down"),
    [
        (None, {}, True),
        ("*", {}, True),
        ("Read|Bash", {}, True),
        ("^Ba.*", {}, True),
        ("Edit|Write", {}, False),
        ("BashOutput", {}, False),
        ("mcp__.*", {}, False),
        ("Bash", {"async": True}, False),
    ],
)
def test_only_a_hook_on_the_same_tool_counts(matcher, extra, stands_down):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "x", **extra}]}
    write_json(".claude/settings.json", {"hooks": {"PostToolUse": [group]}})
    assert (replacement(run_pytest()) is None) == stands_down


def test_a_hook_call_reads_its_command_line_once(monkeypatch):
    scanned, scan = [], lexer.scan
    monkeypatch.setattr(lexer, "scan", lambda line: scanned.append(line) or scan(line))
    lines = [f"cd curl{n} && pytest -v | tail -999" for n in range(3)]
    assert replacement(call_hook("PostToolUse", **bash(lines[0], PASSING)))
    call_hook("PostToolUseFailure", **bash(lines[1], ""), error=f"Exit code 1\n{FAILING}")
    call_hook("PostToolBatch", tool_calls=[{**bash(lines[2], ""), "tool_response": FAILING}])
    assert (scanned, faults()) == (lines, [])


def test_a_replacement_is_not_sent_where_the_hosts_own_preview_is_shorter(tmp_path):
    output = PASSING.replace("\n\n", "\n" + "".join(f"printed {n}\n" for n in range(300)), 1)
    (tmp_path / "out").write_text(output)
    saved = {"persistedOutputPath": str(tmp_path / "out"), "persistedOutputSize": len(output)}
    assert replacement(run_pytest(output))
    assert run_pytest(output[:4_000], **saved) == {}
    assert ledger("tool_output")[-1]["reason"] == "no_gain"

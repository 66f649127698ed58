"""The mod's results, where a fault has to be injected or the real host lacks the tool."""

import os
import re
from pathlib import Path

import pytest

from tests.support.hooks import SESSION, bash, call_hook, faults, ledger, payload, write_settings
from tests.support.redactors import failing_run, write
from tokeneconomizer.claude import folders, limits
from tokeneconomizer.output import gate
from tokeneconomizer.output.results import exit_trap

RUN, LONG = failing_run("a").strip(), failing_run("a", 3_000, 1_500)


@pytest.fixture(autouse=True)
def with_the_mod(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    monkeypatch.setenv("TE_RESIDENT", f"{os.getpid()}: 0 ")


def appended(call, content, **fields):
    """Each event of one call, in the host's order. Returns what is sent, and the one record."""
    assert call_hook("PostToolUse", **call) == {}
    told = {"content": content, "is_as_answered": True} | fields
    reply = call_hook("mod.result", **call, **told)
    sent = reply.get("content", content)
    call_hook("PostToolBatch", tool_calls=[{**call, "tool_response": sent}])
    [record] = ledger("tool_output")
    assert record["sent_bytes"] == len(sent.encode())
    return sent, record


@pytest.mark.parametrize(
    ("length", "asked"), [(249, []), (250, ["policy_keys", "read_permission"])]
)
def test_a_short_result_costs_no_question_to_the_host(length, asked):
    fetched = []
    assert call_hook("mod.hello") == {"leastChars": 250}

    def ask_host(names):
        fetched.extend(names)
        return dict.fromkeys(names)

    assert call_hook("mod.result", ask_host, **bash("ls", ""), content="x" * length) == {}
    assert (fetched, faults()) == (asked, [])


def test_where_the_host_withholds_a_fact_the_result_passes():
    assert call_hook("mod.result", lambda _: {}, **bash("pytest -v", RUN), content=RUN) == {}
    assert faults() == ["host_refused"]


@pytest.mark.parametrize(
    ("told", "reason"),
    [
        ({"policy_keys": ["cleanupPeriodDays"]}, "compressed"),
        ({"policy_keys": ["hooks"]}, "other_hook"),
        ({"policy_keys": ["enabledPlugins"]}, "other_hook"),
        ({"is_as_answered": False}, "other_hook"),
        ({"read_permission": "ask"}, "no_original"),
        ({"read_permission": "deny"}, "no_original"),
    ],
    ids=str,
)
def test_what_lies_behind_a_preview_is_used_only_where_no_hook_follows(told, reason):
    path = str(write(Path(folders.tool_results_dir(payload("")["transcript_path"]), "b.txt"), LONG))
    saved = {"persistedOutputPath": path, "persistedOutputSize": len(LONG)}
    call = bash("pytest -v", LONG[:30_000].strip(), **saved)
    assert appended(call, limits.as_sent(LONG, 0, path), **told)[1]["reason"] == reason


@pytest.mark.parametrize("told", [{"setting": 8_000}, {"variable": "50000"}], ids=str)
def test_the_read_limit_stays_for_a_download_and_where_the_user_set_one(told):
    reply = call_hook("mod.read_limit", variable="149999")  # as an outer host left it
    spared = [bool(re.search(reply["unless"], line)) for line in ("curl a", "a|wget b", "curling")]
    assert (reply["readLimit"], spared) == ("149999", [True, True, False])
    assert call_hook("mod.read_limit", **told) == {}


def test_the_hosts_remark_stays():
    remark = "\nShell cwd was reset to /work"
    sent, _ = appended(bash("pytest -v", RUN, stderr=remark), RUN + remark)
    assert sent.endswith(f".txt]{remark}")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (r"cd C:\shop; python -m pytest -v 2>&1", "compressed"),
        ("Get-Content run.log; pytest -v", "other_shell"),
        ("pytest -v $(gc tests.txt)", "other_shell"),
    ],
)
def test_a_failure_of_the_powershell_tool(command, reason):
    call = {**bash(command, ""), "tool_name": "PowerShell"}
    sent, record = appended(call, "Exit code 1\n" + RUN.replace("\n", "\r\n"), is_error=True)
    assert (record["tool"], record["reason"]) == ("PowerShell", reason)
    assert sent.startswith("Exit code 1\n") and "[a-b] FAILED" in sent


@pytest.mark.parametrize("is_redacted", [False, True])
def test_a_hook_that_the_scan_misses_shows_in_the_response(is_redacted):
    folder = Path(folders.tool_results_dir(payload("")["transcript_path"]))
    path = str(write(folder / "b1.txt", LONG))
    seen = LONG[:30_000].replace("case-300", "[hidden]" if is_redacted else "case-300").strip()
    call = bash("pytest -v", seen, persistedOutputPath=path, persistedOutputSize=len(LONG))
    _, record = appended(call, limits.as_sent(LONG, 0, path))
    assert record["reason"] == ("other_hook" if is_redacted else "compressed")


@pytest.mark.parametrize("is_redacted", [False, True])
def test_the_traps_output_is_used_only_if_the_failure_is_cut_from_it(is_redacted):
    exit_trap.leave_output(SESSION, "pytest -v", LONG)
    ends = limits.as_sent(LONG, 1, "").replace("case-3]", "hidden]" if is_redacted else "case-3]")
    sent, _ = appended(bash("pytest -v", ""), ends, is_error=True)
    assert ("[a-b] FAILED" in sent) != is_redacted
    assert exit_trap.take_output(SESSION, "pytest -v") == ""


def test_after_a_fault_no_more_is_sent_than_the_host_would(monkeypatch):
    monkeypatch.setattr(gate, "judge", lambda *_: 1 / 0)
    output = "é" * 20_000
    sent, _ = appended(bash("pytest -v", output), output, is_limit_raised=True)
    assert (sent[:18], faults()) == ("<persisted-output>", ["internal_error"])


@pytest.mark.parametrize("output", ["é" * 12_000, "\ufffd" * 20_000, "plain\n" * 9_000])
def test_a_failure_that_the_host_would_send_as_large_is_not_cut_further(output):
    ends = limits.as_sent(output, 1, "", 150_000)
    assert appended(bash("./run", ""), ends, is_error=True, is_limit_raised=True)[0] == ends


def test_a_wide_failure_just_past_the_limit_loses_no_more_than_it_must():
    failure = "Exit code 1\n" + "漢" * 10_500 + "the end"
    sent, _ = appended(bash("./run", ""), failure, is_error=True, is_limit_raised=True)
    assert 29_900 < len(sent.encode()) <= 30_000 and sent.endswith("the end")


def test_the_traps_output_is_used_though_another_call_took_the_raised_limit_back():
    exit_trap.leave_output(SESSION, "pytest -v", LONG)
    ends = limits.as_sent(LONG, 1, "", 30_000)
    sent, _ = appended(bash("pytest -v", ""), ends, is_error=True, is_limit_raised=True)
    assert "[a-b] FAILED" in sent


def test_the_switch_for_failing_commands():
    assert call_hook("mod.read_limit")["readLimit"] == "149999"
    write_settings("[compression]\nfailing_commands = false")
    assert call_hook("mod.read_limit") == {}
    _, record = appended(bash("pytest -v", ""), f"Exit code 1\n{RUN}", is_error=True)
    assert (record["reason"], record["eligible"]) == ("out_of_reach", True)

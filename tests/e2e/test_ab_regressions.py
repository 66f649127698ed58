"""`te ab scenarios` and `te ab pair` on the real host."""

import json
import shutil

from tests.support.metered import commands, prompt_of, results_of
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool
from tests.support.trials import route


def obedient(request):
    return commands(prompt_of(request).split("`")[1])(request)


def distrustful(request):
    """Tries again, and reads the original, wherever something was left out."""
    results = results_of(request)
    if not results or "Original: " not in results[0]:
        return obedient(request)
    original = results[0].rpartition("Original: ")[2].strip("]\n")
    retries = [tool("Bash", command=f"pytest {option}") for option in ("-vv", "-v --tb=long")]
    return [*retries, tool("Read", file_path=original), say("Two fail.")][len(results) - 1]


def test_scenarios_pass_fail_or_are_not_run(te, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: None if name == "tsc" else which(name))
    names = ("pytest-pass", "pytest-fail", "tsc")
    with route(distrustful):
        result = te("ab", "scenarios", *names, "--out", "out", "-y", "--json", "--check", status=1)
    passing, failing, missing = json.loads(result.stdout)["scenarios"]

    assert passing["verdict"] == "PASS"
    assert passing["input_chars"] > 4000 and passing["savings"] > 0.8
    assert passing["with"]["commands"] == passing["without"]["commands"] == ["pytest -v"]
    assert failing["verdict"] == "FAIL"
    assert failing["reason"] == "2 extra Bash calls (at most 1); 3 extra turns (at most 2)"
    assert failing["notes"][0] == "Retry: pytest ran 3 times with the plugin, and 1 without."
    assert failing["originals_read_back"] == 1
    assert missing == {"scenario": "tsc", "verdict": "not run", "reason": "tsc is not installed"}
    assert te("ab", "report", "out", "--markdown").stdout.startswith(
        "| Scenario | Input (chars) | Output (chars) | Savings | With Turns | Without Turns "
        "| With Calls | Without Calls | Verdict |"
    )


def test_two_sessions_are_compared_in_either_order_and_without_a_ledger(te, host, sealed):
    write_pytest_suite(host.work, 40)
    mine, theirs = (
        host.run("Test it.", commands("pytest -v"), env=env) for env in ({}, {"TE_DISABLE": "1"})
    )
    ids = [run.result["session_id"] for run in (mine, theirs)]
    report = json.loads(te("ab", "pair", ids[0][:8], ids[1], "--json").stdout)
    (row,) = report["scenarios"]
    assert row["verdict"] == "PASS"
    assert row["input_chars"] == len(theirs.tool_results[0]["content"])
    assert row["output_chars"] == len(mine.tool_results[0]["content"])

    shutil.rmtree(sealed / "te")
    paths = [next(host.config.rglob(f"{name}.jsonl")) for name in reversed(ids)]
    assert json.loads(te("ab", "pair", *paths, "--json").stdout) == report

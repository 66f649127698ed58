import subprocess
import sys

import pytest

from tests.support.hooks import write_settings
from tests.support.pages import page, paragraphs
from tokeneconomizer.base import paths
from tokeneconomizer.claude import limits, tool_results
from tokeneconomizer.output import gate
from tokeneconomizer.output.decision import ELIGIBLE, REASONS, Options
from tokeneconomizer.output.filters import FILTERS
from tokeneconomizer.output.filters import pytest as pytest_filter

PASSES = "".join(f"tests/test_a.py::test_{n} PASSED [ 50%]\n" for n in range(268))
PASSING = PASSES + "===== 268 passed in 0.30s =====\n"


def failing(count):
    blocks = (f"___ test_{n} ___\nE   assert {n} == -1\n\na.py:{n}: Error\n" for n in range(count))
    return f"{PASSES}=== FAILURES ===\n{''.join(blocks)}=== {count} failed in 1.00s ===\n"


def test_a_passing_run_is_one_line(decide):
    decision = decide("pytest -v", PASSING)
    assert (decision.text, decision.filter) == ("268 passed in 0.30s\n", "pytest")
    assert (decision.host_bytes, decision.sent_bytes) == (len(PASSING) - 1, 19)
    assert decision.eligible and not decision.needs_original


@pytest.mark.parametrize(
    ("command", "output", "reason"),
    [
        ("pytest", "1 passed in 0.1s", "small"),
        ("pytest", PASSING + "\0" * 99, "binary"),
        ("pytest", PASSING + "\ufffd", "binary"),
        ("pytest", PASSING + "\udcff", "binary"),
        ("cat log", PASSING, "verbatim"),
        ("./serve; git status", PASSING, "compound"),
        ("./serve", PASSING, "no_filter"),
        ("curl -s x", "<!DOCTYPE html>\n" + "\x1b[1m10:00:00 INFO got it\n" * 99, "no_filter"),
        ("pytest", PASSES, "unrecognised"),
        ("pytest", "unknown words\n" * 99 + "== 1 failed in 0.1s ==", "no_gain"),
    ],
    ids=range(10),
)
def test_why_the_original_passes(decide, command, output, reason):
    decision = decide(command, output)
    assert (decision.text, decision.reason) == (None, reason)
    assert decision.sent_bytes == decision.host_bytes
    assert reason in REASONS and decision.eligible == (reason in ELIGIBLE)


def test_output_past_the_limit_passes(decide, monkeypatch):
    monkeypatch.setattr(gate, "MAX_CHARS", 1_000)
    assert decide("pytest", PASSING).reason == "too_large"


@pytest.mark.parametrize("command", ["pytest", "cargo test", "go test", "jest", "mocha", "./x"])
def test_unrecognised_failure_text_passes(decide, command):
    assert decide(command, "".join(f"odd thing {n} broke\n" for n in range(3_000)), 1).text is None


def test_a_crash_is_named_without_the_output(decide, monkeypatch):
    monkeypatch.setattr(pytest_filter, "shorten", lambda run: {}[run.text])
    decision = decide("pytest", PASSING)
    assert (decision.text, decision.fault) == (None, ("filter_failed", "pytest: KeyError"))


def test_a_digest_longer_than_the_hosts_preview_is_not_used(decide):
    output = PASSES * 4 + "printed on purpose\n" * 200 + "== 1072 passed in 1.0s =="
    assert decide("pytest -s", output).reason == "no_gain"


@pytest.mark.parametrize("count", [1, 400, 3_000])
def test_a_long_failure_keeps_its_end_and_never_grows(decide, count):
    decision = decide("pytest -v", PASSES * 3 + failing(count), 1)
    sent = limits.as_sent(decision.text, 1, "/o.txt")
    assert f"assert {count - 1} == -1" in sent and f"{count} failed" in sent
    assert sent.endswith("/o.txt]") and decision.needs_original
    assert len(sent) == decision.sent_bytes <= decision.host_bytes


def test_the_gate_knows_only_what_it_is_told_and_its_verdict_is_final():
    write_settings("[web]\nenabled = false")
    fetched = tool_results.of_shell("curl example.com", page(paragraphs(6)), 0, "/o")
    assert gate.judge(fetched, Options(web=False), "/o").reason == "web_off"
    assert gate.judge(fetched, Options(rules=(("mine", {"match": "curl"}),)), "/o").filter == "mine"
    verdict = gate.judge(fetched, Options(), "/o")
    assert verdict.reason == "compressed"
    with pytest.raises(AttributeError):
        verdict.text = ""


def test_a_filter_says_whether_its_result_may_be_cut(decide, monkeypatch):
    assert "[...]" in decide("pytest -v", failing(3_000), 1).text
    monkeypatch.setattr(FILTERS["pytest"], "never_cut", True)
    assert decide("pytest -v", failing(3_000), 1).text is None


def imports(command, output):
    program = (
        f"import sys; sys.path.insert(0, {paths.plugin_root()!r})\n"
        "from tokeneconomizer.output.options import compress\n"
        f"compress({command!r}, sys.stdin.read(), 0); print(*sys.modules)"
    )
    arguments = [sys.executable, "-I", "-S", "-c", program]
    done = subprocess.run(arguments, input=output, text=True, capture_output=True, check=True)
    return set(done.stdout.split())


def test_only_what_is_needed_is_imported():
    assert "re" not in imports("pytest", "ok") | imports("cat log", PASSING)
    loaded = imports("pytest -v", PASSING)
    assert {name for name in loaded if ".filters." in name} == {pytest_filter.__name__}
    assert not loaded & {"typing", "json", "dataclasses", "tomllib"}
    assert "tomllib" in imports("pip install x", PASSING)
    assert "tomllib" not in imports("pip install x", PASSING)  # parsed once

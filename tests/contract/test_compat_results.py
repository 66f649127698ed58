"""The released ways to a tool result, the gate and a route still do their jobs."""

import math

from tokeneconomizer.compress.web.replace import replace
from tokeneconomizer.compress.web.source import Source

from tests.support.hooks import bash, payload
from tests.support.pages import page, paragraphs
from tokeneconomizer.bench.hooks import passing_pytest_output
from tokeneconomizer.compress import command, gate, rulefiles, select, shell
from tokeneconomizer.compress.attempt import Attempt
from tokeneconomizer.compress.decision import Decision
from tokeneconomizer.guard.loops import Tracker
from tokeneconomizer.hook import interception
from tokeneconomizer.hook.call import Call
from tokeneconomizer.hook.handlers import bash_output, loops, mcp_output
from tokeneconomizer.host import mcp_results, tool_results, tool_uses
from tokeneconomizer.host.events import Event
from tokeneconomizer.route import decision

PASSING = passing_pytest_output(40)
PAGE = page(f"<h1>Tides</h1>{paragraphs(6)}").encode()


def test_the_gate_and_its_parts():
    decided = gate.decide("pytest -v", PASSING, 0, original_path="/o")
    assert isinstance(decided, Decision) and decided.text == "40 passed in 1.20s\n"
    filled, line = Decision("small", 0), command.parse("pytest -v")
    assert Attempt(filled, line, PASSING, 0, "").shorten().text == "40 passed in 1.20s"
    assert filled.filter == select.by_command(line.main) == "pytest"
    assert rulefiles.of_user("") == ([], None)
    assert isinstance(rulefiles.built_in("pip"), rulefiles.BuiltIn)
    assert shell.tokens("a 2>b") == [(False, "a"), (True, ">"), (False, "b")]


def test_a_page():
    filled, origin = Decision("small", len(PAGE)), Source("example.com")
    assert replace(filled, origin, PAGE, "/o", room=len(PAGE), may_outline=False) == "compressed"
    decided = gate.decide_page(origin, PAGE, len(PAGE), is_cut=False, original_path="/o")
    assert decided.text == filled.text and filled.text.startswith("# Tides")


def test_the_shapes_of_a_result():
    success = tool_results.BashSuccess({"stdout": "abc", "stderr": "reset"})
    assert (success.output, success.host_bytes(), success.remark_bytes()) == ("abc", 9, 6)
    assert success.replaced_by("a") == {"stdout": "a", "stderr": "reset"}
    served = mcp_results.McpResult(Event("PostToolUse", {"tool_response": "abc"}), 99)
    assert (served.blocks, served.host_bytes()) == ([{"type": "text", "text": "abc"}], 3)
    failure = {**bash("make", ""), "tool_response": "Exit code 2\nno"}
    [use] = tool_uses.in_batch(Event("PostToolBatch", {"tool_calls": [failure]}))
    tracker = Tracker({}, "")
    assert [loops.follow(tracker, use) for _ in range(3)][-1].name == "repeat"
    assert use.result == "Exit code 2\nno"


def test_the_handlers():
    call = Call(Event("PostToolUse", payload("PostToolUse", **bash("pytest", PASSING))), math.inf)
    mcp_output.handle(call)
    bash_output.handle(call)
    assert len(call.replies) == len(call.records) == 1
    counts = interception.unchanged(9, 7, "fault", {})
    assert interception.attempt(call, counts, "pytest", PASSING, 0, "/o").text
    assert (counts["filter"], counts["sent_bytes"]) == ("pytest", 7)


def test_a_route():
    decided = decision.decide("local: what is a closure", mode="soft")
    assert isinstance(decided, decision.Decision)
    assert (decided.reason, decided.text) == (None, "what is a closure")

"""The governor's Python half, asked as the mod asks it."""

import itertools
import json
import os
import time
import uuid
from pathlib import Path

import pytest

from tests.support.governed import AT_PROMPT, CEILING, MODEL, PREFIX, WHEN_COLD, compactions
from tests.support.hooks import SESSION, call_hook, faults, ledger, payload, write_settings
from tests.support.tools import claude_bin
from tests.support.transcripts import recent, user
from tokeneconomizer.claude import tools, window
from tokeneconomizer.governor import deferral
from tokeneconomizer.ledger.habits import Habits

LISTED = [*tools.LARGE, "Bash", tools.SEARCH]
HOST = {
    "model": MODEL,
    "breakdown": {"isAutoCompactEnabled": True, "autocompactSource": "experiment"},
    "agent_statuses": ["completed"],
}
REQUESTS = itertools.count(1)


def plan(**fields):
    return call_hook("mod.plan", **{"started": 1, "model": MODEL, "tools": LISTED} | fields)


def response(context, *, output=0, summed=None, **fields):
    """`summed` is what the usage adds up to, where that is not the host's own figure."""
    usage = {"cache_read_input_tokens": summed or context, "output_tokens": output}
    told = {**HOST, "usage": usage, "context": context, "request": next(REQUESTS)} | fields
    return call_hook("mod.response", **told)


def result(request, **fields):
    return call_hook("mod.result", request=request, **HOST | fields).get("window")


def at_prompt(context, **fields):
    told = {**HOST, "origin": "composer", "context": context} | fields
    return call_hook("mod.prompt", **told).get("window")


def at_step(context, **fields):
    """A response with one call, and its result."""
    request = next(REQUESTS)
    assert "window" not in response(context, calls=1, request=request, **fields)
    return result(request, **fields)


def in_seconds(seconds):
    return 1000 * (time.time() + seconds)


def write_transcript(*rows, session=SESSION):
    path = Path(payload("")["transcript_path"]).with_stem(session)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row | {"sessionId": session}) + "\n" for row in rows))
    return str(path)


def cold_transcript(context):
    usage = {"cache_creation": {"ephemeral_5m_input_tokens": 100}}
    write_transcript(recent(400, (0, context - 100, 100, 5), model=MODEL, usage=usage))


@pytest.fixture
def governed(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "7")
    monkeypatch.setenv("TE_RESIDENT", "7: 0 ")
    write_transcript()
    plan()
    response(PREFIX)
    yield
    assert faults() == []


def lower(monkeypatch, value):
    for name in (window.VARIABLE, "TE_WINDOW"):
        monkeypatch.setenv(name, str(value))


def compact(trigger="auto"):
    call_hook("PreCompact", trigger=trigger)
    call_hook("SessionStart", source="compact")


@pytest.mark.parametrize("seen_by", ["the hooks", "te tune"])
def test_a_tool_that_this_user_calls_stays_whole(te, seen_by):
    use = {"type": "tool_use", "id": "call", "name": "Workflow", "input": {}}
    answer = {"type": "tool_result", "tool_use_id": "call", "content": "ok"}
    for session in (str(uuid.uuid4()) for _ in range(6)):
        asking = recent(60, (0, 50_000, 100, 5), model=MODEL)
        asking["message"]["content"] = [use]
        path = write_transcript(
            asking, user() | {"message": {"content": [answer]}}, session=session
        )
        if seen_by == "the hooks":
            calls = [{"tool_name": "Workflow", "tool_use_id": session, "tool_response": "ok"}]
            for event in ("PostToolBatch", "Stop"):
                call_hook(event, session_id=session, transcript_path=path, tool_calls=calls)
    if seen_by == "te tune":
        te("tune")
    assert plan()["defer"] == [tools.ASK, "ListAgents", "ReportFindings", "ScheduleWakeup"]
    assert faults() == []


def test_the_tools_deferred_are_the_rare_large_ones_and_never_an_mcp_tool(monkeypatch):
    sizes = {"mcp__wiki__page": 9_000.0, "Monitor": 900.0, "Bash": 9_000.0, "Read": 9_000.0}
    monkeypatch.setattr(deferral, "_history", lambda: (Habits(sessions=40), sizes))
    assert plan(tools=[*sizes, "Workflow", "Agent", "ToolSearch"])["defer"] == [
        "Monitor",
        "Workflow",
    ]


@pytest.mark.parametrize("off", ["switch", "search"])
def test_nothing_is_deferred_without_the_switch_or_tool_search(off):
    write_settings(f"[context]\ndefer_tools = {str(off != 'switch').lower()}")
    assert plan(tools=LISTED[: -1 if off == "search" else None]) == {"defer": []}


def test_a_conversation_that_began_without_the_mod_keeps_its_tools_and_its_base():
    write_transcript(recent(9, (0, PREFIX, 0, 5)), recent(5, (0, 90_000, 0, 5)))
    assert plan(context=90_000) == {"defer": []}
    assert (at_prompt(AT_PROMPT - 1), at_prompt(AT_PROMPT)) == (None, 160_279)


def test_below_the_ceiling_the_mod_need_not_tell_of_results(governed):
    assert [response(size, calls=1) for size in (CEILING - 1, CEILING)] == [{"hasRoom": True}, {}]


def test_a_step_compacts_at_the_ceiling_with_the_responses_own_tokens(governed):
    assert at_step(CEILING - 101, output=100) is None
    assert at_step(CEILING - 100, output=100) == 230_990


@pytest.mark.parametrize("origin", ["composer", "bridge", "sdk"])
def test_a_prompt_that_a_person_wrote_compacts_below_the_ceiling(governed, origin):
    assert at_prompt(AT_PROMPT, origin=origin) == 160_279


@pytest.mark.parametrize("origin", ["task-notification", "plugin", "peer", "one-not-known-yet"])
def test_any_other_prompt_is_a_step(governed, origin):
    assert at_prompt(CEILING - 1, origin=origin, cache_expires_at=in_seconds(-9)) is None
    assert at_prompt(CEILING, origin=origin) == 230_990


def test_a_prompt_in_mid_turn_compacts_nothing(governed):
    assert at_prompt(CEILING, is_mid_turn=True) is None


def test_the_window_is_lowered_only_with_the_last_result_of_the_main_loop(governed):
    assert result(900) is None  # it came while the response was still being written
    assert response(CEILING, calls=3, request=900) == {}
    assert (result(900, agent_id="a1"), result(900), result(900)) == (None, None, 230_990)


def test_results_of_an_earlier_request_do_not_count(governed):
    assert result(900) is None
    assert response(CEILING, calls=1, request=901) == {}


@pytest.mark.parametrize("status", ["pending", "running", "waiting"])
def test_nothing_is_compacted_while_an_agent_is_at_work(governed, status):
    assert at_step(CEILING, agent_statuses=["completed", status]) is None
    assert at_step(CEILING) == 230_990


@pytest.mark.parametrize(
    "chosen",
    [
        {"breakdown": {"isAutoCompactEnabled": False}},
        {"breakdown": {"isAutoCompactEnabled": True, "autocompactSource": "settings"}},
        {"settings": {"autoCompactWindow": 500_000}},
    ],
    ids=str,
)
def test_a_chosen_window_wins_and_is_looked_at_again_only_at_a_prompt(governed, chosen):
    assert (at_step(CEILING, **chosen), at_step(CEILING)) == (None, None)
    assert at_prompt(CEILING) == 230_990


def test_an_advisors_tokens_are_not_counted_twice(governed):
    assert at_step(120_000, summed=240_000) is None


def test_another_model_is_measured_anew_and_has_its_own_thresholds(governed):
    # This one counts the same conversation smaller, which only the host's own figure shows.
    other = {"model": "claude-sonnet-4-5[1m]"}
    response(15_000, summed=PREFIX, **other)
    assert (at_prompt(104_999, **other), at_prompt(105_000, **other)) == (None, 118_000)


def test_a_context_that_shrank_below_the_base_is_the_new_base(governed):
    response(12_000)  # as after /rewind
    assert (at_prompt(139_278), at_prompt(139_279)) == (None, 152_279)


def test_the_hosts_word_on_the_cache_decides_whether_it_is_cold(governed):
    cold_transcript(WHEN_COLD)
    assert at_prompt(WHEN_COLD, cache_expires_at=in_seconds(60)) is None
    assert at_prompt(WHEN_COLD - 1, cache_expires_at=in_seconds(-1)) is None
    write_transcript()
    assert at_prompt(WHEN_COLD, cache_expires_at=in_seconds(-1)) == 131_995


def test_after_a_resume_a_cold_cache_is_compacted_and_not_warned_of(governed, monkeypatch):
    assert at_prompt(WHEN_COLD) is None
    cold_transcript(WHEN_COLD)
    assert call_hook("SessionStart", source="resume") == {}
    lower(monkeypatch, at_prompt(WHEN_COLD))
    assert call_hook("UserPromptSubmit", prompt="now the refund endpoint") == {}
    compact()
    assert "compacted 118,995 tokens to 30,000. To stop:" in response(30_000)["systemMessage"]
    assert compactions() == [("plugin", "cold_cache", WHEN_COLD, 30_000)]


def test_a_cold_cache_that_the_governor_leaves_is_warned_of(governed):
    write_settings("[context]\ncompact = false")
    cold_transcript(CEILING)
    assert at_prompt(CEILING) is None
    assert "expired" in call_hook("SessionStart", source="resume")["systemMessage"]


def test_a_compaction_that_frees_little_doubles_the_way_to_the_next(governed, monkeypatch):
    lower(monkeypatch, at_step(CEILING))
    compact()
    response(200_000)
    assert (at_step(595_979), at_step(595_980)) == (None, 608_980)


def test_a_session_that_is_not_saved_is_left_to_the_host(governed):
    assert at_prompt(CEILING)
    os.remove(payload("")["transcript_path"])
    assert at_prompt(CEILING) is None


def test_after_esc_in_a_compaction_the_next_prompt_goes_straight_on(governed, monkeypatch):
    lower(monkeypatch, at_prompt(AT_PROMPT))
    call_hook("PreCompact", trigger="auto")
    call_hook("mod.restored")
    assert at_prompt(AT_PROMPT) is None
    assert "put off" in response(AT_PROMPT)["systemMessage"]
    assert at_prompt(AT_PROMPT) == 160_279


def test_after_a_failed_summary_the_governor_tries_again_at_twice_the_growth(governed):
    assert at_prompt(AT_PROMPT)
    call_hook("mod.restored")
    response(AT_PROMPT)
    assert (at_prompt(274_557), at_prompt(274_558)) == (None, 287_558)


@pytest.mark.parametrize(("trigger", "cause"), [("auto", "host"), ("manual", "user")])
def test_another_ones_compaction_is_not_the_plugins(governed, trigger, cause):
    cold_transcript(150_000)
    assert at_prompt(CEILING)  # and the prompt was then blocked
    compact(trigger)
    assert "systemMessage" not in response(30_000)
    assert [(r["cause"], r["before"], r["after"]) for r in ledger("compaction")] == [
        (cause, 150_000, 30_000)
    ]


@pytest.mark.parametrize(
    ("settings", "environment", "expected"),
    [
        ({}, {window.VARIABLE: "300k"}, (267_000, window.VARIABLE)),
        (
            {"autoCompactWindow": 200_000},
            {window.VARIABLE: "1", "TE_WINDOW": "1"},
            (167_000, "autoCompactWindow"),
        ),
        (
            {"autoCompactWindow": 200_000, "modelSettings": {MODEL: {"autoCompactWindow": "auto"}}},
            {},
            (367_000, ""),
        ),
    ],
)
def test_the_window_is_read_as_the_host_reads_it(settings, environment, expected):
    assert window.in_force([settings], environment, MODEL) == expected


def test_the_doctor_says_what_is_off_and_why(te, monkeypatch):
    def said():
        findings = json.loads(te("doctor", "--json").output)["findings"]
        return " ".join(f"{f['text']} {f['action']}" for f in findings if f["check"] == "governor")

    monkeypatch.setenv("CLAUDE_BIN", claude_bin())
    te("install")
    call_hook("SessionStart", source="startup")
    assert "The mod did not run in the latest session" in said()
    plan(tools=["Bash"])
    monkeypatch.setenv(window.VARIABLE, "300000")
    text = said()
    assert "tool search is off. `te trim`" in text and f"because {window.VARIABLE} is set" in text
    Path(os.environ["CLAUDE_CONFIG_DIR"], "skills/tokeneconomizer-mod/hooks/pipe.js").unlink()
    assert "Run `te install` again" in said()

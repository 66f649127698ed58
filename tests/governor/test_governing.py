"""The governor's Python half, asked as the mod asks it."""

import json
import os
import re
import time
import uuid
from pathlib import Path

import pytest

from tests.support.governed import (
    AT_PROMPT,
    CEILING,
    MODEL,
    PREFIX,
    RECALL,
    WHEN_COLD,
    compactions,
    methods,
)
from tests.support.hooks import SESSION, call_hook, faults, ledger, payload, write_settings
from tests.support.live import Live
from tests.support.tools import claude_bin
from tests.support.transcripts import recent, user
from tokeneconomizer.claude import tools, window
from tokeneconomizer.governor import deferral
from tokeneconomizer.ledger import append
from tokeneconomizer.ledger.habits import Habits

LISTED = [*tools.LARGE, "Bash", tools.SEARCH]
HOST = {
    "model": MODEL,
    "breakdown": {"isAutoCompactEnabled": True, "autocompactSource": "experiment"},
    "conversation": {},
    "tools": [RECALL],
}


def plan(**fields):
    return call_hook("mod.plan", **{"started": 1, "model": MODEL, "tools": LISTED} | fields)


def response(context, *, output=0, summed=None, **fields):
    """`summed` is what the usage adds up to, where that is not the host's own figure."""
    usage = {"cache_read_input_tokens": summed or context, "output_tokens": output}
    return call_hook("mod.response", **{**HOST, "usage": usage, "context": context} | fields)


def at_prompt(context, **fields):
    reply = call_hook("mod.prompt", **{**HOST, "origin": "composer", "context": context} | fields)
    assert reply.get("method", "fold") == "fold"
    return reply.get("window")


def at_step(context, **fields):
    """A response, and the end of its calls."""
    if not response(context, **fields).get("isOverCeiling"):
        return None
    reply = call_hook("mod.tools_done", **HOST | fields)
    assert reply.get("method", "summary") == "summary"
    return reply.get("window")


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


def compact(trigger="auto", method=None, live=None, **end):
    """With a `method`, it is the one that the plugin asked for."""
    told = (live or Live().user("Build it.")).told
    call_hook("mod.compacting", **told, method=method)
    guidance = call_hook("PreCompact", trigger=trigger)
    call_hook("SessionStart", source="compact")
    call_hook("mod.compacted", **told, **({} if method == "fold" else {"summary": "So far."}) | end)
    return guidance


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
    assert plan(tools=LISTED[: -1 if off == "search" else None])["defer"] == []


def test_a_conversation_that_began_without_the_mod_keeps_its_tools_and_its_base():
    write_transcript(recent(9, (0, PREFIX, 0, 5)), recent(5, (0, 90_000, 0, 5)))
    assert plan(context=90_000)["defer"] == []
    assert (at_prompt(AT_PROMPT - 1), at_prompt(AT_PROMPT)) == (None, 100_000)


def test_below_the_ceiling_the_mod_need_not_tell_of_a_steps_end(governed):
    assert [response(size) for size in (CEILING - 1, CEILING)] == [
        {"ceiling": CEILING},
        {"isOverCeiling": True},
    ]


def test_a_step_compacts_at_the_ceiling_with_the_responses_own_tokens(governed):
    assert at_step(CEILING - 101, output=100) is None
    assert at_step(CEILING - 100, output=100) == 231_000


@pytest.mark.parametrize("origin", ["composer", "bridge", "sdk"])
def test_a_prompt_that_a_person_wrote_compacts_below_the_ceiling(governed, origin):
    assert at_prompt(AT_PROMPT, origin=origin) == 100_000


@pytest.mark.parametrize("origin", ["task-notification", "plugin", "peer", "one-not-known-yet"])
def test_any_other_prompt_is_a_step(governed, origin):
    assert at_prompt(CEILING - 1, origin=origin, cache_expires_at=in_seconds(-9)) is None
    assert at_prompt(CEILING, origin=origin) == 231_000


def test_pause_stops_all_compaction_in_this_session_and_its_forks_until_resume(governed):
    def say(word):
        typed = {"prompt": f"/tokeneconomizer {word}", "is_displayed": True}
        return call_hook("UserPromptSubmit", **typed)["reason"]

    assert "Paused" in say("pause")
    assert (at_prompt(CEILING), at_step(CEILING)) == (None, None)
    plan(session_id="fork")
    assert at_prompt(CEILING, session_id="fork") is None
    plan(session_id="another", started=2)
    response(PREFIX, session_id="another")
    assert at_prompt(CEILING, session_id="another") == 231_000
    assert "Resumed" in say("resume") and at_prompt(CEILING) == 231_000


def test_compact_after_takes_the_thresholds_place(governed):
    write_settings("[context]\ncompact_after = 50000")
    assert (at_prompt(69_999), at_prompt(70_000)) == (None, 100_000)


def test_recall_is_offered_and_booked_once_and_stays_for_a_conversation_that_has_it(governed):
    def offered(**fields):
        return call_hook("mod.offer", **fields).get("tool", {}).get("name")

    assert offered() == "recall"
    write_settings('[context]\nprofile = "lossless"')
    assert (offered(), offered(session_id="another")) == ("recall", None)
    [record] = ledger("guard")
    assert 80 < record["overhead"]["optimizer_tokens"] < 200


def test_with_a_ledger_that_cannot_be_written_nothing_is_asked_for(governed, monkeypatch):
    assert at_prompt(AT_PROMPT)
    with monkeypatch.context() as patch:
        patch.setattr(append, "_write", lambda *_: os.open("/", os.O_WRONLY))
        assert (at_prompt(AT_PROMPT), at_step(CEILING)) == (None, None)
        assert "Never push." in Live().user("Never push.").fold(summary="After /compact.")


def test_a_fold_that_bought_a_summary_is_booked_as_one_and_is_the_sessions_last(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "7")
    monkeypatch.setenv("TE_RESIDENT", "7: 0 ")
    write_transcript()
    plan(), response(PREFIX), at_prompt(AT_PROMPT)
    compact(method="fold", summary="So far.", paid=True)
    response(30_000)
    assert (methods(), faults(), at_prompt(10**6)) == (["summary"], ["fold_not_answered"], None)


def manual(number, lines=range(2_000)):
    """120,000 bytes, which are 50,000 tokens."""
    return "".join(f"{line:4}\tManual {number}, rule {line:04}: {'x' * 33}\n" for line in lines)


@pytest.mark.parametrize(
    ("since", "due_at"),
    [
        ([("Read", manual(2)), ("Read", manual(3))], 90_000),
        ([("Read", manual(1))], 200_000),  # it freed little: 30k, 50k back, and twice 60k
        ([(RECALL, "x" * 24_000)], 100_000),
        (
            [("Bash", re.sub(r" *\d+\t", "", manual(1, range(500))))],
            pytest.approx(102_000, abs=5_000),
        ),
    ],
    ids=["other files", "the same file", "a recall", "a part of it, by another tool"],
)
def test_what_came_back_after_a_fold_puts_off_the_next(governed, since, due_at):
    live = Live().user("Read it.")
    live.call("Read", manual(1), file_path="manual")
    at_prompt(AT_PROMPT)
    compact(method="fold", live=live)
    response(30_000)
    live = Live()
    for tool, text in since:
        live.call(tool, text)
    sizes = range(80_000, 300_000, 1_000)
    assert next(size for size in sizes if at_prompt(size, **live.told)) == due_at
    told = [r["tokens"] for r in ledger("guard") if r["action"] == "read_again"]
    assert bool(told) == (due_at != 90_000)


@pytest.mark.parametrize(
    "chosen",
    [
        {"breakdown": {"isAutoCompactEnabled": False}},
        {"breakdown": {"isAutoCompactEnabled": True, "autocompactSource": "settings"}},
        {"settings": {"autoCompactWindow": 500_000}},
        {"tools": ["Bash"]},
        {"settings": {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}},
    ],
    ids=str,
)
def test_what_stands_in_the_way_of_a_fold_is_looked_at_again_only_at_a_prompt(governed, chosen):
    assert (at_step(CEILING, **chosen), at_step(CEILING)) == (None, None)
    assert at_prompt(CEILING) == 231_000


def test_an_advisors_tokens_are_not_counted_twice(governed):
    assert at_step(120_000, summed=240_000) is None


def test_another_model_is_measured_anew_and_has_its_own_thresholds(governed):
    # This one counts the same conversation smaller, which only the host's own figure shows.
    other = {"model": "claude-sonnet-4-5[1m]"}
    response(15_000, summed=PREFIX, **other)
    assert (at_step(154_999, **other), at_step(155_000, **other)) == (None, 168_000)


def test_a_context_that_shrank_below_the_base_is_the_new_base(governed):
    response(12_000)  # as after /rewind
    assert (at_prompt(71_999), at_prompt(72_000)) == (None, 100_000)


def test_the_hosts_word_on_the_cache_decides_whether_it_is_cold(governed):
    cold_transcript(WHEN_COLD)
    assert at_prompt(WHEN_COLD, cache_expires_at=in_seconds(60)) is None
    assert at_prompt(WHEN_COLD - 1, cache_expires_at=in_seconds(-1)) is None
    write_transcript()
    assert at_prompt(WHEN_COLD, cache_expires_at=in_seconds(-1)) == 100_000


def test_after_a_resume_a_cold_cache_is_compacted_and_not_warned_of(governed, monkeypatch):
    assert at_prompt(WHEN_COLD) is None
    cold_transcript(WHEN_COLD)
    assert call_hook("SessionStart", source="resume") == {}
    lower(monkeypatch, at_prompt(WHEN_COLD))
    assert call_hook("UserPromptSubmit", prompt="now the refund endpoint") == {}
    assert compact(method="fold") == {}  # no model is there to guide
    assert response(30_000)["systemMessage"] == (
        "folded 67,000 tokens to 30,000. Claude can recall the rest. "
        "To stop: /tokeneconomizer pause"
    )
    assert methods() == ["fold"]
    assert compactions() == [("plugin", "cold_cache", WHEN_COLD, 30_000)]


def test_a_cold_cache_that_the_governor_leaves_is_warned_of(governed):
    write_settings("[context]\ncompact = false")
    cold_transcript(CEILING)
    assert at_prompt(CEILING) is None
    assert "expired" in call_hook("SessionStart", source="resume")["systemMessage"]


def test_a_compaction_that_frees_little_doubles_the_way_to_the_next(governed):
    at_step(CEILING)
    assert "standing instruction" in compact(method="summary")["plain"]
    response(200_000)
    assert (at_step(595_999), at_step(596_000)) == (None, 609_000)


def test_a_session_that_is_not_saved_is_left_to_the_host(governed):
    assert at_prompt(CEILING)
    os.remove(payload("")["transcript_path"])
    assert at_prompt(CEILING) is None


def test_after_esc_in_a_compaction_the_next_prompt_goes_straight_on(governed):
    at_prompt(AT_PROMPT)
    call_hook("mod.compacting", **Live().user("Build it.").told, method="fold")
    assert at_prompt(AT_PROMPT) is None
    response(AT_PROMPT, was_lowered=True)
    assert at_prompt(AT_PROMPT) == 100_000


def test_a_fold_whose_last_hook_esc_cancelled_is_recorded_and_no_setback(governed):
    at_prompt(AT_PROMPT)
    call_hook("mod.compacting", **Live().user("Build it.").told, method="fold")
    response(30_000, was_lowered=True)
    assert (methods(), at_prompt(89_999), at_prompt(90_000)) == (["fold"], None, 103_000)


def test_after_one_that_was_called_off_the_governor_waits_for_twice_the_growth(governed):
    assert at_prompt(AT_PROMPT)
    assert "put off" in response(AT_PROMPT, was_lowered=True)["systemMessage"]
    assert (at_prompt(139_999), at_prompt(140_000), compactions()) == (None, 153_000, [])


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
            (967_000, ""),
        ),
        ({}, {"DISABLE_TELEMETRY": "1"}, (367_000, "")),
        ({"env": {window.NO_LONG_WINDOW: "1"}}, {}, (167_000, "")),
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
    call_hook("UserPromptSubmit", prompt="hi")
    assert "The mod did not run in the latest session" in said()
    plan(tools=["Bash"])
    assert "has had no reply" in said()
    response(PREFIX, is_unheard=True, breakdown={"autoCompactThreshold": 967_000})
    assert "Shorter listings is off, because an organisation's policy" in said()
    assert "Folding is off, because in the latest session an organisation's policy" in said()
    at_prompt(CEILING)
    assert "was not saved" in said()
    at_prompt(PREFIX + 1)
    assert "Folding is off" not in said()
    monkeypatch.setenv("CLAUDE_CODE_USE_VERTEX", "1")
    assert "CLAUDE_CODE_USE_VERTEX is set, and a fold is untested" in said()
    monkeypatch.setenv(window.VARIABLE, "300000")
    text = said()
    assert "tool search is off. `te trim`" in text and f"because {window.VARIABLE} is set" in text
    Path(os.environ["CLAUDE_CONFIG_DIR"], "skills/tokeneconomizer-mod/hooks/pipe.js").unlink()
    assert "Run `te install` again" in said()

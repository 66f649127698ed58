"""The governor's Python half, asked as the mod asks it."""

import json
import os
import uuid
from pathlib import Path

import pytest

from tests.support.governed import MODEL, PREFIX, SIZES, compactions
from tests.support.hooks import SESSION, call_hook, faults, ledger, payload, write_settings
from tests.support.tools import claude_bin
from tests.support.transcripts import recent, user
from tokeneconomizer.claude import tools, window

LISTED = [*tools.LARGE, "Bash", tools.SEARCH]


def plan(**fields):
    return call_hook("ModPlan", **{"started": 1, "model": MODEL, "tools": LISTED} | fields)


def measured(context, **fields):
    return call_hook("ModMeasured", context=context, model=MODEL, **fields)


def asked(context, **fields):
    usual = {"model": MODEL, "compacts": True, "at_prompt": True}
    return call_hook("ModWindow", context=context, **usual | fields).get("window")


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
    monkeypatch.setenv("TE_MOD", f"7 {SESSION} /plugin")
    write_transcript()
    plan()
    measured(PREFIX)


def lower(monkeypatch, value):
    for name in (window.VARIABLE, "TE_WINDOW"):
        monkeypatch.setenv(name, str(value))


def compact(trigger="auto"):
    call_hook("PreCompact", trigger=trigger)
    call_hook("SessionStart", source="compact")


@pytest.mark.parametrize("seen_by", ["the hooks", "te tune"])
def test_a_tool_that_this_user_calls_stays_whole(te, seen_by):
    use = {"type": "tool_use", "id": "call", "name": "Workflow", "input": {}}
    result = {"type": "tool_result", "tool_use_id": "call", "content": "ok"}
    for session in (str(uuid.uuid4()) for _ in range(6)):
        asking = recent(60, (0, 50_000, 100, 5), model=MODEL)
        asking["message"]["content"] = [use]
        path = write_transcript(
            asking, user() | {"message": {"content": [result]}}, session=session
        )
        if seen_by == "the hooks":
            calls = [{"tool_name": "Workflow", "tool_use_id": session, "tool_response": "ok"}]
            for event in ("PostToolBatch", "Stop"):
                call_hook(event, session_id=session, transcript_path=path, tool_calls=calls)
    if seen_by == "te tune":
        te("tune")
    assert plan()["defer"] == [tools.ASK, "ListAgents", "ReportFindings", "ScheduleWakeup"]
    assert faults() == []


def test_a_conversation_that_began_without_the_mod_keeps_its_tools_and_its_base():
    write_transcript(recent(9, (0, PREFIX, 0, 5)), recent(5, (0, 90_000, 0, 5)))
    watch = {"prompt": SIZES.when_cold, "step": SIZES.ceiling}
    assert plan(context=90_000) == {"defer": [], "watch": watch}


def test_a_cold_cache_is_compacted_sooner_and_is_then_not_warned_of(governed, monkeypatch):
    context = max(SIZES.when_cold, 100_000)
    assert not asked(context, cold=False)
    cold_transcript(context)
    assert not asked(context, at_prompt=False)
    assert call_hook("SessionStart", source="resume") == {}
    lower(monkeypatch, asked(context))
    assert call_hook("UserPromptSubmit", prompt="now the refund endpoint") == {}
    compact()
    assert "To stop:" in measured(30_000)["systemMessage"]
    assert compactions() == [("plugin", "cold_cache", context, 30_000)]


def test_a_cold_cache_that_the_governor_leaves_is_warned_of(governed):
    write_settings("[context]\ncompact = false")
    cold_transcript(SIZES.ceiling)
    assert not asked(SIZES.ceiling)
    assert "expired" in call_hook("SessionStart", source="resume")["systemMessage"]


def test_a_compaction_that_frees_little_doubles_the_way_to_the_next(governed, monkeypatch):
    lower(monkeypatch, asked(SIZES.ceiling))
    compact()
    after = SIZES.ceiling - 5_000
    growth = measured(after)["watch"]["step"] - after
    assert growth == pytest.approx(2 * (SIZES.ceiling - PREFIX), abs=1)


def test_a_session_that_is_not_saved_is_left_to_the_host(governed):
    assert asked(SIZES.ceiling)
    os.remove(payload("")["transcript_path"])
    assert not asked(SIZES.ceiling)


def test_after_esc_in_a_compaction_the_next_prompt_goes_straight_on(governed, monkeypatch):
    lower(monkeypatch, asked(SIZES.at_prompt))
    call_hook("PreCompact", trigger="auto")
    assert not asked(SIZES.at_prompt)
    assert "To stop" in measured(SIZES.at_prompt, was_lowered=True)["systemMessage"]
    assert asked(SIZES.at_prompt)


def test_after_a_failed_summary_the_governor_tries_again_at_twice_the_growth(governed):
    assert asked(SIZES.at_prompt)
    measured(SIZES.at_prompt, was_lowered=True)
    twice = 2 * SIZES.at_prompt - PREFIX
    assert not asked(twice - 10, cold=False)
    assert asked(twice + 10, cold=False)


@pytest.mark.parametrize(("trigger", "cause"), [("auto", "host"), ("manual", "user")])
def test_another_ones_compaction_is_not_the_plugins(governed, trigger, cause):
    cold_transcript(150_000)
    assert asked(SIZES.ceiling)  # and the prompt was then blocked
    compact(trigger)
    assert "systemMessage" not in measured(30_000)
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
            window.in_force([], {}, MODEL),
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
    Path(os.environ["CLAUDE_CONFIG_DIR"], "skills/tokeneconomizer-mod/hooks/bridge.js").unlink()
    assert "Run `te install` again" in said()

import json
import subprocess
import sys
import time

import pytest

from tests.support.hooks import SESSION, ledger, write_settings
from tests.support.transcripts import NOON, OTHER_SESSION, recent, response, write
from tokeneconomizer.governor import state
from tokeneconomizer.ledger import append, ingest
from tokeneconomizer.report import statusline


def line(te, path, **fields):
    return te("statusline", stdin=json.dumps({"transcript_path": str(path), **fields})).stdout


def clock(seconds):
    return time.strftime("%H:%M", time.localtime(seconds))


def context(size, percent=None):
    usage = {"input_tokens": size}
    return {"context_window_size": 1_000_000, "current_usage": usage, "used_percentage": percent}


def limits(reset):
    week = {"used_percentage": 99.7, "resets_at": reset + 86_400}
    return {"five_hour": {"used_percentage": 42.4, "resets_at": reset}, "seven_day": week, "x": 1}


def test_the_line(te):
    write([recent(3 * 86_400), recent(0, (1000, 0, 0, 0))], OTHER_SESSION)
    path = write([recent(1, (0, 120_000, 4000, 200))])
    sizes = {"host_bytes": 30_000, "sent_bytes": 500}
    append.append([append.new_record("tool_output", session=SESSION, **sizes)])
    context, cache, rest = line(te, path).split(" | ", 2)
    assert (context, cache[:-5]) == ("context 124k, 843k to compaction", "cache until ")
    assert rest == "today 125k tokens, 19.0k effective | 29.5kB avoided\n"
    write_settings("[budget]\ndaily_tokens = 38000")
    window = {"context_window_size": 200_000, "current_usage": {"input_tokens": 7}}
    shown = line(te, path, context_window=window)
    assert shown.startswith("context 7, 167k to compaction |")
    assert "(50% of budget)" in shown


def test_an_older_hosts_cache_lasts_as_the_session_shows(te):
    began = time.time() // 60 * 60 - 630
    assert "cache expired" in line(te, write([response(began - NOON, promptCacheRequested="5m")]))
    shown = line(te, write([response(began - NOON, promptCacheRequested="1h")]))
    assert f"cache until {clock(began + 3600)} " in shown


def test_the_hosts_word_on_the_cache_comes_first(te):
    path, soon = write([recent(0, promptCacheRequested="1h")]), time.time() + 100
    assert f"until {clock(soon)} " in line(te, path, prompt_cache={"expires_at": soon})
    assert "cache expired" in line(te, path, prompt_cache={"warm": False, "expires_at": None})
    assert "no cache" in line(te, path, prompt_cache={"warm": False, "caching_observed": False})


def test_limits_are_percentages_until_they_reset(te):
    assert "| 5h 42%, 7d 99% |" in line(te, "", rate_limits=limits(time.time() + 60))
    assert "| 7d 99% |" in line(te, "", rate_limits=limits(time.time() - 1))


@pytest.mark.parametrize(
    ("chosen", "percent", "shown"),
    [
        ({}, 23, "context 90.2k, 277k to compaction"),
        ({"autoCompactWindow": 150_000}, 60, "context 90.2k, 26.8k to compaction"),
        ({"autoCompactWindow": 100_000}, 90, "context 90.2k, compacts at next prompt"),
        ({"autoCompactEnabled": False}, 9, "context 90.2k of 1.0M, auto-compact off"),
        ({}, 9, "context 90.2k, 877k to compaction"),  # the host uses the model's whole window
        ({}, 30, "context 90.2k, ~177k to compaction"),  # a window from the host's command line
    ],
)
def test_the_room_before_the_host_compacts(te, sealed, chosen, percent, shown):
    (sealed / "home" / ".claude" / "settings.json").write_text(json.dumps(chosen))
    assert line(te, "", context_window=context(90_200, percent)).startswith(f"{shown} |")


def test_the_room_is_the_governors_only_where_it_will_act(te, monkeypatch):
    def shown(size, **fields):
        told = line(te, "", session_id=SESSION, context_window=context(size), **fields)
        return told.split(" | ")[0].partition(", ")[2]

    state.save(SESSION, state.GovernorState(base=40_000))
    monkeypatch.setenv("CLAUDE_PID", "7")
    monkeypatch.setenv("TE_RESIDENT", "8: 0 ")
    assert shown(120_000) == "847k to compaction"
    monkeypatch.setenv("DISABLE_TELEMETRY", "1")
    assert shown(120_000) == "247k to compaction"
    monkeypatch.setenv("TE_RESIDENT", "7: 0 ")
    assert shown(75_000) == "7.0k to fold"
    assert shown(90_000, model={"id": "claude-opus-5-6"}) == "10.0k to fold"
    assert shown(70_000, model={"id": "claude-haiku-5-5"}) == "10.0k to fold"
    assert shown(82_000) == "folds at next prompt"
    assert shown(75_000, prompt_cache={"warm": False}) == "folds at next prompt"
    for growth, room in ((100_000, "20.0k to fold"), (400_000, "247k to compaction")):
        write_settings(f"[context]\ncompact_after = {growth}")
        assert shown(120_000) == room
    write_settings("")
    for profile in ("lossless", "misspelt"):
        monkeypatch.setenv("TE_PROFILE", profile)
        assert shown(120_000) == "247k to compaction"
    monkeypatch.delenv("TE_PROFILE")
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "500000")
    assert shown(120_000) == "347k to compaction"


def test_it_fits_any_width_and_keeps_what_matters_most(te, monkeypatch):
    path, soon = write([recent()]), time.time() + 100
    told = {"context_window": context(90_200, 23), "prompt_cache": {"expires_at": soon}}
    shown = {}
    for width in range(20, 140, 5):
        monkeypatch.setenv("COLUMNS", str(width))
        shown[width] = line(te, path, rate_limits=limits(soon), **told).rstrip()
        assert len(shown[width]) <= width - 4
    assert shown[30] == "277k left | 5h 42% 7d 99%"
    assert shown[50] == f"277k left | 5h 42% 7d 99% | cache {clock(soon)}"
    assert shown[80].endswith(f"to compaction | 5h 42%, 7d 99% | cache until {clock(soon)}")
    assert shown[135].endswith("avoided")
    write_settings("[budget]\ndaily_tokens = -1")
    monkeypatch.setenv("COLUMNS", "80")
    assert line(te, path, rate_limits=limits(soon), **told).endswith("run te doctor\n")


@pytest.mark.parametrize("stdin", ["", "[", '{"transcript_path": 1, "context_window": []}'])
def test_bad_input_still_gives_a_line(te, stdin):
    assert te("statusline", stdin=stdin).stdout.startswith(
        "context unknown | cache unknown | today"
    )


def test_a_closed_stdin_still_gives_a_line():
    done = subprocess.run("te statusline <&-", shell=True, capture_output=True, check=True)
    assert done.stdout.startswith(b"context unknown")


def test_missing_usage_is_not_zero(te):
    assert "| today unknown |" in line(te, write([recent(0, (None,) * 4)]))


def test_an_unfinished_import_is_a_lower_bound_and_goes_on(te, monkeypatch):
    started = []
    for session in (OTHER_SESSION, SESSION):
        write([recent()], session)
    monkeypatch.setattr(statusline, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(ingest, "_STEP_BYTES_IN_HASTE", 1)
    monkeypatch.setattr(ingest, "in_background", lambda: started.append(True))
    assert "today ≥116 tokens" in line(te, "")
    assert started == [True]


def test_the_control_arm_records_nothing(te, monkeypatch):
    monkeypatch.setenv("TE_DISABLE", "1")
    assert line(te, write([recent()])).startswith("context 111, ")
    assert ledger() == []


@pytest.mark.parametrize("command", ["statusline", "usage"])
def test_pydantic_is_not_imported(command):
    write([recent()])
    arguments = [sys.executable, "-X", "importtime", "-m", "tokeneconomizer", command]
    done = subprocess.run(arguments, input="{}", capture_output=True, text=True, check=True)
    assert "sqlite3" in done.stderr
    assert "pydantic" not in done.stderr
    assert ("click" in done.stderr) == (command == "usage")


@pytest.mark.parametrize("percent", [1_798_601_908, -3, 900])
def test_an_implausible_percentage_is_left_out(te, percent):
    told = {"five_hour": {"used_percentage": percent}, "seven_day": {"used_percentage": 7}}
    assert "| 7d 7% |" in line(te, "", rate_limits=told)


def test_a_session_with_no_transcript_is_not_zero(te):
    assert "today 0 tokens" in line(te, "/none.jsonl")
    assert "today unknown" in line(te, "/none.jsonl", context_window=context(5000))
    asked = {"outcome": "DIRECT SKIP", "reason": "mode_soft"}
    append.append([append.new_record("prompt", session=OTHER_SESSION, **asked)])
    assert "today unknown" in line(te, "")
    assert "today ≥1.0k tokens" in line(te, write([recent(0, (1000, 0, 0, 0))]))

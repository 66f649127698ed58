import json
import subprocess
import sys

import pytest

from tests.support.hooks import SESSION, ledger, write_settings
from tests.support.transcripts import OTHER_SESSION, recent, write
from tokeneconomizer.ledger import append, ingest
from tokeneconomizer.report import statusline


def line(te, path, **fields):
    return te("statusline", stdin=json.dumps({"transcript_path": str(path), **fields})).stdout


def test_the_line(te):
    write([recent(3 * 86_400), recent(0, (1000, 0, 0, 0))], OTHER_SESSION)
    path = write([recent(1, (0, 120_000, 4000, 200))])
    sizes = {"host_bytes": 30_000, "sent_bytes": 500}
    append.append([append.new_record("tool_output", session=SESSION, **sizes)])
    assert line(te, path) == (
        "context 124k | cache 4m left | today 125k tokens, 19.0k effective | 29.5kB avoided\n"
    )
    write_settings("[budget]\ndaily_tokens = 38000")
    window = {"context_window_size": 200_000, "current_usage": {"input_tokens": 7}}
    shown = line(te, path, context_window=window)
    assert shown.startswith("context 7 of 200k |")
    assert "(50% of budget)" in shown


@pytest.mark.parametrize(("ttl", "shown"), [("5m", "cache expired"), ("1h", "cache 49m left")])
def test_the_cache_lasts_as_the_session_shows(te, ttl, shown):
    assert shown in line(te, write([recent(630, promptCacheRequested=ttl)]))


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
    assert line(te, write([recent()])).startswith("context 111 |")
    assert ledger() == []


@pytest.mark.parametrize("command", ["statusline", "usage"])
def test_pydantic_is_not_imported(command):
    write([recent()])
    arguments = [sys.executable, "-X", "importtime", "-m", "tokeneconomizer", command]
    done = subprocess.run(arguments, input="{}", capture_output=True, text=True, check=True)
    assert "sqlite3" in done.stderr
    assert "pydantic" not in done.stderr

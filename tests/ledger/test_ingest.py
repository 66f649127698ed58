import json
import os
import random
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.hooks import SESSION, ledger
from tests.support.transcripts import (
    FIELDS,
    OTHER_SESSION,
    cost_state,
    generate,
    report,
    response,
    times,
    totals,
    user,
    write,
)
from tokeneconomizer.ledger import ingest
from tokeneconomizer.ledger.tokens import Tokens


@pytest.mark.parametrize(("seed", "parallel"), [(2, False), (3, True)])
def test_generated_history_is_exact_by_day_and_outlives_its_transcripts(
    te, sealed, monkeypatch, seed, parallel
):
    truth = generate(10, seed)
    monkeypatch.setattr(ingest, "PARALLEL_BYTES", 0 if parallel else 10**12)
    monkeypatch.setattr(ingest, "PART_BYTES", 100_000)

    def days():
        rows = report(te, "--by", "day")["rows"]
        return {row["day"]: {name: row[name] for name in FIELDS} for row in rows}

    assert days() == truth["days"]
    assert report(te)["left_out"]["unreadable_rows"] == truth["traps"]["torn"] > 0
    written = ledger()
    shutil.rmtree(sealed / "te" / "state")
    assert days() == truth["days"]
    shutil.rmtree(sealed / "home" / ".claude" / "projects")
    assert days() == truth["days"]
    assert ledger() == written


def test_each_request_stands_once_and_no_text_is_kept(te, sealed):
    generate(8)
    requests = report(te)["total"]["requests"]
    assert len(ledger("usage")) == len({record["id"] for record in ledger("usage")}) == requests
    write([user(), response()])
    te("usage")
    for path in (sealed / "te").rglob("*"):
        assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
        assert path.is_dir() or b"private words" not in path.read_bytes()


def test_a_file_that_grows_by_arbitrary_pieces(te):
    first = response(0, (1, 100, 10, 2), stop=None)
    last = response(1, message=first["message"]["id"], requestId=first["requestId"])
    path = write([user(), first, last, user(2), response(3), cost_state(3)])
    data, pieces = path.read_bytes(), random.Random(1)
    path.write_bytes(b"")
    while data:
        size = pieces.randint(1, 200)
        with path.open("ab") as file:
            file.write(data[:size])
        data = data[size:]
        assert totals(te) <= times(3)
    assert totals(te) == times(3)
    assert report(te)["left_out"]["unreadable_rows"] == 0


def test_a_rewritten_or_truncated_transcript_doubles_and_loses_nothing(te):
    rows = [response(at) for at in range(8)]
    write(rows[:4])
    assert totals(te) == times(4)
    write(rows[2:3])
    assert totals(te) == times(4)
    write([rows[4], *rows[:4]])
    assert totals(te) == times(5)
    write([rows[4], rows[0], rows[5], *rows[2:4]])  # the same size, start and end
    assert totals(te) == times(6)


@pytest.mark.parametrize("growing", [True, False])
@pytest.mark.parametrize("request_ids", [True, False])
def test_a_gateway_that_gives_every_response_one_id(te, growing, request_ids):
    def talk(start):
        rows = []
        for turn in range(3):
            at, counts = start + 10 * turn, (1, 100 + (start + turn) * growing, 10, 5)
            request = f"req_{at}" if request_ids else None
            blocks = (response(at + n, counts, message="same", requestId=request) for n in (1, 2))
            rows += [user(at), *blocks]
        return rows

    parent = talk(0)
    write(parent)
    write(talk(100), agent="a1")
    write(parent + talk(200), OTHER_SESSION)  # a fork
    total = report(te)["total"]
    assert (total["requests"], total["output"]) == (9, 45)
    assert total["cache_read"] == 900 + 909 * growing


def test_parallel_tool_calls_with_no_request_id_are_one_response(te):
    block = {"message": "m", "requestId": None, "stop": "tool_use"}
    write([response(0, **block), user(1), response(2, **block), user(3)])
    assert totals(te) == times(1)


@pytest.mark.parametrize("aside_first", [True, False])
@pytest.mark.parametrize("changes", [{}, {"uuid": "new", "timestamp": "2026-06-01T13:00:00Z"}])
def test_an_aside_replays_a_response_of_the_main_agent(te, aside_first, changes):
    original = response()
    replay = original | {"requestId": "req_new"} | changes
    steps = [([original], None), ([replay, response(3601)], "aside_question-a1")]
    for rows, agent in reversed(steps) if aside_first else steps:
        write(rows, agent=agent)
        te("usage")
    rows = report(te, "--by", "agent")["rows"]
    assert {row["agent"]: row["requests"] for row in rows} == {"main": 1, "subagents": 1}


@pytest.mark.parametrize("read_between", [True, False])
def test_an_old_message_that_is_replayed_in_its_own_file(te, read_between):
    write([response(0, message="old"), user(1), response(2)])
    if read_between:
        te("usage")
    write([user(8), response(9, message="old")], mode="a")
    assert totals(te) == times(2)


def test_null_and_missing_counts_are_unknown(te):
    no_usage = response(2)
    del no_usage["message"]["usage"]
    write(
        [response(0), response(1, (3, None, None, None)), no_usage, response(3, (-1, "9", 1.5, 0))]
    )
    total = report(te)["total"]
    assert (total["input"], total["output"], total["requests_with_unknown_usage"]) == (4, 5, 3)
    assert "≥4" in te("usage").stdout
    write([no_usage], OTHER_SESSION)
    assert "Requests with unknown usage: 3." in te("usage").stdout


def test_cache_writes_are_split_by_lifetime(te):
    split = {"cache_creation": {"ephemeral_5m_input_tokens": 4, "ephemeral_1h_input_tokens": 6}}
    early = response(0, stop=None)
    late = response(1, message=early["message"]["id"], requestId=early["requestId"], usage=split)
    write([early, late, response(2), response(3, promptCacheRequested="1h")])
    total = report(te)["total"]
    assert (total["cache_write_5m"], total["cache_write_1h"]) == (14, 16)


@pytest.mark.parametrize("bulk", [True, False])
def test_rows_in_every_form(te, monkeypatch, bulk):
    monkeypatch.setattr("tokeneconomizer.base.jsonl.BULK_BYTES", 0 if bulk else 10**9)

    def line(**fields):
        return json.dumps(response(**fields), ensure_ascii=False)

    quoting = response()
    quoting["message"] = {"input": {"message": {"role": "user"}}} | quoting["message"]
    torn = json.dumps(user(), separators=(",", ":"))[:60]
    rows = [f"\ufeff{line()}\r\n", "\n", line(note="a\u2028b") + "\n", response(note="\ud83d")]
    path = write([*rows, quoting, torn, response(), "[1]\n", "{broken\n" * 2, line(note="BYTE")])
    path.write_bytes(path.read_bytes().replace(b"BYTE", b"\xff"))
    assert totals(te) == times(6)
    path.unlink()
    assert "Unreadable transcript rows left out: 4." in te("usage").stdout


def test_every_listed_config_folder_is_read(te, sealed, monkeypatch):
    shared = response()
    write([shared, response()], top=sealed / "a")
    write([shared, response()], OTHER_SESSION, top=sealed / "b")
    (sealed / "a/projects/loop").symlink_to(sealed / "a/projects")
    os.mkfifo(sealed / "a/projects/-work/pipe.jsonl")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", f"{sealed}/a, {sealed}/missing,{sealed}/b")
    assert totals(te) == times(3)


def test_usage_of_given_files_touches_no_ledger():
    path = write([response(), response(1, model="haiku"), cost_state(4)], "not-a-uuid")
    write([response(0.5)], "not-a-uuid", "a1")
    write([response()], SESSION)
    assert ingest.usage_of([path, path]) == {
        "opus": Tokens(3, 300, 30, 0, 15, requests=2),
        "haiku": Tokens(1, 100, 10, 0, 5, requests=1),
    }
    assert not Path(os.environ["TE_HOME"]).exists()


ODD = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=3,
)


def places(value):
    for key, inner in value.items():
        yield value, key
        if isinstance(inner, dict):
            yield from places(inner)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 1000), ODD), min_size=1, max_size=8))
def test_no_value_in_any_field_breaks_the_reader_or_damages_the_ledger(te, changes):
    extras = {"iterations": [{"type": "advisor_message"}], "cache_creation": {}}
    rows = [response(usage=extras, requestRef="r", sessionId=SESSION), cost_state(2)]
    found = [place for row in rows for place in places(row)]
    for number, value in changes:
        holder, key = found[number % len(found)]
        holder[key] = value
    write([json.dumps(row) + "\n" for row in rows])
    assert report(te, "--by", "day", "--all-sessions")["left_out"]["damaged_ledger_lines"] == 0

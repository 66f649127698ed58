import csv
import io
import json

import pytest

from tests.support.hooks import SESSION, write_settings
from tests.support.transcripts import NOON, OTHER_SESSION, report, response, times, totals, write
from tokeneconomizer.cli.commands.usage import VIEWS
from tokeneconomizer.ledger import append

DAY = 86_400


def record(kind, at=-1, **fields):
    append.append([append.new_record(kind, **{"ts": NOON + at, "session": SESSION} | fields)])


def tool_result(host, sent, **flags):
    record("tool_output", host_bytes=host, sent_bytes=sent, **flags)


def test_the_whole_report(te):
    write([response(0, (1000, 20_000, 400, 50))])
    overhead = {"router_tokens": 30, "optimizer_tokens": 7}
    record("prompt", outcome="DIRECT SKIP", reason="timeout", overhead=overhead)
    tool_result(5000, 100, eligible=True, intercepted=True)
    tool_result(700, 700, eligible=True)
    tool_result(300, 300, readback=True)
    shown = te("usage", "--since", "2026-06-01", "--until", "2026-06-01").stdout
    assert shown.startswith("You used 3,780 effective tokens, and the plugin cost an estimated ")
    assert shown[shown.index("Usage, ") :] == (
        """\
Usage, 2026-06-01 (UTC)

Tokens             Count
----------------  ------  -------------------------------
Input              1,000
Cache read        20,000
Cache write          400  5-minute
Output                50
Plugin overhead       30  local answers 30
Injected text         ~7  estimate; already counted above
----------------  ------  -------------------------------
Effective tokens   3,780
1 request in 1 session

Outcome      Prompts  Reasons
-----------  -------  ---------
DIRECT SKIP        1  timeout 1
-----------  -------  ---------
All                1

Tool output    Bytes
-------------  -----  --------------------------------------
All            6,000  3 results, as the host would send them
Eligible       5,700  a filter could take it
Intercepted    5,000  a filter did replace it
Read back        300  saved originals that Claude then read
-------------  -----  --------------------------------------
Bytes avoided  4,600  of all: too few to tell (n=3)

Next: te usage --by session shows where, and te audit what to change.

- Effective tokens = input + 0.1 × cache read + 1.25 × 5-minute write + 2 ×
  1-hour write + 5 × output + overhead.
- What was avoided is an estimate, not a saving: a replay holds the model's
  behaviour fixed, and does not measure quality. te ab can prove it on your own
  tasks.
- For money, give a price file, such as LiteLLM's: te usage --prices FILE
"""
    )


def test_no_history(te):
    assert totals(te) == (0, 0, 0, 0)
    assert "No usage in this period." in te("usage", "--by", "block").stdout


def test_missing_usage_is_never_zero(te):
    write([response(0, (None,) * 4), response(DAY, (1, 0, 0, 5)), response(DAY, (None,) * 4)])
    unknown, partly = report(te, "--by", "day")["rows"]
    assert [unknown[name] for name in ("input", "cache_write_1h", "effective")] == [None] * 3
    assert [partly[name] for name in ("input", "cache_read", "effective")] == [1, 0, 26]
    first_day = ("--until", "2026-06-01")
    assert te("usage", "--csv", *first_day).stdout.split("\n")[1].startswith("unknown,unknown,")
    assert "5-minute" not in te("usage", *first_day).stdout

    audit = json.loads(te("audit", "--json", *first_day).stdout)
    assert audit["total"] is None
    assert all(part["unknown"] and part["share"] is None for part in audit["parts"])
    assert " 0 " not in te("audit", *first_day).stdout


def test_weights_are_settings_and_are_printed(te):
    write([response()])
    write_settings("[weights]\noutput = 2\ncache_read = 0")
    assert report(te)["total"]["effective"] == 1 + 12.5 + 10
    assert "input + 0 × cache read" in te("usage").stdout


def test_interception_is_a_share_of_all_bytes(te):
    tool_result(5100, 100, intercepted=True)
    for _ in range(49):
        tool_result(100, 100)
    assert report(te)["tool_output"]["avoided"]["rate"] == 0.5


def test_what_is_left_out_or_unknown_is_said(te):
    write([response()], "test-session")
    record("prompt", session="demo", outcome="BYPASS", reason="injected")
    record("prompt", outcome="LATER", reason="new", overhead={"router_tokens": None})
    found = report(te)
    assert found["left_out"]["records_of_no_real_session"] == 2
    assert (found["prompts"]["outcomes"]["LATER"], found["prompts"]["unexplained"]) == (1, 1)
    assert (found["total"]["input"], found["total"]["router_tokens"]) == (0, None)
    assert "local answers unknown" in te("usage").stdout
    assert "no UUID: 2." in te("usage", "--csv").stderr
    assert totals(te, "--all-sessions") == times(1)


def test_until_includes_its_day_in_the_chosen_zone(te):
    write([response(12 * 3600 - 0.001), response(12 * 3600), response(16 * 3600)])
    assert totals(te, "--until", "2026-06-01") == times(1)
    assert totals(te, "--until", "2026-06-01", "--tz", "America/New_York") == times(2)
    assert totals(te, "--since", "2026-06-02", "--tz", "Asia/Kathmandu") == times(3)


@pytest.fixture
def history():
    write([response(-DAY), response(1800, cwd="/work/src"), response(4 * 3600, model="haiku")])
    write([response(5 * 3600)], agent="a1")
    write([response(DAY, cwd="/shop", gitBranch="=cmd\x1b[2J")], OTHER_SESSION)
    record("session", -2 * DAY)
    record("prompt", 1800, project="/work", overhead={"router_tokens": 9})


EXPECTED = {
    "day": {"2026-05-31": 1, "2026-06-01": 3, "2026-06-02": 1},
    "week": {"2026-05-25": 1, "2026-06-01": 4},
    "month": {"2026-05": 1, "2026-06": 4},
    "block": {
        "2026-05-31T12:00:00+00:00": 1,
        "2026-06-01T12:00:00+00:00": 2,
        "2026-06-01T17:00:00+00:00": 1,
        "2026-06-02T12:00:00+00:00": 1,
    },
    "session": {SESSION: 4, OTHER_SESSION: 1},
    "project": {"/work": 4, "/shop": 1},
    "branch": {"main": 4, "=cmd\x1b[2J": 1, "(plugin overhead)": 0},
    "model": {"opus": 4, "(plugin overhead)": 0, "haiku": 1},
    "agent": {"main": 4, "subagents": 1},
}


@pytest.mark.parametrize("view", VIEWS)
def test_each_view_adds_up_in_each_format(te, history, view):
    found = report(te, "--by", view)
    assert [(row[view], row["input"]) for row in found["rows"]] == list(EXPECTED[view].items())
    assert sum(row["effective"] for row in found["rows"]) == found["total"]["effective"] == 251.5
    rows = list(csv.DictReader(io.StringIO(te("usage", "--by", view, "--csv").stdout)))
    assert [int(row["input"]) for row in rows] == list(EXPECTED[view].values())
    assert not any(row[view].startswith("=") for row in rows)
    text = te("usage", "--by", view).stdout
    assert "\x1b" not in text
    assert max(map(len, text.split("\n"))) <= 80


def test_since_does_not_move_a_block(te):
    write([response(10 * 3600), response(13 * 3600)])
    (row,) = report(te, "--by", "block", "--since", "2026-06-02")["rows"]
    assert (row["block"], row["requests"]) == ("2026-06-01T22:00:00+00:00", 1)


def test_sessions_without_the_plugin_are_marked(te, history):
    def marks():
        return [row["plugin"] for row in report(te, "--by", "session")["rows"]]

    assert marks() == ["active", "inactive"]
    assert "9c0d1e2f 2026-06-02 shop * " in " ".join(te("usage", "--by", "session").stdout.split())
    record("session", 2 * DAY, session=OTHER_SESSION)
    assert marks() == ["active", "partly"]

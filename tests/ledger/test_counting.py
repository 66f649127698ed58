"""Placeholder output counts, subagents in progress rows, and gateways that report no input."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.support.hooks import ledger
from tests.support.transcripts import OTHER_SESSION, report, response, times, totals, user, write

THIRD_SESSION = "1c0d1e2f-3a4b-4c5d-8e6f-7a8b9c0d1e2f"


def figures(te):
    total = report(te)["total"]
    return total["requests"], total["output"], total.get("requests_with_placeholder_output", 0)


def forget_index():
    shutil.rmtree(Path(os.environ["TE_HOME"]) / "state")


def as_released(change=lambda records: records):
    """Make the ledger what 235a96a would have written."""
    records = [{k: v for k, v in r.items() if k != "output_state"} for r in ledger("usage")]
    (path,) = (Path(os.environ["TE_HOME"]) / "ledger").glob("*.jsonl")
    path.write_text("".join(json.dumps(record) + "\n" for record in change(records)))
    forget_index()


def relayed(row, earlier=()):
    def inner(row):
        return {key: row[key] for key in ("type", "timestamp", "message", "requestId", "uuid")}

    data = {"message": inner(row), "normalizedMessages": [*map(inner, earlier)], "agentId": "a1"}
    outer = {"parentUuid": None, "isSidechain": False, "cwd": "/work", "type": "progress"}
    return outer | {"data": data, "uuid": f"p{row['uuid']}", "timestamp": row["timestamp"]}


def blind(at, output, stop="end_turn", block="text"):
    row = response(at, (0, 0, 0, output), message="same", requestId=None, stop=stop)
    row["message"]["content"] = [{"type": block}]
    return row


def test_a_response_with_no_stop_reason_makes_a_lower_bound(te):
    write([response(0, stop=None), response(1)])
    assert figures(te) == (2, 10, 1)
    text = te("usage").stdout
    assert "≥10" in text and "≥200" not in text
    for command in ("usage", "audit", "tune"):
        data = json.loads(te(command, "--json").stdout)
        data = data["total"] if command == "usage" else data
        assert (data["lower_bound"], data["requests_with_placeholder_output"]) == (True, 1)
    for command in (["usage"], ["audit", "--all"]):
        assert "for 1 of 2 requests" in " ".join(te(*command).stdout.split())


@pytest.mark.parametrize("read_between", [True, False])
def test_a_later_stop_reason_makes_the_same_count_final(te, read_between):
    same = {"message": "m", "requestId": "r"}
    early = response(0, stop=None, **same)
    write([early])
    if read_between:
        assert figures(te) == (1, 5, 1)
    write([response(1, **same)], mode="a")
    write([early], OTHER_SESSION)  # a fork from the middle of it
    assert figures(te) == (1, 5, 0)
    forget_index()
    assert figures(te) == (1, 5, 0)


def test_an_older_ledger_gains_the_flag_where_the_transcript_is_left(te):
    kept = write([response(0, stop=None), response(1)])
    gone = write([response(2, stop=None)], OTHER_SESSION)
    te("usage")
    gone.unlink()
    as_released()
    assert figures(te) == (3, 15, 1)
    assert len({record["id"] for record in ledger("usage")}) == 3
    kept.unlink()
    forget_index()
    assert figures(te) == (3, 15, 1)
    te("ledger", "verify")


@pytest.mark.parametrize("own_file", [True, False])
def test_a_subagent_in_progress_rows_is_counted_once(te, own_file):
    first, second = response(1, stop=None), response(2, stop=None)
    rows = [response(0), relayed(first), relayed(second, [first, second]), response(3)]
    write(rows)
    write(rows, OTHER_SESSION)
    if own_file:
        last_row = response(2, message=second["message"]["id"], requestId=second["requestId"])
        write([first, second, last_row], agent="a1")
    assert totals(te) == times(4)
    agents = {row["agent"]: row["requests"] for row in report(te, "--by", "agent")["rows"]}
    assert agents == {"main": 2, "subagents": 2}
    assert figures(te)[2] == (1 if own_file else 2)
    assert json.loads(te("audit", "--json").stdout)["total"] == report(te)["total"]["effective"]


@pytest.mark.parametrize("outputs", [(30, 50, 70), (70, 50, 30), (50, 50, 50)])
@pytest.mark.parametrize("stop", [None, "tool_use", "end_turn"])
def test_gateway_responses_with_one_id_and_no_input(te, outputs, stop):
    rows = []
    for at, output in zip((0, 10, 20), outputs, strict=True):
        rows += [user(at), blind(at + 1, output, stop), blind(at + 2, output, stop, "tool_use")]
    write(rows)
    write(rows, OTHER_SESSION)  # a fork
    assert figures(te)[:2] == (3, 150)


def test_such_responses_in_separate_files(te):
    write([blind(0, 30)])
    write([blind(1, 50)], agent="a1")
    write([blind(2, 70)], THIRD_SESSION)
    assert figures(te)[:2] == (3, 150)


def test_such_a_response_with_a_running_count_and_parallel_calls_is_one(te):
    write(
        [
            blind(0, 1, None),
            blind(1, 1, None, "tool_use"),
            user(2),
            blind(3, 9, "tool_use", "tool_use"),
        ]
    )
    assert figures(te) == (1, 9, 0)


def test_responses_that_an_older_ledger_merged_are_parted(te):
    write([row for n in range(3) for row in (user(n), blind(n, 30 + 20 * n, None))])
    te("usage")
    as_released(lambda records: [records[0] | {"output": 70}])
    assert figures(te)[:2] == (3, 150)
    forget_index()
    assert figures(te)[:2] == (3, 150)

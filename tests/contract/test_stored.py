"""What a release stored opens whole. test_command_line.py compares each figure read from it."""

import json
from collections import Counter

import pytest

from tests.contract import surface
from tokeneconomizer.ledger import reader

# The requests, cache reads and output of each stored ledger, with what no row lists.
TOTALS = {"235a96a": (8, 3008, 715), "858b029": (18, 1_107_436, 1237)}


@pytest.fixture(params=surface.RELEASES, autouse=True)
def release(request, sealed):
    surface.restore(request.param, sealed)
    return request.param


@pytest.fixture
def read(te, sealed):
    return lambda call: surface.output(te, sealed, call)


def test_the_ledger_is_enough_without_transcripts_and_loses_no_record(release, read, sealed):
    before, with_transcripts = surface.ledger(sealed), read("usage")
    assert [record for record in before if record not in surface.ledger(sealed)] == []
    for path in [*(sealed / "home").rglob("*.jsonl"), *sealed.glob("te/state/index*")]:
        path.unlink()
    total = read("usage")["total"]
    assert total == with_transcripts["total"]
    assert (total["requests"], total["cache_read"], total["output"]) == TOTALS[release]


def test_the_ledger_merges_whole_into_an_empty_one(te, read, sealed):
    stored = Counter(record["kind"] for record in surface.ledger(sealed))
    te("ledger", "merge", (sealed / "te" / "ledger").rename(sealed / "other"))
    assert read("ledger verify")["kinds"] == stored


def test_the_readers_example_counts_all_output(release):
    requests = reader.read(kinds=["usage"], since=1_780_000_000)
    output = sum(request.tokens.output for request in requests)
    assert (output, requests.damaged, requests.newer) == (TOTALS[release][2], 0, 0)
    assert "unlisted" in {request.source for request in requests}


def test_the_reader_gives_each_record_once_in_order_with_its_fields(sealed):
    stored = {each["id"]: each for each in surface.ledger(sealed) if each["kind"] != "usage"}
    records = list(reader.read())
    times = [record.ts for record in records]
    assert times == sorted(times)
    others = [record for record in records if record.kind != "usage"]
    assert sorted(record.id for record in others) == sorted(stored)
    for record in others:
        plain = {k: v for k, v in stored[record.id].items() if isinstance(v, str | int | float)}
        assert {name: getattr(record, name) for name in plain} == plain


def test_the_settings_and_prices_hold_also_after_a_change(te, read):
    te("config", "set", "loops.stop", "true")
    chosen = read("config")
    assert (chosen["routing"]["mode"], chosen["routing"]["models"]) == ("hard", ["small:latest"])
    assert (chosen["budget"]["daily_tokens"], chosen["weights"]["output"]) == (900_000, 4)
    assert read("usage")["currency"] == "EUR"


def test_the_page_is_drawn_from_the_stored_history(te, sealed):
    te("report", "--out", sealed / "page.html")
    assert "shop" in (sealed / "page.html").read_text()


def test_trims_are_taken_back(te, read):
    assert {entry["name"] for entry in read("trim")["in_force"]} == {
        "Workflow",
        "mcp__wiki",
        "deploy",
    }
    te("trim", "--undo")
    assert read("trim")["in_force"] == []


def test_uninstall_gives_back_the_hosts_settings_byte_for_byte(te, sealed):
    te("uninstall")
    assert (sealed / "home" / ".claude" / "settings.json").read_bytes().decode() == (
        '\ufeff{\r\n\t"model": "sonnet",\r\n\t"permissions": {"deny": ["Bash(rm *)"]}\r\n}'
    )


def test_a_fact_is_told_to_a_new_session(sealed):
    reply = json.loads(surface.hook_reply("SessionStart", source="startup"))
    assert "use `python3`, not `python`" in reply["hookSpecificOutput"]["additionalContext"]
    faults = [record["name"] for record in surface.ledger(sealed) if record["kind"] == "fault"]
    assert faults == ["file_error"]  # the stored one


def test_runs_keep_their_verdicts_and_are_not_changed(read, sealed):
    kept = {path: path.read_bytes() for path in (sealed / "work").rglob("*") if path.is_file()}
    (scenario,) = read("ab report runs/scenarios")["scenarios"]
    assert (scenario["scenario"], scenario["verdict"]) == ("pytest-fail", "PASS")
    runs = read("ab report runs/trial")["runs"]
    assert [(run["arm"], run["pass"]) for run in runs] == [("plugin", True), ("control", True)]
    assert read("bench rescore runs/replay")["run"]["label"] == "clean"
    assert all(path.read_bytes() == data for path, data in kept.items())

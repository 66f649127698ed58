"""What the release stored opens whole. test_command_line.py compares each figure read from it."""

import json

import pytest

from tests.contract import surface
from tests.support.hooks import call_hook, faults, ledger


@pytest.fixture(autouse=True)
def read(te, sealed):
    surface.restore(sealed)
    return lambda call: surface.output(te, sealed, call)


def test_the_ledger_is_enough_without_transcripts_and_loses_no_record(read, sealed):
    before, with_transcripts = ledger(), read("usage")
    assert ledger()[: len(before)] == before
    for path in (sealed / "home").rglob("*.jsonl"):
        path.unlink()
    for path in (sealed / "te" / "state").glob("index*"):
        path.unlink()
    total = read("usage")["total"]
    assert total == with_transcripts["total"]
    assert (total["requests"], total["cache_read"], total["output"]) == (8, 3008, 715)


def test_the_ledger_merges_whole_into_an_empty_one(te, read, sealed):
    stored = read("ledger verify")["kinds"]
    te("ledger", "merge", (sealed / "te" / "ledger").rename(sealed / "other"))
    assert read("ledger verify")["kinds"] == stored
    assert (len(stored), sum(stored.values())) == (9, 23)


def test_the_settings_and_prices_hold_also_after_a_change(te, read):
    te("config", "set", "loops.stop", "true")
    chosen = read("config")
    assert (chosen["routing"]["mode"], chosen["routing"]["models"]) == ("hard", ["small:latest"])
    assert (chosen["budget"]["daily_tokens"], chosen["weights"]["output"]) == (900_000, 4)
    assert read("usage")["currency"] == "EUR"


@pytest.mark.parametrize("undo", ["trim --undo", "uninstall"])
def test_trims_are_taken_back_byte_for_byte(te, read, sealed, undo):
    in_force = {entry["name"] for entry in read("trim")["in_force"]}
    assert in_force == {"Workflow", "mcp__wiki", "deploy"}
    te(*undo.split())
    assert (sealed / "home" / ".claude" / "settings.json").read_bytes().decode() == (
        '\ufeff{\r\n\t"model": "sonnet",\r\n\t"permissions": {"deny": ["Bash(rm *)"]}\r\n}'
    )


def test_a_fact_is_told_to_a_new_session():
    reply = call_hook("SessionStart", source="startup")
    assert "use `python3`, not `python`" in json.dumps(reply)
    assert faults() == ["file_error"]  # the stored one


def test_runs_keep_their_verdicts_and_are_not_changed(read, sealed):
    kept = {path: path.read_bytes() for path in (sealed / "work").rglob("*") if path.is_file()}
    (scenario,) = read("ab report runs/scenarios")["scenarios"]
    assert (scenario["scenario"], scenario["verdict"]) == ("pytest-fail", "PASS")
    runs = read("ab report runs/trial")["runs"]
    assert [(run["arm"], run["pass"]) for run in runs] == [("plugin", True), ("control", True)]
    methods = read("bench rescore runs/fetch")["methods"]
    assert {method["name"] for method in methods} == {"curl", "filter"}
    assert read("bench rescore runs/replay")["run"]["label"] == "clean"
    assert all(path.read_bytes() == data for path, data in kept.items())

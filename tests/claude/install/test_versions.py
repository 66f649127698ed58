import json

import pytest

from tests.support.tools import ROOT
from tokeneconomizer.claude import versions


def test_every_event_of_the_plugin_is_in_the_table():
    events = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    assert set(events) <= set(versions.HOOK_EVENTS)


def test_an_event_that_the_table_lacks_is_known_to_no_host():
    assert not versions.knows_event(versions.TESTED, "Invented")


@pytest.mark.parametrize(
    ("announced", "expected"),
    [
        ("claude-code/2.1.120/harness", (2, 1, 120)),
        ("claude-code_2-1-358_harness", (2, 1, 358)),
        ("claude-code_2-1-358_agent", (2, 1, 100)),
        ("another-tool", (2, 1, 100)),
        ("", (2, 1, 100)),
    ],
)
def test_the_running_host_is_the_one_announced_else_the_last_to_write(
    announced, expected, tmp_path, monkeypatch
):
    transcript = tmp_path / "session.jsonl"
    transcript.write_text('{"version":"2.1.300"}\n{"version":"2.1.100"}\n{"type":"x"}\n{"versi')
    monkeypatch.setenv("AI_AGENT", announced)
    assert versions.running(str(transcript)) == expected


def test_a_host_that_nothing_names_is_not_called_old():
    assert not versions.is_running_before(versions.BASH_REWRITES, "missing.jsonl")

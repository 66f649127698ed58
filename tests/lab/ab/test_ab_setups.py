"""The user's set-up is named, and a trial does not go on across a change in it."""

import json
import os
import time
from pathlib import Path

import pytest

from tests.support import transcripts, trials
from tests.support.hooks import SESSION, call_hook
from tokeneconomizer.base import jsonl
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.trim import changes
from tokeneconomizer.claude.trim.trims import DENY, Entry
from tokeneconomizer.lab.ab import firing, killed, score
from tokeneconomizer.lab.ab.arms import Arm
from tokeneconomizer.lab.ab.attempt import Job, Runner
from tokeneconomizer.lab.ab.profile import UserProfile
from tokeneconomizer.lab.ab.sources import Sources
from tokeneconomizer.lab.ab.trial import Design, Trial
from tokeneconomizer.lab.run import CallResult
from tokeneconomizer.ledger import append, reader

REWRITES = {"hooks": {"PreToolUse": [{"hooks": [{"command": "rewrite --key=hush"}]}]}}


def host_file(name, content):
    Path(os.environ["CLAUDE_CONFIG_DIR"], name).write_text(json.dumps(content))


def trial(source=None, rows=(), **design):
    """One whose runs start no host."""
    os.environ["CLAUDE_BIN"] = "/bin/sh"
    runner = Runner(None)
    said = {f"transcripts/p/{SESSION}.jsonl": jsonl.encode([*rows] or [transcripts.response()])}
    started = {"ledger/2026-01.jsonl": jsonl.encode([append.new_record("session")])}
    runner.attempt = lambda _, arm, *__: CallResult(said | (started if arm.has_plugin else {}))
    return Trial(
        Path("out"), [Job("a", "Go.", source, "", "true", [], [], 9)], Design(**design), runner
    )


def make_one_run():
    with pytest.raises(UserError, match="token cap after 1 of 2"):
        trial().execute(1, print, print)


CHANGES = {
    "your trims was unset, and is now Workflow": lambda _: changes.apply([Entry(DENY, "Workflow")]),
    "web.enabled was unset, and is now false": lambda te: te("config", "set", "web.enabled", "no"),
    "the profile was unset, and is now lean": lambda _: os.environ.update(TE_PROFILE="lean"),
    "can rewrite or refuse a command was unset": lambda _: host_file("settings.json", REWRITES),
    "left to your autoCompactWindow": lambda _: host_file(
        "settings.json", {"autoCompactWindow": 200_000}
    ),
    "ENABLE_TOOL_SEARCH was unset": lambda _: os.environ.update(ENABLE_TOOL_SEARCH="false"),
    "PROMPT_CACHE_TTL was unset": lambda _: os.environ.update(CLAUDE_CODE_PROMPT_CACHE_TTL="1h"),
    "CACHING_5M was unset": lambda _: os.environ.update(FORCE_PROMPT_CACHING_5M="1"),
    "promptCacheTtl was unset": lambda _: host_file("settings.json", {"promptCacheTtl": "1h"}),
    "CLAUDE.md changed": lambda _: host_file("CLAUDE.md", "Be brief."),
}


@pytest.mark.parametrize("named", CHANGES)
def test_a_resume_across_a_change_is_refused_by_name(te, named):
    make_one_run()
    CHANGES[named](te)
    with pytest.raises(UserError, match=named):
        trial().execute(None, print, print)


def test_a_change_between_two_runs_of_one_sitting_stops_it(te):
    with pytest.raises(UserError, match="set-up changed after 1 of 2 runs"):
        trial().execute(None, print, lambda *_: te("config", "set", "loops.stop", "true"))


def test_another_key_or_weight_is_no_change(te):
    make_one_run()
    te("config", "set", "weights.output", "4")
    host_file("settings.json", {"env": {"ANTHROPIC_API_KEY": "another-key"}})
    assert trial().execute(None, print, print).finished


def test_the_report_names_the_set_up_but_no_argument_of_a_hook(te, tmp_path):
    te("config", "set", "compression.enabled", "false")
    trials.commit(tmp_path / "shop", {".claude/settings.json": json.dumps(REWRITES)})
    trial(Sources(tmp_path).get(str(tmp_path / "shop"), "")).execute(None, print, print)
    assert json.loads(te("ab", "report", "out", "--json").stdout)["setup"] == [
        "In the plugin arm alone, the setting compression.enabled: false.",
        "In both arms, a PreToolUse hook of the repository shop, which can rewrite or refuse a "
        "command: rewrite.",
    ]


def test_the_forecast_has_the_threshold_that_the_trial_ran_with(te):
    # 40,000 tokens of growth before the second prompt, which no profile would fold.
    rows = [transcripts.user(0), transcripts.response(1, (50_000, 0, 0, 5))]
    rows += [transcripts.response(2, (90_000, 0, 0, 5)), transcripts.user(3)]
    rows += [transcripts.response(4, (90_100, 0, 0, 5))]
    te("config", "set", "context.compact_after", "30000")
    trial(rows=rows).execute(None, print, print)
    te("config", "set", "context.compact_after", "0")
    forecast = json.loads(te("ab", "report", "out", "--json").stdout)["forecast"]
    assert (forecast["folds"], forecast["summaries"]) == (1, 0)


@pytest.mark.parametrize(("mechanism", "folds"), [("compaction", 1), ("stagger", 0)])
def test_the_forecast_of_one_mechanism_has_no_other(te, mechanism, folds):
    rows = [transcripts.user(0), transcripts.response(1, (50_000, 0, 0, 5))]
    rows += [transcripts.response(2, (150_000, 0, 0, 5)), transcripts.user(3)]
    rows += [transcripts.response(4, (150_100, 0, 0, 5))]
    trial(rows=rows, mechanism=mechanism).execute(None, print, print)
    forecast = json.loads(te("ab", "report", "out", "--json").stdout)["forecast"]
    assert (forecast["folds"], forecast["plugin"] == forecast["control"]) == (folds, not folds)


def test_a_resume_removes_no_folder_that_a_note_merely_names(tmp_path):
    make_one_run()
    (theirs := tmp_path / "te-ab-theirs").mkdir()
    places = {"launch": str(theirs), "workspace": str(theirs), "mark": "guess"}
    note = {"slot": ["a", "control", 0], "calls": 1, "started": time.time(), "details": {}}
    Path("out", killed.NOTE).write_text(json.dumps(note | places))
    run = trial().execute(None, print, print)
    assert [call.failure for call in run.calls] == [None, "killed", None]
    assert theirs.exists()


def test_a_mechanism_that_cannot_fire_is_named_beforehand():
    def told(name):
        return firing.warning(Design(mechanism=name), UserProfile())

    assert (told("web"), told("stagger")[:23]) == ("", "stagger fires only with")
    host_file("settings.json", {"promptCacheTtl": "1h", "autoCompactWindow": 200_000})
    assert told("lifetime").endswith("cannot fire in this trial: promptCacheTtl is set, and wins.")
    assert "cannot fire in this trial: autoCompactWindow" in told("carry-over")


def test_the_cold_cache_guard_fires_alone(tmp_path, monkeypatch):
    variables = Arm("plugin", "cold-cache").write_home(tmp_path / "arm", tmp_path, "")
    monkeypatch.setenv("TE_HOME", variables["TE_HOME"])
    path = transcripts.write([transcripts.recent(4000, (0, 150_000, 100, 5))])
    call_hook("UserPromptSubmit", prompt="now add the refund endpoint", transcript_path=str(path))
    assert score.fired(reader.read()) == {"cold-cache": 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against balanced", "both arms would be balanced"),
        ("--aa --profile lean", "leave out --aa or --profile"),
        ("--mechanism web --against lean", "leave out --against"),
        ("--mechanism brief --profile balanced", "balanced has no brief; use --profile lean"),
    ],
)
def test_arms_that_could_not_differ_are_refused(te, options, message):
    assert message in te("ab", "run", "tasks.toml", *options.split(), status=1).stderr

"""Where the baseline's host compacts, and how that is known."""

from collections import Counter

import pytest

from tests.cost.conftest import TOOLS
from tests.cost.test_receipt import record, steps
from tests.cost.test_tune import host_settings
from tests.support.history import Session
from tokeneconomizer.cost.windows import Seen, Windows
from tokeneconomizer.report.receipt import window_note


def seen(largest, *compacted, project="shop", time=0, model="opus"):
    return Seen(f"{project} {time}", project, model, time, largest, compacted)


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        (seen(116_200, 116_900, 118_000), ("inferred", 117_000, "window")),
        (seen(150_000, 176_000), ("inferred", 167_000, "")),
        (seen(154_300, 155_400), ("inferred", 155_000, "")),
        (seen(177_200, 178_000), ("inferred", 178_000, "")),
        (seen(250_000), ("inferred", 967_000, "")),
        (seen(250_000, 120_000), ("inferred", 967_000, "")),
        (seen(40_000, 41_000), None),
        (seen(170_000), None),
    ],
)
def test_what_one_session_shows(own, expected):
    assert Windows([own], []).of(own) == expected


def test_a_session_that_shows_nothing_takes_the_nearest_that_fits():
    history = [
        seen(154_300, 155_400, time=100),
        seen(166_000, 167_500, time=900),
        seen(366_000, 368_000, project="blog", time=500),
        seen(100_000, 100_500, time=490, model="haiku"),
    ]

    def point(*given, **more):
        return Windows(history, []).of(seen(*given, **more)).compacts_at

    assert [point(50_000, time=time) for time in (490, 510)] == [155_000, 167_000]
    assert point(50_000, project="new", time=490) == point(250_000) == 367_000
    assert point(500_000) == 967_000


def test_a_window_that_grew_later_is_taken_by_the_sessions_near_it():
    history = [seen(166_000, 167_500, time=100), seen(300_000, time=900)]
    windows = Windows(history, [])
    assert [windows.of(seen(9_000, time=t)).compacts_at for t in (200, 800)] == [167_000, 967_000]


def compacted_at_120k(config):
    session = steps(Session(config).offer(TOOLS).prompt(""), 58).compact(20_000)
    session.rows[-1]["compactMetadata"] = {"trigger": "auto", "preTokens": 121_000}
    return session


def test_the_baseline_of_a_history_with_no_plugin_is_its_bill(config, tune):
    session = compacted_at_120k(config)
    for _ in range(4):
        steps(session, 10).reply().prompt()
    session.save()
    report = tune()
    assert report["baseline"] == pytest.approx(report["billed"], abs=1)
    assert (report["baseline_compactions"], report["profiles"]["balanced"]["folds"]) == (1, 0)


@pytest.mark.parametrize(
    ("cause", "reported", "settings", "compactions"),
    [
        ("host", None, {}, 1),
        ("plugin", None, {}, 0),
        ("host", 367_000, {}, 0),
        ("plugin", 167_000, {}, 1),
        ("plugin", 167_000, {"autoCompactWindow": 500_000}, 0),
        ("plugin", 967_000, {"env": {"CLAUDE_CODE_DISABLE_1M_CONTEXT": "1"}}, 1),
    ],
)
def test_a_setting_wins_over_a_record_and_that_over_the_hosts_own_compactions(
    config, tune, cause, reported, settings, compactions
):
    session = compacted_at_120k(config)
    record(session, "compaction", cause=cause, at=session.now)
    if reported:
        record(session, "window", model="claude-opus", tokens=reported, reason="auto")
    steps(session, 35).save()
    host_settings(config, **settings)
    assert tune()["baseline_compactions"] == compactions


@pytest.mark.parametrize(
    ("windows", "said"),
    [
        ({("assumed", 967_000): 3}, "compacts at 967k tokens (assumed, since nothing shows it)."),
        ({("settings", None): 1}, "does not compact (by your settings)."),
        (
            {("inferred", 167_000): 5, ("assumed", 967_000): 2},
            "compacts at 167k tokens in 5 of 7 sessions (inferred from your history); "
            "the point is assumed in 2 of the others.",
        ),
    ],
)
def test_the_note(windows, said):
    assert window_note(Counter(windows)) == f"With no plugin, Claude Code {said}"


def test_each_model_of_a_session_has_its_own_reported_window(config, tune):
    session = Session(config).offer(TOOLS).prompt("")
    for model, tokens in (("claude-opus", 967_000), ("claude-haiku", 167_000)):
        record(session, "window", model=model, tokens=tokens, reason="auto")
    steps(steps(session, 100).switch("claude-haiku").compact(20_000), 3).save()
    assert tune()["baseline_compactions"] == 1


def test_a_summary_with_the_plugins_marks_and_no_record_shows_no_window(config, tune):
    session = steps(Session(config).offer(TOOLS).prompt(""), 58)
    marked = "<folded-conversation>\n<summary-by-model>\n</folded-conversation>"
    steps(session.fold(20_000, marked), 35).save()
    assert tune()["baseline_compactions"] == 0

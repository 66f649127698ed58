"""Advice fits the user's present state."""

import json

import pytest

from tests.cost.conftest import TOOLS
from tests.cost.test_tune import work
from tests.support.history import START, Session, passing_tests
from tokeneconomizer.ledger import append


@pytest.fixture
def actions(audit):
    def run():
        advice = audit()["advice"]
        assert advice == sorted(advice, key=lambda each: -each["avoids"])
        return [each["action"] for each in advice]

    return run


def with_the_plugin(session):
    append.append([append.new_record("session", session=session.id, ts=0)])
    return session


def test_the_plugin_is_advised_until_it_runs_and_then_a_better_profile(session, te, actions):
    work(session, 15).save()
    assert actions() == ["te install"]
    with_the_plugin(session)
    assert actions() == []
    te("tune", "--apply", "lossless")
    assert actions() == ["te tune --apply balanced"]


def test_trim_is_advised_only_where_it_would_change_something(config, te, audit, actions):
    te("tune", "--apply", "lossless")  # in sessions this short, balanced only adds a schema
    for count in range(1, 21):
        session = Session(config).offer(TOOLS | {"mcp__wiki__page": 9_000}).prompt()
        work(with_the_plugin(session), 3, steps=3, tokens=200).save()
        if count == 19:
            assert actions() == []
    assert actions() == ["te trim --apply"]
    lines = audit()["lines"]
    assert (lines["wiki"]["action"], lines["Bash"]["action"]) == (
        "te trim --apply",
        "nothing to change",
    )
    te("trim", "--apply")
    assert actions() == []


def test_compression_is_advised_only_where_it_is_off_or_stood_down(session, te, actions):
    with_the_plugin(session).run("pytest -v", passing_tests(200)).reply().save()
    assert actions() == []
    append.append([append.new_record("tool_output", session=session.id, reason="other_hook")])
    assert actions() == ["te config set compression.beside_other_hooks true"]
    te("config", "set", "compression.beside_other_hooks", "true")
    assert actions() == []
    te("config", "set", "compression.enabled", "false")
    assert actions() == ["te config set compression.enabled true"]


def test_a_setting_that_is_on_is_not_advised(session, te, actions):
    for _ in range(5):
        with_the_plugin(session).run("pytest", "1 failed", 1)
    session.reply().save()
    assert actions() == ["te config set loops.stop true"]
    te("config", "set", "loops.stop", "true")
    assert actions() == []


@pytest.mark.parametrize("effort", ["high", "medium"])
def test_less_effort_is_advised_only_above_medium(session, config, actions, effort):
    for _ in range(2):
        session.reply({"type": "thinking", "thinking": "hm"}, output=3_000).rows[-1]["effort"] = (
            effort
        )
    with_the_plugin(session).save()
    found = actions()
    assert len(found) == (effort == "high")
    for action in found:
        assert json.loads(f"{{{action}}}") == {
            "modelSettings": {"claude-opus": {"effortLevel": "medium"}}
        }
        (config / "settings.json").write_text(f"{{{action}}}")
    assert actions() == []


def thinking(config, model, output, start=START):
    """It thinks once at high effort, and a later request carries that."""
    session = Session(config, start=start).switch(model).offer(TOOLS).prompt("")
    session.reply({"type": "thinking", "thinking": "hm"}, output=output).rows[-1]["effort"] = "high"
    session.reply().rows[-1]["effort"] = "high"
    return with_the_plugin(session)


def test_the_effort_of_a_model_in_use_counts_only_its_own_thinking(config, audit):
    thinking(config, "claude-opus-5-6", 30_000, START - 30 * 86_400).save()
    thinking(config, "claude-sonnet-5-6", 4_000).save()
    thinking(config, "claude-opus-5-5", 3_000, START - 86_400).save()
    [first] = audit()["advice"]
    (config / "settings.json").write_text(f"{{{first['action']}}}")
    [second] = (report := audit())["advice"]
    assert first["why"].startswith("Lower opus-5-5's effort to medium: about 9.4k tokens less")
    assert (first["avoids"], second["avoids"]) == (3_000 * 6.25 / 2, 4_000 * 6.25 / 2)
    assert second["share"] == pytest.approx(second["avoids"] * 0.5 / report["weighted"], abs=1e-5)


def test_a_dearer_model_and_fast_mode_are_named(config, audit):
    session = with_the_plugin(Session(config).switch("claude-fable-5-2").offer(TOOLS).prompt(""))
    session.reply().rows[-1]["message"]["usage"]["speed"] = "fast"
    session.save()
    # It weighs 4: 2 without fast mode, and then 1 on the default model.
    advice = [(each["action"], each["share"]) for each in audit()["advice"]]
    assert advice == [("/fast off", 0.5), ("/model opus", 0.25)]
    session.idle(4 * 86_400).fork().switch("claude-opus-5-6").prompt().reply().save()
    assert not {"/fast off", "/model opus"} & {each["action"] for each in audit()["advice"]}

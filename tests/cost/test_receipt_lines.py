"""The receipt's lines for the cache, the prefix, subagents and `lean`, beside a true difference."""

import json

import pytest

from tests.cost.conftest import TOOLS
from tests.cost.test_receipt import begun, record, steps
from tests.support.history import Session

HOUR = 3_600


def plain(config):
    return Session(config).offer(TOOLS).prompt("")


def guard(session, mechanism, action, **fields):
    record(session, "guard", mechanism=mechanism, action=action, agent=session.agent, **fields)
    return session


def away(session, seconds, pings):
    """Each ping reads the last request, and the first also writes the last reply."""
    for _ in range(pings):
        session.now += 270
        counts = {"cache_read": session.cached, "cache_write_5m": session.context - session.cached}
        counts |= {"input": 0, "cache_write_1h": 0, "output": 1}
        record(session, "usage", source="ping", model=session.model, agent=session.agent, **counts)
        guard(session, "keep_warm", "pinged").cached = session.context
    return session.idle(seconds - 270 * pings)


def cached_for_an_hour(session):
    for usage in (row["message"]["usage"] for row in session.rows if row["type"] == "assistant"):
        written = usage["cache_creation_input_tokens"]
        usage["cache_creation"] = {"ephemeral_1h_input_tokens": written}
    return session


def wait(session, seconds):
    """With an hour's cache."""
    session.now += seconds
    return session


@pytest.mark.parametrize(
    ("seconds", "pings", "pays"),
    [(330, 1, True), (1_000, 3, True), (285, 1, False), (HOUR, 3, False)],
)
def test_pings_are_charged_their_usage_and_credited_the_rewrite_that_they_spared(
    config, receipt, difference, usage, seconds, pings, pays
):
    control = steps(steps(plain(config), 20).idle(seconds), 3)
    true = difference(control, steps(away(steps(begun(config), 20), seconds, pings), 3))
    assert (true > 0) == pays and receipt() == {"pings": pytest.approx(true, abs=1)}
    assert usage()["receipt"]["mechanisms"]["pings"]["times"] == pings


def test_pings_after_which_nobody_came_back_are_a_loss(config, receipt):
    session = begun(config).reply()
    away(session, HOUR, 3).save()
    assert receipt() == {"pings": -(5_000 * 0.1 + 100 * 1.25 + 2 * 5_100 * 0.1 + 3 * 5)}


def test_a_subagents_pings_spare_its_own_rewrite_alone(config, receipt, difference):
    control, treated = plain(config).reply(), begun(config).reply()
    steps(steps(control.subagent().offer(TOOLS), 9).idle(400), 2).save()
    steps(away(steps(treated.subagent().offer(TOOLS), 9), 400, 1), 2).save()
    true = difference(control.idle(450).reply(), treated.idle(450).reply())
    assert true > 0 and receipt() == {"pings": pytest.approx(true, abs=1)}


def test_five_minutes_with_pings_are_set_against_the_hosts_hour(config, receipt, difference):
    control = cached_for_an_hour(
        steps(wait(steps(wait(steps(plain(config), 20), 600), 5), 2_000), 5)
    )
    treated = guard(begun(config), "lifetime", "shortened")
    treated = steps(away(steps(away(steps(treated, 20), 600, 2), 5), 2_000, 3), 5)
    true, lines = difference(control, treated), receipt()
    assert set(lines) == {"pings", "cache_lifetime"}
    assert lines["pings"] > 0 > lines["cache_lifetime"]
    assert sum(lines.values()) == pytest.approx(true, abs=2)


@pytest.mark.parametrize(("pause", "pays"), [(600, True), (0, False)])
def test_an_hour_is_set_against_the_hosts_five_minutes(config, receipt, difference, pause, pays):
    control = steps(steps(plain(config), 20).idle(pause), 3)
    treated = guard(begun(config), "lifetime", "lengthened")
    true = difference(control, cached_for_an_hour(steps(wait(steps(treated, 20), pause), 3)))
    assert (true > 0) == pays and receipt() == {"cache_lifetime": pytest.approx(true, abs=1)}


def test_what_is_not_carried_is_priced_as_with_no_pings(config, receipt, difference):
    control = steps(steps(plain(config), 20).idle(400), 3)
    treated = begun(config, {"Bash": 4_000, "ToolSearch": 4_000})
    record(treated, "deferral", tools={"Workflow": 2_000})
    true, lines = difference(control, steps(away(steps(treated, 20), 400, 1), 3)), receipt()
    assert lines["deferred_tools"] == 2_000 * (2 * 1.25 + 21 * 0.1)
    assert sum(lines.values()) == pytest.approx(true, abs=1)


def test_a_listing_is_credited_anew_after_a_compaction_and_charged_what_is_handed_back(
    config, receipt, difference, usage
):
    control = steps(steps(plain(config).prompt("l" * 6_000), 30).compact(11_500), 9)
    treated = steps(guard(begun(config), "listings", "shortened", tokens=1_500), 30)
    record(treated.compact(10_000), "compaction", cause="host", at=treated.now)
    steps(guard(treated, "listings", "shortened", tokens=1_500), 9)
    guard(treated, "listings", "restored", overhead={"optimizer_tokens": 200}).prompt("r" * 800)
    true = difference(steps(control, 4), steps(treated, 4))
    assert true > 0 and receipt() == {"listings": pytest.approx(true, abs=1)}
    assert usage()["receipt"]["mechanisms"]["listings"]["times"] == 2


@pytest.mark.parametrize(
    ("mechanism", "action", "line"),
    [("skill_pointer", "pointed", "skill_pointers"), ("thin_numbers", "thinned", "thin_numbers")],
)
def test_text_that_was_not_sent_is_not_carried(config, usage, mechanism, action, line):
    steps(guard(steps(begun(config), 3), mechanism, action, tokens=1_000), 11).save()
    found = usage()["receipt"]["mechanisms"][line]
    assert found == {"times": 1, "avoided": 2_250, "range": [1_575, 2_700]}


def test_another_mechanisms_tokens_are_not_taken_for_a_rereading(config, receipt):
    session = steps(begun(config), 60).fold(19_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    steps(session, 11, 12_000).save()
    before = receipt()["compactions"]
    guard(session, "thin_numbers", "thinned", tokens=120_000)  # after the last request
    assert receipt()["compactions"] == before


def test_a_subagents_own_deferrals_and_the_inherited_ones_have_their_lines(
    config, receipt, difference
):
    control, treated = plain(config).reply(), begun(config).reply()
    whole = control.subagent().offer({"Bash": 4_000, "Agent": 6_000, "ListAgents": 2_000})
    agent = treated.subagent().offer({"Bash": 4_000}).reply()
    record(agent, "deferral", agent=agent.agent, reason="inherited", tools={"ListAgents": 500})
    record(agent, "deferral", agent=agent.agent, reason="subagent", tools={"Agent": 1_500})
    steps(whole.reply(), 5).save(), steps(agent, 5).save()
    assert difference(control, treated) == 2_000 * 1.75
    assert receipt() == {"agent_tools": 1_500 * 1.75, "deferred_tools": 500 * 1.75}


def test_a_held_agent_is_credited_what_it_read_in_place_of_writing(config, receipt, difference):
    control, treated = plain(config).reply(), begun(config).reply()
    steps(control.subagent().offer(TOOLS).prompt("t" * 800), 3).save()
    held = treated.subagent().offer({"Bash": 4_000, "ToolSearch": 4_000}).prompt("t" * 800)
    held.cached = 3_000
    guard(steps(held, 1), "stagger", "held", tokens=3_000)
    record(held, "deferral", agent=held.agent, reason="subagent", tools={"Workflow": 2_000})
    steps(held, 2).save()
    assert difference(control, treated) == 3_000 * 1.15 + 2_000 * 1.45
    assert receipt() == {"staggered_agents": 3_450, "agent_tools": 2_900}


def test_what_one_session_cannot_show_is_unknown_and_outside_the_net(config, usage, te):
    session = guard(guard(begun(config), "low_effort", "lowered"), "cheap_explore", "cheaper")
    steps(guard(steps(session, 2), "low_effort", "lowered"), 1).save()
    assert "what the plugin avoided is unknown" in " ".join(te("usage").stdout.split())
    record(session, "deferral", tools={"Workflow": 2_000})
    found = usage()["receipt"]
    assert found["mechanisms"]["low_effort"] == {"times": 2, "avoided": None, "range": None}
    assert (found["mechanisms"]["cheap_explore"]["times"], found["avoided"]) == (1, 2_900)
    shown = te("usage").stdout
    assert [line.split()[:-2] for line in shown.split("\n\n")[1].splitlines()[2:-2]] == [
        ["Deferred", "tools", "1", "~2.9k"],
        ["Low", "effort", "2", "unknown"],
        ["Cheaper", "Explore", "1", "unknown"],
    ]
    assert "The net leaves out what is unknown" in " ".join(shown.split())


def test_reports_show_pings_apart_from_the_conversations_requests(config, te, audit, usage):
    session = begun(config).reply()
    away(session.subagent().offer(TOOLS).reply(), 330, 1).reply().save()
    away(session, 330, 1).reply().save()
    ping, first, second = 5_000 * 0.1 + 100 * 1.25 + 5, 5_000 * 1.25 + 500, 5_100 * 0.1 + 500
    parts = audit()
    assert (parts["pings"], parts["subagents"]) == (2 * ping, first + second)
    assert parts["cache_rewrites"] == parts["side_requests"] == parts["remainder"] == 0
    report = json.loads(te("session", "--json").stdout)
    assert [(each["pings"], each["cache_miss"]) for each in report["context"]] == [
        (1, None),
        (0, None),
    ]
    assert [(a["requests"], a["effective"]) for a in report["subagents"]] == [(2, first + second)]
    assert (
        report["pings"]
        == usage()["pings"]
        == {"effective": 1_260, "weighted": 645.75, "requests": 2, "lower_bound": False}
    )
    for command in ("usage", "audit", "session"):
        assert "4 requests and 2 pings" in " ".join(te(command).stdout.split())

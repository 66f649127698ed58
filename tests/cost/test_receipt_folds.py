"""A fold's line from the records of today's hooks, beside a control that did the same work."""

import pytest

from tests.cost.conftest import RECALL, TOOLS
from tests.cost.test_receipt import begun, record, steps
from tests.support.history import Session


@pytest.fixture
def control(config):
    """At 125,000 tokens after 60 steps. Its last request sent 123,000."""
    return steps(Session(config).offer(TOOLS).prompt(""), 60)


def folded(config, window=967_000, **fields):
    session = begun(config)
    record(session, "window", model="claude-opus", tokens=window, reason="auto")
    steps(session, 60).fold(19_000).cached = 5_000
    fields = {"cause": "plugin", "method": "fold", "unsent": 1_900} | fields
    record(session, "compaction", at=session.now, **fields)
    return session


def read_again(session, tokens, *, only=True):
    steps(session, 1, tokens)
    record(session, "reread", sent_bytes=round((tokens - 100) * 2.4), requests=int(only))
    return session


def go_back(session, *, sent, to):
    """To the response whose request had `sent` tokens."""
    session.context, session.cached = to, sent
    return session


def test_no_rereading_is_assumed_where_the_hooks_saw_none(config, control, difference, usage):
    true = difference(steps(control, 20), steps(folded(config), 20))
    found = usage()["receipt"]
    assert found["avoided"] == true and found["sessions_with_assumed_rereading"] == 0
    # Five requests of the control's, and 8,000 tokens, are what the hooks may have missed.
    assert found["range"][0] < true - 5 * 12_500 and found["range"][1] == true


def test_what_was_read_again_is_charged_with_its_requests(config, control, difference, receipt):
    treated = read_again(read_again(folded(config), 40_000), 25_000)
    true = difference(steps(control, 6), steps(treated, 6))
    assert true < 0 and receipt() == {"compactions": true}


def test_a_request_that_also_did_other_work_stays(config, control, difference, receipt):
    treated = read_again(folded(config), 30_000, only=False)
    true = difference(steps(steps(control, 1, 100), 6), steps(treated, 6))
    assert receipt() == {"compactions": true}


def test_a_recall_after_a_fold_is_charged_once(config, control, difference, receipt):
    treated = folded(config).call(RECALL, "r" * 4_000)
    record(treated, "recall", by="model", sent_bytes=2_400)
    record(treated, "reread", sent_bytes=2_400, requests=1)
    true = difference(steps(control, 6), steps(treated, 6))
    assert receipt() == {"compactions": true}


def test_an_older_ledger_keeps_its_assumption_and_says_so(config, te):
    steps(folded(config, unsent=None), 20).save()
    assert "after a fold is assumed in 1 session" in " ".join(te("usage").stdout.split())


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_rewind_past_a_fold(config, control, difference, receipt, is_recorded):
    treated = steps(folded(config), 5)
    if is_recorded:
        record(treated, "continuation", tokens=103_000)
    arms = (go_back(each, sent=103_000, to=103_100) for each in (steps(control, 5), treated))
    true = difference(*(steps(each, 20) for each in arms))
    assert receipt() == {"compactions": true}


def test_a_rewind_to_the_prompt_of_a_fold(config, control, difference, receipt):
    treated = steps(folded(config), 30)
    record(treated, "continuation", tokens=0, reason="summary")
    go_back(treated, sent=5_000, to=19_000), go_back(steps(control, 30), sent=123_000, to=125_000)
    true = difference(steps(control, 9), steps(treated, 9))
    assert receipt() == {"compactions": true}


def test_a_rewind_to_the_start_leaves_nothing_of_a_fold(config, control, difference, receipt):
    treated = steps(folded(config), 5)
    record(treated, "continuation", tokens=0)
    arms = (go_back(each, sent=4_000, to=5_000) for each in (steps(control, 5), treated))
    true = difference(*(steps(each, 20) for each in arms))
    assert receipt() == {"compactions": true}


def test_a_fork_goes_on_from_its_parents_fold(config, receipt):
    parent = steps(folded(config), 5)
    parent.save()
    before = receipt()["compactions"]
    parent.now += 10
    fork = parent.fork()
    record(fork, "continuation", tokens=27_000, parent=parent.id)
    steps(fork, 10).save()
    assert receipt()["compactions"] == before + 10 * (125_000 - 19_000) * 0.1


def test_the_control_compacts_at_the_reported_window(config, usage, te):
    steps(folded(config, window=167_000), 60).save()
    found = usage()["receipt"]
    # Its 22nd request after the fold would have 167,000 tokens. With the summary, that costs
    summarising = 163_000 * 0.1 + 2_000 + 2_300 + 6_000 * 5
    restarting = 1_000 * 0.1 + 13_000 * 1.25  # and then it has 14,000, where the plugin has 61,000
    first = (123_000 - 5_000) * 0.1 + (2_000 - 14_000) * 1.25
    compacting = summarising + restarting - (59_000 * 0.1 + 2_000 * 1.25)
    assert found["avoided"] == first + 20 * 10_600 + compacting - 38 * 4_700
    assert found["windows"] == [{"source": "reported", "compacts_at": 167_000, "sessions": 1}]
    assert "compacts at 167k tokens (as it reported)" in " ".join(te("usage").stdout.split())


def test_a_session_with_no_window_on_record_takes_anothers(config, usage):
    session = steps(begun(config), 60).fold(19_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    steps(session, 60).save()
    assumed = usage()["receipt"]
    assert assumed["windows"] == [{"source": "assumed", "compacts_at": 967_000, "sessions": 1}]
    record(Session(config), "window", model="claude-opus", tokens=167_000, reason="auto")
    inferred = usage()["receipt"]
    assert inferred["windows"] == [{"source": "inferred", "compacts_at": 167_000, "sessions": 1}]
    assert assumed["range"][0] <= inferred["avoided"] < assumed["avoided"]


def asked_in_mid_turn(config):
    session = begun(config)
    since = session.now
    record(steps(session, 10), "tool_output")
    record(session, "guard", mechanism="compaction", action="asked")
    return session, since


@pytest.mark.parametrize(
    ("told", "cost"),
    [
        ({"used": {"input": 4_000, "cache_read": 20_000, "output": 9}}, 6_045),
        ({"used": {}, "share": 0.5}, (23_000 * 1.25 + 117_000 * 0.1 + 10 * 500) / 2),
        ({"used": {}, "share": 0}, 0),
        (None, 21_000 * 0.1 + 2_000 + 2_300),  # as in an older ledger
    ],
)
def test_a_summary_that_failed_is_charged(config, receipt, te, told, cost):
    session, since = asked_in_mid_turn(config)
    if told:
        record(session, "summary", cause="plugin", since=since, at=session.now, **told)
    steps(session, 3).save()
    assert receipt().get("compactions", 0) == -cost
    assert ("Summaries that failed" in te("usage").stdout) == bool(cost)


def test_the_hosts_own_summary_is_not_charged_but_the_words_behind_it_are(config, receipt, te):
    session = steps(begun(config), 60)
    record(session, "summary", cause="host", at=session.now, used={"cache_read": 123_000})
    session.compact(19_000)
    record(session, "compaction", cause="host", at=session.now, unsent=0)
    record(session, "guard", mechanism="carry_over", overhead={"optimizer_tokens": 400})
    steps(session, 6).save()
    assert receipt() == {"compactions": -400 * 1.75}
    assert "Recall tool, with no fold - ~-700" in " ".join(te("usage").stdout.split())


def test_what_agents_cost_during_a_failed_summary_is_not_charged(config, receipt):
    session, since = asked_in_mid_turn(config)
    began, agent = session.now + 0.5, session.subagent("claude-opus")
    agent.prompt("t" * 16_000).reply().save()
    session.now = agent.now
    record(session, "summary", cause="plugin", since=since, at=began, used={}, share=0.5)
    steps(session, 3).save()
    assert receipt() == {"compactions": -(22_725 - 4_000 * 1.25 - 500)}


def test_a_rewind_to_a_point_whose_cache_has_expired(config, control, difference, receipt):
    treated = steps(folded(config), 80, 100)
    record(treated, "continuation", tokens=0, reason="summary")
    (
        go_back(treated, sent=5_000, to=19_000),
        go_back(steps(control, 80, 100), sent=5_000, to=125_000),
    )
    true = difference(steps(control, 9), steps(treated, 9))
    assert receipt() == {"compactions": true}


def test_a_later_summary_of_the_hosts_is_charged_where_it_would_not_have_come(
    config, control, difference, receipt
):
    treated = steps(folded(config), 60)
    record(treated, "summary", cause="host", at=treated.now, used={"cache_read": 137_000})
    record(treated.compact(20_000), "compaction", cause="host", at=treated.now, unsent=1_900)
    true = difference(steps(control, 65), steps(treated, 5)) - 13_700
    assert receipt() == {"compactions": true}


def test_a_smaller_prefix_can_spare_a_compaction(config, receipt):
    session = begun(config)
    record(session, "deferral", tools={"Workflow": 2_000})
    steps(session, 81).save()  # its last request has 165,000 tokens
    carried = receipt()["deferred_tools"]
    record(session, "window", model="claude-opus", tokens=167_000, reason="auto")
    assert receipt()["deferred_tools"] > carried + 6_000 * 5


def test_at_a_prompt_a_summarys_request_reads_the_last_step_from_the_cache(config, receipt):
    session = steps(steps(begun(config), 1, 40_000), 1)  # its last request has 45,000 tokens
    record(session, "guard", mechanism="compaction", action="asked")
    record(session, "summary", cause="plugin", at=session.now, used={"output": 1_000})
    steps(session, 3).save()
    assert receipt() == {"compactions": -(45_000 * 0.1 + 2_300 + 1_000 * 5)}


def test_the_range_allows_for_the_host_to_have_compacted_more_often(config, usage):
    session = begun(config)
    record(session, "window", model="claude-opus", tokens=67_000, reason="env")
    record(session, "deferral", tools={"Workflow": 2_000})
    steps(session, 31).compact(14_000)
    record(session, "compaction", cause="host", at=session.now, before=67_000, unsent=1_900)
    steps(session, 26).save()  # up to 64,000, so with no plugin a second summary of 6,000 is due
    found = usage()["receipt"]
    assert found["avoided"] < 57 * 2_000 * 0.1 + 2 * 2_000 * 1.25
    assert found["range"][1] > 6_000 * 5

"""The receipt beside the true difference between two sessions that did the same work."""

import pytest

from tests.cost.conftest import RECALL, TOOLS
from tests.support.history import Session
from tokeneconomizer.cost import receipt as cost_model
from tokeneconomizer.ledger import append


def record(session, kind, **fields):
    append.append([append.new_record(kind, session=session.id, ts=session.now + 1, **fields)])


def begun(config, tools=TOOLS):
    session = Session(config).offer(tools).prompt("")
    record(session, "session")
    return session


def steps(session, count, tokens=2_000):
    for _ in range(count):
        session.call("Grep", "x" * (tokens - 100) * 4)
    return session


def test_where_the_plugin_did_nothing_it_avoided_nothing(config, receipt, te):
    session = steps(begun(config), 60).compact(20_000)
    record(session, "compaction", cause="host", at=session.now)
    record(steps(session, 9), "prompt", outcome="BYPASS")
    session.save()
    assert receipt() == {}
    first = " ".join(te("usage").stdout.split("\n\n")[0].split())
    assert first.startswith("You used ") and first.endswith("and the plugin avoided none.")


def test_a_mechanism_that_is_not_in_the_table_is_never_booked_as_a_guard(config, receipt, te):
    session = steps(begun(config), 3)
    record(session, "guard", mechanism="pings", overhead={"optimizer_tokens": 500})
    steps(session, 3).save()
    [(line, avoided)] = receipt().items()
    assert line == "unknown" and avoided < -500
    assert "Unknown mechanism" in te("usage").stdout


@pytest.mark.parametrize("used", [False, True])
def test_deferred_tools(config, receipt, difference, used):
    control = steps(Session(config).offer(TOOLS).prompt(""), 20)
    treated = steps(begun(config, {"Bash": 4_000, "ToolSearch": 4_000}), 20)
    record(treated, "deferral", tools={"Workflow": 2_000})
    if used:
        control.call("Workflow")
        record(
            treated.call("ToolSearch", "s" * 7_600).call("Workflow"), "tool_output", tool="Workflow"
        )
    true = difference(steps(control, 10), steps(treated, 10))
    assert receipt() == {"deferred_tools": pytest.approx(true, abs=600 if used else 1)}
    assert (true < 0) == used


@pytest.mark.parametrize(("later", "sign"), [(60, 1), (2, -1)])
def test_a_compaction_is_charged_its_summary_and_its_rereading(
    config, receipt, difference, te, later, sign
):
    control = steps(Session(config).offer(TOOLS).prompt(""), 60 + later)
    treated = steps(begun(config), 60)
    # No transcript lists it. The last step and the request for it are plain input.
    summary = (treated.cached - 2_000) * 0.1 + 2_000 + 2_300 + 6_000 * 5
    treated.compact(19_000).cached = 5_000
    record(treated, "compaction", cause="plugin", at=treated.now)
    true = difference(control, steps(steps(steps(treated, 1), 5, 1_600), later - 1)) - summary
    assert true * sign > 0 and receipt() == {
        "compactions": pytest.approx(true, abs=1_900 * (1.25 + later * 0.1))
    }
    shown = te("usage").stdout
    assert ("cost an estimated" in " ".join(shown.split())) == (sign < 0)
    assert shown.count("not a saving") == 1 and max(map(len, shown.splitlines())) <= 80


@pytest.mark.parametrize(("stop", "charged"), [("end_turn", 9_000), (None, 6_000)])
def test_the_summarys_own_count_is_used_unless_placeholders_blur_it(config, receipt, stop, charged):
    session = steps(begun(config), 60).compact(19_000)
    record(session, "compaction", cause="plugin", at=session.now)
    for row in steps(session, 20).rows:
        row.get("message", {})["stop_reason"] = stop
    session.save()
    assumed = receipt()["compactions"]
    session.totals(output=9_000, cache_read=164_000).save()  # as dear as the assumed input
    assert receipt()["compactions"] == pytest.approx(assumed - (charged - 6_000) * 5, abs=1)


def folded(config, later=20):
    session = steps(begun(config), 60).fold(19_000)
    session.cached = 5_000
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    return steps(steps(steps(session, 1), 5, 1_600), later - 1)


@pytest.mark.parametrize(("later", "sign"), [(60, 1), (2, -1)])
def test_a_fold_is_charged_its_rereading_and_no_request(config, receipt, difference, later, sign):
    control = steps(Session(config).offer(TOOLS).prompt(""), 60 + later)
    true = difference(control, folded(config, later))
    # An older record does not tell of the 1,900 tokens of the last result before the fold.
    unseen = 1_900 * (1.25 + (later - 1) * 0.1)
    assert true * sign > 0 and receipt() == {"compactions": pytest.approx(true - unseen, abs=2)}


def test_a_fold_is_charged_what_the_governor_saw_come_back(config, receipt):
    session = steps(begun(config), 60).fold(19_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    steps(steps(session, 11, 12_000), 5, 100).save()
    assert receipt()["compactions"] > 0
    record(session, "guard", mechanism="compaction", action="read_again", tokens=120_000)
    assert receipt()["compactions"] < 0


def test_a_fold_takes_no_share_of_the_hosts_own_requests(config, receipt):
    session = steps(begun(config), 60).compact(19_000)
    record(session, "compaction", cause="plugin", method="summary", at=session.now)
    steps(session, 60).fold(19_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    for row in steps(session, 20).rows:
        row.get("message", {})["stop_reason"] = "end_turn"
    session.save()
    assumed = receipt()["compactions"]
    session.totals(output=9_000, cache_read=164_000).save()
    assert receipt()["compactions"] == pytest.approx(assumed - 3_000 * 5, abs=1)


def test_the_models_recalls_are_charged_and_a_persons_are_not(config, receipt, usage):
    session = begun(config).call(RECALL, "r" * 4_000)
    record(session, "recall", by="person", sent_bytes=9_000)
    for _ in range(2):  # in one response
        record(session, "recall", by="model", sent_bytes=1_200)
    steps(session, 11, 100).save()
    assert receipt() == {"compactions": -(5_000 * 0.1 + 80 * 5) - 1_000 * (1.25 + 10 * 0.1)}
    assert usage()["receipt"]["mechanisms"]["compactions"]["times"] == 0


def test_a_request_that_is_taken_to_reread_is_not_charged_again_for_a_recall(config, receipt):
    session = steps(begun(config), 60).fold(19_000)
    record(session, "compaction", cause="plugin", method="fold", at=session.now)
    steps(session, 2).save()
    before = receipt()["compactions"]
    record(session, "recall", by="model", sent_bytes=0)
    assert receipt()["compactions"] == before


def test_the_schema_of_recall_is_charged_but_is_no_compaction(config, usage):
    session = begun(config)
    record(session, "guard", mechanism="compaction", overhead={"optimizer_tokens": 200})
    steps(session, 6).save()
    line = usage()["receipt"]["mechanisms"]["compactions"]
    assert (line["times"], line["avoided"]) == (0, -200 * 1.75)


def test_filters_are_charged_the_originals_that_were_read_back(config, receipt):
    session = begun(config).run("pytest", "ok")
    record(session, "tool_output", host_bytes=2_402, sent_bytes=2, intercepted=True)
    steps(session, 11, 100).save()
    assert receipt() == {"filters": 1_000 * (1.25 + 10 * 0.1)}
    record(session.call("Read", "x" * 4_000), "tool_output", sent_bytes=2_400, readback=True)
    steps(session, 11, 100).save()
    until_read, again = 12 * 100, 6_200 * 0.1 + 80 * 5
    assert receipt() == {"filters": pytest.approx(until_read - again, abs=1)}


def test_guards_and_the_brief_are_charged_their_text(config, receipt):
    session = begun(config)
    for mechanism, tokens in (("facts", 40), ("brief", 200), ("carry_over", 900)):
        record(session, "guard", mechanism=mechanism, overhead={"optimizer_tokens": tokens})
    record(session, "guard", mechanism="loops", overhead={"spiral_judge_tokens": 300})
    steps(session, 6).save()
    assert receipt() == {"guards": -40 * 1.75 - 300, "brief": -200 * 1.75}


def test_a_rejected_local_answer_spared_nothing(config, receipt):
    session = begun(config).reply()
    session.save()
    record(session, "prompt", outcome="DIRECT", overhead={"router_tokens": 90})
    assert receipt() == {"local_answers": 5_000 * 0.1 + 200 * 5 - 90}
    record(session, "prompt", outcome="BYPASS", reason="answer_rejected")
    assert receipt() == {"local_answers": -90}


def test_periods_divide_a_receipt_and_only_a_change_works_it_out_again(
    config, receipt, te, monkeypatch
):
    session = steps(begun(config), 3)
    record(session, "deferral", tools={"Workflow": 2_000})
    session.now += 86_400
    record(steps(session, 4), "prompt")
    session.save()
    assert receipt("--until", "2026-05-28") == {"deferred_tools": 2_000 * 1.45}
    worked_out, keep = [], cost_model.keep
    monkeypatch.setattr(cost_model, "keep", lambda *given: worked_out.append(keep(*given)))
    assert receipt("--since", "2026-05-29") == {"deferred_tools": 800} and not worked_out
    session.reply().save()
    assert receipt("--since", "2026-05-29") == {"deferred_tools": 1_000}
    te("config", "set", "weights.cache_read", "0.2")
    assert receipt("--since", "2026-05-29") == {"deferred_tools": 2_000} and len(worked_out) == 2

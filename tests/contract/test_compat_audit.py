"""The audit's released helpers, which now work through cost/."""

import pytest
from tokeneconomizer.host.conversation import Conversation, Result

from tests.support.history import Session, passing_tests
from tokeneconomizer.ledger import index, ingest
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.tokens import Tokens
from tokeneconomizer.report.audit import advice, carry, outputs, replay, requests, tally, walk
from tokeneconomizer.settings.sections.cold_cache import ColdCache
from tokeneconomizer.settings.sections.weights import Weights

GREP = (tally.TOOL_OUTPUT, "tool", "Grep")


def test_a_context_charges_a_thing_for_each_request_that_carried_it():
    sums = tally.Tally(Weights(), ColdCache())
    context, thing = carry.Context(sums, booked=True), carry.Carried(4_000, GREP, True)
    context.send(requests.Request(0, "m", Tokens(0, 0, 5_000), in_period=True), charged=True)
    context.add(thing)
    for used in (Tokens(0, 5_000, 1_000), Tokens(0, 6_000)):
        context.send(requests.Request(0, "m", used, in_period=True), charged=True)
    context.close()
    assert (sums.tokens[GREP], thing.requests) == (pytest.approx(1_350), 2)


def test_results_are_sorted_and_replayed(sealed):
    session = Session(sealed / "home" / ".claude").run("pytest -v", passing_tests(100))
    for _ in range(3):
        session.run("make", "no", 2)
    steps = Conversation(str(session.save())).steps(lambda _: None)
    results, sorter = [step for step in steps if isinstance(step, Result)], outputs.Outputs()
    things = [sorter.sort(each, None, *outputs.name_of(each.use)) for each in results]
    assert [thing.account[0] for thing in things] == [tally.TOOL_OUTPUT] * 2 + [tally.LOOPS] * 2
    past, output = (
        replay.Replay(set(), 1),
        replay.Output(things[0], "command", "pytest", "", "", 0, 9_000),
    )
    past.judge(output, results[0], "")
    past.settle([output])
    assert past.avoidable["pytest"] > 4_000 and past.largest == [output]
    assert advice.for_output(output) == "te doctor"


def test_a_walk_books_the_transcripts(sealed):
    Session(sealed / "home" / ".claude").offer({"Bash": 4_000}).call(
        "Grep", "x" * 4_000
    ).reply().save()
    sums = tally.Tally(Weights(), ColdCache())

    def work(ledger):
        ingest.Backlog(ledger).take_in()
        claims = requests.Requests(ledger, Selection())
        walk.Walk(claims, sums, replay.Replay(set(), 1), {}, index.NO_DEADLINE).run(lambda _: None)

    index.use(work)
    assert sums.tokens[GREP] == pytest.approx(1_250)

"""Requests that have no row. tests/e2e/test_usage.py pins the host's side of these rules."""

import itertools
import shutil

import pytest

from tests.support.hooks import SESSION
from tests.support.transcripts import (
    OTHER_SESSION,
    compaction,
    cost_state,
    report,
    response,
    times,
    totals,
    user,
    write,
)

THIRD_SESSION = "11111111-2222-4333-8444-555555555555"


def announced(at):
    """A response with the row by which the host announces its request."""
    return [{"type": "api-request", "id": f"ref{at}"}, response(at, requestRef=f"ref{at}")]


def test_a_compaction_is_counted_once_across_resumes_and_on_its_day(te):
    write(
        [response(0), cost_state(1), cost_state(1), compaction(10), response(86_400), cost_state(3)]
    )
    assert [row["input"] for row in report(te, "--by", "day")["rows"]] == [2, 1]
    write([response(86_500), cost_state(4)], mode="a")
    assert totals(te) == times(4)
    assert report(te)["unlisted"]["output"] == 5


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("form", ["announced", "plain", "copies cost states"])
def test_a_parent_and_two_forks_in_any_order(te, sealed, order, form):
    def made(at):
        return announced(at) if form == "announced" else [response(at)]

    parent = [*made(0), cost_state(1), compaction(5), *made(6), cost_state(3)]
    left_out = ("api-request",) if form == "copies cost states" else ("api-request", "cost-state")
    copy = [row for row in parent if row["type"] not in left_out]
    files = [
        ([*parent, *made(40), cost_state(4)], SESSION),
        ([*copy, *made(10), compaction(11), cost_state(5)], OTHER_SESSION),
        ([*copy, *made(20), compaction(21), compaction(22), cost_state(6)], THIRD_SESSION),
    ]
    for number in order:
        write(*files[number])
        assert totals(te) <= times(9)
    assert totals(te) == times(9)
    shutil.rmtree(sealed / "te" / "state")
    shutil.rmtree(sealed / "home" / ".claude" / "projects")
    assert totals(te) == times(9)


def test_a_fork_whose_parent_is_unseen_says_so_until_the_parent_is_read(te):
    parent = [*announced(0), *announced(1), compaction(2), cost_state(3)]
    kept = response(1, (0, 0, 0, 0)) | {k: parent[3][k] for k in ("uuid", "requestRef")}
    kept["message"]["id"] = parent[3]["message"]["id"]
    write([parent[4], kept, *announced(10), cost_state(4)], OTHER_SESSION)
    alone = report(te)
    assert (alone["total"]["input"], alone["total"]["requests_with_unknown_usage"]) == (1, 1)
    assert alone["left_out"]["unreconciled_forks"] == 1
    write(parent)
    rows = report(te, "--by", "session")["rows"]
    assert {row["session"]: row["input"] for row in rows} == {SESSION: 3, OTHER_SESSION: 1}
    assert report(te)["total"]["requests_with_unknown_usage"] == 0


def test_subagents_belong_to_the_run_in_which_they_ran(te):
    write([response(0), cost_state(3), user(100), response(110), cost_state(5)])
    assert totals(te) == times(5)
    write([response(50)], agent="outlasts-the-main-agent")
    write([response(105)], agent="precedes-the-main-agent")
    assert totals(te) == times(5)
    assert report(te)["unlisted"]["input"] == 1


@pytest.mark.parametrize("name", ["opus[1m]", "an-alias-of-the-gateway"])
def test_totals_under_another_model_name_double_nothing(te, name):
    write([response(0), response(1), cost_state(3, model=name)])
    assert totals(te) == times(3)


def test_totals_that_start_anew_after_a_crash(te):
    write([response(0), response(100), compaction(101), cost_state(2, started=50)])
    assert totals(te) == times(3)


def test_two_processes_in_one_session_double_nothing(te):
    long_run = [response(at) for at in range(10, 15)]
    write([response(0), cost_state(1), *long_run, response(20), cost_state(2), cost_state(6)])
    assert totals(te) == times(7)


def test_rows_that_were_cut_from_the_transcript_are_not_counted_again(te):
    first = response(0)
    write([first, response(1)])
    te("usage")
    write([first, response(2), cost_state(3)])
    assert totals(te) == times(3)

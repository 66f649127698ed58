import subprocess
import sys

import pytest

from tests.support.tools import ROOT
from tests.support.transcripts import NOON, compaction, response, user, write
from tokeneconomizer.claude.transcript import find, latest, rows

LONG = {"cache_creation": {"ephemeral_1h_input_tokens": 10}}


def test_rows_leave_a_torn_end_until_it_is_whole():
    path = str(write(['{"n":1}\n', "junk\n", " \n", '{"n":']))
    assert list(rows.forwards(path)) == [({"n": 1}, 8), (None, 13)]
    write(["3}\n"], mode="a")
    assert list(rows.forwards(path))[2:] == [({"n": 3}, 23)]


def test_rows_backwards_across_long_lines_and_within_a_limit():
    path = str(write([{"n": n, "text": "é" * 30_000 * n} for n in range(4)] + ['{"n":']))
    assert [row["n"] for row in rows.backwards(path)] == [3, 2, 1, 0]
    assert [row["n"] for row in rows.backwards(path, limit=600_000)] == [3]
    assert list(rows.backwards(path + ".missing")) == []


def test_the_last_request_is_the_main_agents_own():
    later = [response(9, isSidechain=True), response(9, model="<synthetic>"), user(9)]
    path = write([response(0, usage=LONG), response(5, (2, 500, 0, 9)), *later])
    last = latest.last_request(str(path))
    assert (last.time, last.model, last.context, last.ttl) == (NOON + 5, "opus", 502, 3600)
    assert last.cache_seconds_left(NOON + 65) == 3540
    assert last.cache_seconds_left(NOON - 999) == 3600  # the clock jumped back


def test_what_the_transcript_does_not_show_is_unknown():
    assert latest.last_request(str(write([user()]))) is None
    assert latest.last_request(str(write([response(0, (9, 0, 0, 1))]))).ttl is None
    last = latest.last_request(str(write([response(), compaction(1)])))
    assert (last.context, last.ttl) == (None, 300)


@pytest.mark.parametrize(
    ("cwd", "project"),
    [("/a/my.app/src", "/a/my.app"), ("/a/my.app2", "/a/my.app2"), ("", "-a-my-app")],
)
def test_a_project_is_the_folder_in_which_the_session_began(cwd, project):
    assert find.project_of(cwd, "-a-my-app") == project


def test_the_last_request_needs_no_costly_import():
    code = (
        "import sys; sys.path.append(sys.argv[1]); before = set(sys.modules)\n"
        "from tokeneconomizer.claude.transcript.latest import last_request\n"
        "assert last_request(sys.argv[2]); print(*set(sys.modules) - before)"
    )
    command = [sys.executable, "-I", "-S", "-c", code, ROOT, write([response()])]
    imported = set(subprocess.check_output(command, text=True).split())
    assert not imported & {"re", "json", "orjson", "typing", "datetime", "collections", "sqlite3"}

import json
from pathlib import Path

from tests.support import transcripts
from tokeneconomizer.claude import limits
from tokeneconomizer.lab import simulation

BY_ID = {scenario.id: scenario for scenario in simulation.load()}
PASSING, FAILING = BY_ID["pytest-pass"].output.strip(), BY_ID["pytest-fail"].output.strip()
FORK = "11111111-2222-3333-4444-555555555555"


def call(name, command, text, *, tool="Bash", failed=False):
    asking = transcripts.response()
    asking["message"]["content"] = [
        {"type": "tool_use", "id": name, "name": tool, "input": {"command": command}}
    ]
    answer = {"type": "tool_result", "tool_use_id": name, "content": text, "is_error": failed}
    return [asking, {"type": "user", "message": {"role": "user", "content": [answer]}}]


def measured(te, *args):
    return json.loads(te("bench", "history", "--json", *args).stdout)


def test_every_bash_result_counts_once_and_as_it_was_sent(te):
    preview = limits.preview(PASSING, 90_000, "/saved.txt")
    rows = [*call("a", "pytest -v", PASSING), *call("b", "cat a", "x" * 900)]
    rows += [*call("c", "pytest -v", preview), *call("d", "", "y" * 500, tool="Read")]
    transcripts.write(rows)
    transcripts.write(rows, FORK)
    transcripts.write(call("e", "pytest -v", PASSING), "a-test")
    report = measured(te)
    avoided = len(PASSING) - len("268 passed in 0.30s")
    assert report["share_avoided"] == {
        "part": avoided,
        "whole": len(PASSING) + 900 + len(preview),
        "n": 3,
        "rate": "too few to tell",
    }
    assert report["avoided"] == [{"filter": "pytest", "results": 1, "bytes": avoided}]
    assert [row["family"] for row in report["untouched"]] == ["pytest", "cat"]
    assert (report["cut_by_host"], report["files_left_out"]) == (1, 1)


def test_the_sample_shows_the_note_that_was_counted(te):
    transcripts.write(call("a", "pytest", f"Exit code 1\n{FAILING}", failed=True))
    share = measured(te, "--sample", "read.txt")["share_avoided"]
    before, after = Path("read.txt").read_text().split("-------- after")
    assert FAILING in before
    sent = "Exit code 1\n" + after.partition("\n")[2].strip()
    assert "Original: " in sent
    assert share["whole"] - share["part"] == len(sent.encode())
    assert "exists already" in te("bench", "history", "--sample", "read.txt", status=1).stderr


def test_no_history_is_no_figure(te):
    assert "no session with a Bash result" in te("bench", "history", status=1).stderr

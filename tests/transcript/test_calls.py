from tests.support.transcripts import response, user, write
from tokeneconomizer.bench.ab import session
from tokeneconomizer.transcript.calls import Pairing


def asking(*names):
    row = response()
    row["message"]["content"] = [
        {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": f"run {name}"}}
        for name in names
    ]
    return row


def answering(name, **fields):
    block = {"type": "tool_result", "tool_use_id": name, "content": f"out {name}", **fields}
    return user() | {"message": {"role": "user", "content": [block]}}


def test_results_find_their_calls_in_any_order():
    pairing = Pairing()
    rows = [asking("a", "b", "c"), answering("b", is_error=True), answering("a"), answering("x")]
    calls = [call for row in (*rows, user(), {"message": 1}) for call in pairing.take(row)]
    assert [(call.use.command, call.use.result, call.failed) for call in calls] == [
        ("run b", "out b", True),
        ("run a", "out a", False),
        ("", "out x", False),
    ]
    assert [call.id for call in pairing.unanswered()] == ["c"]


def test_the_calls_that_an_aside_replays_are_not_made_again():
    rows = [asking("a"), answering("a")]
    write([*rows, asking("b")], agent="aside")
    assert session.read([str(write(rows))]).commands == ["run a", "run b"]

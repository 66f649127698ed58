import pytest

from tests.support.transcripts import compaction, response, user, write
from tokeneconomizer.claude.transcript import latest, reader
from tokeneconomizer.claude.transcript.steps import Attachment, Call, Compaction, Prompt, Request
from tokeneconomizer.lab.ab import evidence


def said(content, **fields):
    return user() | {"message": {"role": "user", "content": content}, **fields}


def steps_of(rows):
    return list(reader.forwards(str(write(rows))))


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
    rows = [asking("a", "b", "c"), answering("b", is_error=True), answering("a"), answering("x")]
    request, *calls = steps_of([*rows, {"message": 1}])
    assert [(call.result.command, call.result.text, call.result.failed) for call in calls] == [
        ("run b", "out b", True),
        ("run a", "out a", False),
        ("", "out x", False),
    ]
    assert [call.id for call in request.calls] == ["a", "b", "c"]


def test_a_responses_rows_are_one_request_though_results_stand_between_them():
    first, second = asking("a"), asking("b")
    second["message"]["id"], second["requestId"] = first["message"]["id"], first["requestId"]
    request, *calls = steps_of([first, answering("a"), second, answering("b")])
    assert [call.id for call in request.calls] == [call.result.id for call in calls] == ["a", "b"]


COMMAND = "<command-name>/review</command-name>\n<command-args>12 <b></command-args>"
OPENED = {"type": "text", "text": "<ide_opened_file>a.py</ide_opened_file>"}


@pytest.mark.parametrize(
    ("row", "typed"),
    [
        (said("<div> is not centred"), "<div> is not centred"),
        (said("/tmp is full"), "/tmp is full"),
        (said([OPENED, {"type": "text", "text": "why?"}]), "why?"),
        (said(COMMAND), "/review 12 <b>"),
        (said([{"type": "image"}]), ""),
        (said("[Request interrupted by user]"), None),
        (said("<task-notification>done</task-notification>"), None),
        (said("do it", isMeta=True), None),
        (said("do it", isCompactSummary=True), None),
        (said("do it", origin={"kind": "task-notification"}), None),
        ({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "no"}}, "no"),
    ],
)
def test_a_prompt_is_what_the_user_typed(row, typed):
    (step,) = steps_of([row])
    assert isinstance(step, Attachment) if typed is None else step.text == typed
    assert isinstance(step, Prompt) == (typed is not None)


def test_reading_from_the_end_gives_the_same_steps():
    rows = [user(0), asking("a", "b"), answering("a"), answering("b"), response(5)]
    rows += [compaction(6), user(7), response(9), user(11)]
    path = str(write(rows))

    def shown(steps):
        return [(type(s), s.time, getattr(s, "started", None)) for s in steps]

    found = shown(reader.forwards(path))
    assert [kind for kind, _, _ in found] == [
        *(Prompt, Request, Call, Call, Request, Compaction, Prompt, Request, Prompt)
    ]
    assert found[-2][2] == found[-3][1] < found[-2][1]
    assert shown(reader.backwards(path)) == found[::-1]


def test_the_context_is_that_of_the_last_iteration_and_not_the_sum():
    row = response(0, (4, 120_000, 3_000, 10))
    row["message"]["usage"]["iterations"] = [
        {"type": "message", "input_tokens": 2, "cache_read_input_tokens": 59_000},
        {"type": "advisor_message", "input_tokens": 70_000},
        {"type": "message", "input_tokens": 2, "cache_read_input_tokens": 62_000},
    ]
    assert latest.last_request(str(write([row]))).context == 62_002


def test_the_calls_that_an_aside_replays_are_not_made_again():
    rows = [asking("a"), answering("a")]
    write([*rows, asking("b")], agent="aside")
    assert evidence.read_session([str(write(rows))]).commands == ["run a", "run b"]

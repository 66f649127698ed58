import json
import os
from pathlib import Path

import pytest

from tests.support.hooks import SESSION, ledger, write_settings
from tests.support.model_server import hangs, says

PROMPTS = [
    {"id": "a", "prompt": "0xff in decimal", "label": "self_contained", "answer_has": ["255"]},
    {"id": "b", "prompt": "5 * 5", "label": "self_contained", "answer_has": ["25"]},
    {"id": "c", "prompt": "what is a closure", "label": "self_contained"},
    {"id": "d", "prompt": "run the tests", "label": "needs_context"},
    {"id": "e", "prompt": "ok", "label": "continuation"},
]


def write(rows=PROMPTS):
    Path("p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "p.jsonl"


def bench(te, *args):
    return json.loads(te("bench", *args, "--json").stdout)


def shares(result, *keys):
    return [(result[key]["part"], result[key]["whole"]) for key in keys]


def test_a_replay_keeps_every_draft_and_is_rescored_with_no_server(te, server):
    server.models = {"a": says("It is", "length"), "b": says("It is 255.")}
    result = bench(te, "replay", write(), "--model", "auto", "--out", "run")
    keys = ("eligible_of_routable", "drafts_produced", "acceptable", "correct", "deadline_hits")
    assert shares(result, *keys) == [(3, 4), (3, 3), (3, 3), (1, 2), (0, 3)]
    assert result["correct"]["rate"] == "too few to tell"
    assert {b"It is", b"It is 255."} < {path.read_bytes() for path in Path("run/raw").iterdir()}
    assert ledger() == []

    server.requests.clear()
    assert bench(te, "rescore", "run") == result
    corrected = write([row | {"answer_has": "it is"} for row in PROMPTS])
    assert shares(bench(te, "rescore", "run", "--corpus", corrected), "correct") == [(3, 3)]
    assert server.requests == []
    assert max(map(len, te("bench", "rescore", "run").stdout.splitlines())) <= 80


def test_a_missing_model_or_server_stops_before_any_call(te, server, monkeypatch):
    output = te("bench", "replay", write(), "--model", "large", "--out", "run", status=1).output
    assert "large is not installed; installed: small:latest" in output
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:1")
    assert "no server" in te("bench", "replay", write(), "--out", "run", status=1).output
    assert not Path("run").exists()
    assert shares(bench(te, "replay", write(), "--gate-only"), "eligible_of_all") == [(3, 5)]


def test_deadline_hits_stay_in_the_denominator_and_hold_back_no_later_prompt(te, server):
    write_settings("[routing]\ntimeout_seconds = 0.4\n")
    server.models["small:latest"] = hangs
    result = bench(te, "replay", write())
    assert shares(result, "deadline_hits", "acceptable") == [(3, 3), (0, 3)]
    latency = result["latency_ms"]
    assert (latency["passing calls"]["n"], latency["all calls"]["n"]) == (0, 3)


def test_twice_shows_the_verdicts_that_flip_by_chance(te, server):
    answers = iter(["255", "25", "A function.", "256", "25", "A function."])
    server.models["small:latest"] = lambda handler: says(next(answers))(handler)
    result = bench(te, "replay", write(), "--twice")
    assert (result["prompts"], result["noise"]["flips"]) == (5, ["a"])


def test_two_models_are_compared(te, server):
    server.models = {"good": says("255"), "bad": says("NEEDS_CONTEXT")}
    file = write([PROMPTS[0] | {"id": number} for number in range(8)])
    for name in server.models:
        bench(te, "replay", file, "--model", name, "--twice", "--out", name)
    measures = bench(te, "compare", "bad", "good")["measures"]
    assert [measures[m]["verdict"] for m in ("correct", "eligible")] == [
        "significant",
        "not significant",
    ]


def test_transcripts_give_what_the_user_typed_once(te):
    def row(second, content, **more):
        when = f"2026-03-01T10:00:{second:02}Z"
        return {"type": "user", "timestamp": when, "message": {"content": content}, **more}

    text = {"type": "text", "text": "what is a trie"}
    rows = [
        row(1, "what is a closure"),
        row(2, [{"type": "text", "text": "<system-reminder>x</system-reminder>"}, text]),
        row(3, [{"type": "image"}, text]),
        row(4, "<command-name>/clear</command-name>"),
        row(5, "what is a monad", isMeta=True),
        row(6, [{"type": "tool_result", "content": "what is a heap"}]),
    ]
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "-work")
    (folder / SESSION / "subagents").mkdir(parents=True)
    for name in (f"{SESSION}.jsonl", "fork.jsonl"):
        (folder / name).write_text("".join(json.dumps(r) + "\n" for r in rows) + "{torn")
    (folder / SESSION / "subagents" / "agent-1.jsonl").write_text(json.dumps(row(7, "task")) + "\n")
    result = te("bench", "replay", "--transcripts", "--gate-only", "--json")
    assert json.loads(result.stdout)["reasons"] == {"eligible": 2, "attachments": 1}
    assert "injected text: 2 rows" in result.stderr
    te("bench", "replay", "--transcripts", "--gate-only", "--until", "2026-02-28", status=1)


def test_a_file_as_people_save_it(te):
    Path("p.txt").write_bytes("\ufeffwhat is a closure\r\n\r\nok\r\n".encode())
    Path("p.jsonl").write_text('{"Prompt": "ok", "LABEL": " Needs-Context", "note": 1}\n\n')
    assert bench(te, "replay", "p.txt", "--gate-only")["prompts"] == 2
    assert "eligible_of_needs_context" in bench(te, "replay", "p.jsonl", "--gate-only")


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("{broken", "line 2: not a JSON object"),
        ('{"text": "x"}', "line 2: prompt: needs some text"),
        ('{"prompt": "x", "label": "easy"}', "line 2: label: input should be 'self_contained'"),
        ('{"prompt": "x", "id": "a"}', "line 2: the id a is used twice"),
    ],
)
def test_a_bad_line_is_named(te, line, error):
    Path("p.jsonl").write_text(f"{json.dumps(PROMPTS[0])}\n{line}\n")
    assert error in te("bench", "replay", "p.jsonl", "--gate-only", status=1).output

"""What 858b029 was the first to store, and the Python API as its docs/api.md shows it."""

import pytest

from tests.contract import surface
from tokeneconomizer import api

COMPACTED = "0000000a-7a4d-4e9b-8c5f-1d2e3f4a5b6c"


@pytest.fixture(autouse=True)
def stored(sealed):
    surface.restore("858b029", sealed)


@pytest.fixture
def read(te, sealed):
    return lambda call: surface.output(te, sealed, call)


@pytest.fixture
def transcript(sealed):
    """Finds a stored transcript by the start of its session's id."""
    return lambda start: str(next(sealed.glob(f"home/.claude/projects/*/{start}*.jsonl")))


def test_the_governors_settings_hold_and_the_profile_before_comes_back(te, read):
    chosen = read("config")
    assert (chosen["context"]["profile"], chosen["context"]["guide_summary"]) == ("lean", False)
    assert (chosen["context"]["compact"], chosen["limits"]["warn"]) == (True, False)
    te("tune", "--undo")
    assert te("config", "get", "context.profile").stdout == "lossless\n"


def test_the_receipt_books_each_stored_record_under_its_line(read):
    lines = read("usage")["receipt"]["mechanisms"]
    once = dict.fromkeys(("compactions", "filters", "brief"), 1)
    # Three guards sent the model text: a loop's warning, a handoff and a repo fact.
    times = once | {"deferred_tools": 4 + 4 + 4 + 5, "guards": 3}
    assert {name: lines[name]["times"] for name in times} == times


def test_a_session_shows_its_compaction(read):
    context = read(f"session {COMPACTED}")["context"]
    assert [request["tokens"] for request in context] == [20_000, 148_279, 30_000, 31_000]
    assert [bool(request["compaction"]) for request in context] == [False, False, True, False]


def test_the_readings_of_the_limits_hold(read):
    windows = [(each["kind"], each["percent_used"]) for each in read("limits")["windows"]]
    assert windows == [("five_hour", 62), ("seven_day", 11)]


def test_a_trial_keeps_its_mechanism_and_its_profiles(read):
    alone = read("ab report runs/mechanism")
    assert alone["provenance"]["config"]["mechanism"] == "brief"
    assert [name for name, arms in alone["mechanisms"].items() if arms["plugin"]["times"]] == [
        "brief"
    ]
    config = read("ab report runs/profiles")["provenance"]["config"]
    assert (config["profile"], config["against"]) == ("lean", "lossless")


def test_the_apis_example_gives_a_verdict_on_each_command(transcript):
    verdicts = []
    for step in api.read_transcript(transcript("00000001")):
        if isinstance(step, api.Call) and step.result.command:
            result = step.result
            verdicts.append(api.compress(result.command, result.output, result.exit_code or 0))
    [verdict] = verdicts
    assert isinstance(verdict, api.Verdict)
    assert (verdict.reason, verdict.filter) == ("compressed", "pytest")
    assert "60 passed" in verdict.text and "PASSED" not in verdict.text
    assert verdict.host_bytes - verdict.sent_bytes > 2_000


def test_output_that_passes_has_no_text():
    verdict = api.compress(command="echo hello", printed="hello", exit_code=0, project="")
    assert (verdict.text, verdict.host_bytes, verdict.sent_bytes) == (None, 5, 5)


def test_the_steps_of_a_transcript_have_their_fields(transcript):
    steps = list(api.read_transcript(path=transcript(COMPACTED), sidechains=False))

    def of(kind):
        return [step for step in steps if isinstance(step, kind)]

    assert all(step.time > 1_790_000_000 for step in steps)
    assert [(each.text, each.is_command, each.mid_turn) for each in of(api.Prompt)] == [
        ("Build the shop, and never touch vendor/.", False, False),
        ("Now the cart.", False, False),
    ]
    first, second, *_ = of(api.Request)
    assert (first.model, first.context) == ("claude-opus-5-6", 20_000)
    assert (first.counts["cache_read"], first.blocks[0]["type"]) == (19_800, "tool_use")
    assert ([call.tool for call in first.calls], second.reply) == (["Bash"], "grown")
    result = of(api.Call)[0].result
    assert isinstance(result, api.ToolResult)
    assert (result.tool, result.arguments) == ("Bash", {"command": "echo hello"})
    assert (result.command, result.text, result.output) == ("echo hello", "hello", "hello")
    assert (result.failed, result.exit_code) == (False, None)
    assert [each.manual for each in of(api.Compaction)] == [False]
    assert [(each.kind, each.text) for each in of(api.Attachment)] == [("summary", "A summary.")]


def test_usage_counts_a_session_with_its_subagent(transcript):
    [(model, tokens)] = api.usage_of(transcripts=[transcript("00000001")]).items()
    assert isinstance(tokens, api.Tokens)
    assert (model, tokens.requests, tokens.output) == ("claude-sonnet-4-5", 4, 400)
    assert (tokens.input, tokens.cache_write_1h) == (0, 0)
    assert (tokens.cache_read, tokens.cache_write_5m) == (627 + 727, 1 + 627 + 100 + 838)


def test_the_ledger_is_read_by_kind_and_time():
    [record] = api.read_ledger(kinds=["compaction"], since=None, until=None)
    assert isinstance(record, api.Record)
    assert (record.session, record.cause, record.get("after")) == (COMPACTED, "plugin", 30_000)
    before = api.read_ledger(kinds=["deferral"], until=record.ts)
    after = api.read_ledger(kinds=["deferral"], since=record.ts)
    assert [each.reason for each in before] == ["rarely_called", "rarely_called"]
    assert [(each.reason, "Agent" in each.tools) for each in after] == [
        ("forked", False),
        ("rarely_called", True),
    ]


def test_a_program_can_catch_the_user_error():
    assert issubclass(api.UserError, Exception)

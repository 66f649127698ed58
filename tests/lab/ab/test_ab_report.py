"""Reports of trials whose transcripts and ledgers are written here."""

import json
from dataclasses import asdict
from pathlib import Path

import pytest

from tests.support import transcripts
from tokeneconomizer.lab.ab.trial import Design
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase
from tokeneconomizer.ledger import append


def result(
    slot, tokens, *, passed=True, model="opus", overhead=None, failure=None, stop="end_turn"
):
    usage = {"input_tokens": tokens, "output_tokens": 0}
    message = {"id": "msg_1", "model": model, "usage": usage, "content": [], "stop_reason": stop}
    row = {"type": "assistant", "timestamp": "2026-01-01T00:00:00Z", "message": message}
    outputs = {"transcripts/project/session.jsonl": json.dumps(row).encode() + b"\n"}
    if slot.variant == "plugin":
        record = append.new_record("session", source="startup", overhead=overhead)
        outputs["ledger/2026-01.jsonl"] = json.dumps(record).encode() + b"\n"
    return CallResult(outputs, failure, failure == "timeout", {"check_exit_code": int(not passed)})


def make(perform, *, tasks=6, folder="out", **chosen):
    design, ids = Design(**chosen), [f"task|{n}" for n in range(tasks)]
    cases = [
        CorpusCase(id=name, input={"check": "make test"}, expected={"commands": []}) for name in ids
    ]
    run = StoredRun.start(Path(folder), "ab", cases, asdict(design), design.plan(ids))
    run.execute(lambda slot, _: perform(slot))


def cheaper(slot, **options):
    return result(slot, 800 if slot.variant == "plugin" else 1000, **options)


def report(te, *options):
    return json.loads(te("ab", "report", "out", "--json", *options).stdout)


def words(te):
    return " ".join(te("ab", "report", "out").stdout.split())


def test_a_win_with_the_plugins_overhead_counted_once(te):
    make(lambda slot: cheaper(slot, overhead={"router_tokens": 50, "optimizer_tokens": 7}))
    found = report(te)
    assert found["verdict"] == found["verdict_on_other_tasks"] == "saving"
    assert [found["difference"][key] for key in ("median", "low", "high")] == [-150] * 3
    assert found["arms"]["plugin"]["effective_tokens_per_solved_task"] == 850
    lines = te("ab", "report", "out", "--markdown").stdout.split("\n")
    assert lines[0] == (
        "| Task | Arm | Pass? | Input | Cache read | Cache write | Output | Plugin overhead "
        "| Effective tokens | Turns |"
    )
    assert lines[2] == "| task\\|0 | plugin | yes | 800 | 0 | 0 | 0 | 57 | 850 | 1 |"
    assert "| Mean | -150 | -15.0% |" in lines
    text = te("ab", "report", "out").stdout
    assert max(map(len, text.partition("\n\n")[2].split("\n"))) <= 80
    assert te("bench", "rescore", "out").stdout == text


def test_a_loss(te):
    make(lambda slot: cheaper(slot, overhead={"router_tokens": 300}))
    assert (report(te)["verdict"], report(te)["difference"]["share_of_control"]) == ("loss", 0.1)


def test_below_six_pairs_there_is_no_percentage(te):
    make(cheaper, tasks=5)
    text = " ".join(te("ab", "report", "out").stdout.split())
    assert "Result: too few to tell" in text and "about 1 more pair " in text
    assert "%" not in text
    assert report(te)["difference"]["share_of_control"] is None


def test_repeats_of_one_task_tell_of_that_task_only(te):
    make(cheaper, tasks=1, pairs=8)
    assert "Result: saving, on this task only." in te("ab", "report", "out").stdout
    assert report(te)["verdict_on_other_tasks"] == "too few to tell"


def test_giving_up_early_is_a_loss(te):
    make(lambda slot: cheaper(slot, passed=slot.variant == "control" or slot.case < "task|3"))
    assert report(te)["verdict"] == "loss"
    assert "solved fewer tasks, though it used fewer tokens" in words(te)
    assert report(te)["arms"]["plugin"]["effective_tokens_per_solved_task"] == 1600


def test_solving_nothing_more_cheaply_is_no_saving(te):
    make(lambda slot: cheaper(slot, passed=False))
    assert report(te)["verdict"] == "fewer tokens, but less solved"


@pytest.mark.parametrize(
    ("both_as", "reason"),
    [
        ("plugin", "control: the plugin was active in the control"),
        ("control", "plugin: the plugin was not active"),
    ],
)
def test_a_run_that_is_not_what_its_arm_says_is_left_out(te, both_as, reason):
    make(lambda slot: cheaper(slot._replace(variant=both_as)), tasks=1)
    found = report(te)
    assert (found["arms_verified"], found["exclusions"][0]["reason"]) == (False, reason)


def test_exclusions_have_reasons_and_stay_in_the_pass_rate(te):
    odd = {"task|0": {"failure": "timeout"}, "task|1": {"overhead": {"router_tokens": None}}}
    make(lambda slot: cheaper(slot, **odd.get(slot.case, {}) if slot.variant == "plugin" else {}))
    found = report(te)
    assert [exclusion["reason"] for exclusion in found["exclusions"]] == [
        "plugin: the plugin's overhead is unknown"
    ]
    assert (found["verdict"], found["difference"]["pairs"]) == ("too few to tell", 5)
    plugin = found["arms"]["plugin"]
    assert (plugin["solved"], plugin["runs"], plugin["effective_tokens"]) == (5, 6, None)


@pytest.mark.parametrize(
    "ending",
    [{"failure": "timeout"}, {"failure": "host_error"}, {"overhead": {"router_tokens": None}}],
)
def test_a_run_that_ran_away_counts_against_a_saving(te, ending):
    def perform(slot):
        if slot.case != "task|6":
            return cheaper(slot)
        if slot.variant == "plugin":
            return result(slot, 450_000, **ending)
        return result(slot, 1000, passed=False)

    make(perform, tasks=7)
    assert report(te)["verdict"] == "not significant"
    assert "plugin ≥" in words(te) and "control 1,167 (6 of 7 solved)" in words(te)


@pytest.mark.parametrize("failure", ["token_cap", "interrupted", "killed"])
def test_a_try_that_was_made_again_counts_in_the_totals_and_the_verdict(te, failure):
    first = Design().plan(["task|0"])[0]
    make(lambda slot: result(slot, 50_000, failure=failure) if slot == first else cheaper(slot))
    run = StoredRun("out")
    run.rerun([first], "runtime")
    assert report(te)["spent"] == 50_000 + 5 * 800 + 6 * 1000
    run.execute(lambda slot, _: cheaper(slot))
    found = report(te)
    plugin = found["arms"]["plugin"]
    assert (plugin["effective_tokens"], plugin["lower_bound"]) == (50_000 + 6 * 800, True)
    assert (found["runs"][0]["input"], found["runs"][0]["turns"]) == (50_800, 2)
    assert found["verdict"] == "not significant"


def test_a_failed_check_between_turns_fails_the_run_and_is_named(te):
    def perform(slot):
        made = cheaper(slot)
        made.details["turn_checks"] = {"1": 0, "2": int(slot.variant == "plugin")}
        return made

    make(perform, tasks=1)
    assert "plugin no (turn 2)" in words(te) and "control yes" in words(te)


def test_totals_that_rest_on_a_placeholder_are_lower_bounds(te):
    make(lambda slot: cheaper(slot, stop=None if slot.variant == "plugin" else "end_turn"))
    arms = report(te)["arms"]
    assert (arms["plugin"]["lower_bound"], arms["control"]["lower_bound"]) == (True, False)
    assert "Effective tokens 6,000 ≥4,800" in words(te)


def test_a_mechanism_that_never_fired_was_not_tested(te):
    make(cheaper, mechanism="web")
    assert (report(te)["verdict"], report(te)["tested_nothing"]) == ("tested nothing", True)
    assert "This trial tested nothing: web never fired." in words(te)
    assert "Verified" not in words(te)


@pytest.mark.parametrize(
    ("against", "differing"),
    [
        ("lossless", "listings, compaction, carry-over, summary-guidance"),
        ("lean", "deferral, compaction, brief, low-effort, cheap-explore, thin-numbers"),
    ],
)
def test_two_profiles_are_tested_on_what_parts_them(te, against, differing):
    make(cheaper, tasks=1, profile="balanced", against=against)
    assert f"tested nothing of: {differing}." in words(te)


def test_a_ping_counts_though_the_host_wrote_no_totals_and_is_no_turn(te):
    counts = {"input": 0, "cache_read": 1000, "cache_write_5m": 0, "cache_write_1h": 0, "output": 1}
    ping = append.new_record("usage", source="ping", session="session", model="other", **counts)

    def perform(slot):
        made = cheaper(slot)
        if slot.variant == "plugin":
            made.outputs["ledger/2026-01.jsonl"] += json.dumps(ping).encode() + b"\n"
        return made

    make(perform, tasks=1, mechanism="keep-warm")
    [run] = [each for each in report(te)["runs"] if each["arm"] == "plugin"]
    assert (run["effective_tokens"], run["turns"]) == (800 + 1000 // 10 + 5, 1)
    assert "It fires only with a five-minute cache" in words(te)


def test_folds_summaries_and_recalls_are_counted_apart(te):
    digest, by_model = "<folded-conversation>\nWords.", "<folded-conversation>\n<summary-by-model>"
    recalling = transcripts.response()
    recalling["message"]["content"] = [
        {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": {}}
        for n, name in enumerate(["Read", *["mcp__tokeneconomizer__recall"] * 4])
    ]

    def perform(slot):
        made = cheaper(slot)
        rows = [transcripts.user() | {"message": {"content": digest}}]  # only pasted
        for text in [digest] * 3 + [by_model] if slot.variant == "plugin" else ["A summary."] * 2:
            summary = {"isCompactSummary": True, "message": {"content": text}}
            rows += [transcripts.compaction(0), transcripts.user() | summary]
        rows += [recalling] * (slot.variant == "plugin")
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        made.outputs["transcripts/project/session.jsonl"] += lines.encode()
        return made

    make(perform, tasks=1)
    arms, names = report(te)["arms"], ("compactions", "folds", "summaries", "recalls")
    assert [arms["plugin"][name] for name in names] == [4, 3, 1, 4]
    assert [arms["control"][name] for name in names] == [2, 0, 2, 0]
    assert "Folds 0 3 Summaries 2 1 Recalls 0 4" in words(te)


def test_drift_and_an_effect_of_order_are_named(te):
    made = []

    def second_is_cheaper(slot):
        made.append(slot)
        return result(slot, 900 + 100 * (len(made) % 2), model="old" if len(made) < 4 else "new")

    make(second_is_cheaper)
    assert report(te)["verdict"] == "not significant"
    assert report(te)["confounders"] == [
        "Order: whichever arm ran second used -100 tokens.",
        "Model drift: old in 3 runs, new in 9 runs.",
    ]


def test_a_difference_inside_the_noise_floor_is_not_significant(te):
    noise = iter([1000, 1500, 1500, 1000, 1000, 1400, 1000, 1600, 1300, 1000, 1000, 1000])
    make(lambda slot: result(slot, next(noise)), folder="noise", aa=True)
    make(cheaper)
    assert "Result: noise floor" in te("ab", "report", "noise").stdout
    assert report(te, "--noise", "noise")["verdict"] == "not significant"
    assert "no noise trial" in te("ab", "report", "out", "--noise", "out", status=1).stderr


def test_the_noise_of_other_tasks_is_refused(te):
    make(cheaper, tasks=7, folder="noise", aa=True)
    make(cheaper)
    assert "has other tasks" in te("ab", "report", "out", "--noise", "noise", status=1).stderr


def edit_json(path, change):
    stored = json.loads(Path(path).read_text())
    change(stored)
    Path(path).write_text(json.dumps(stored))


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored["scores"].pop(),
        lambda stored: stored["scores"][0][1].pop("details"),
        lambda stored: stored["scores"][0][1]["details"]["counts"].update(input=1),
    ],
)
def test_the_report_is_of_the_raw_results_whatever_scores_are_stored(te, change):
    make(cheaper)
    before = report(te)
    edit_json("out/scores/000001.json", change)
    assert report(te) == before


@pytest.mark.parametrize(
    "change",
    [lambda stored: stored["plan"].pop(), lambda stored: stored["config"].update(pairs="some")],
)
def test_a_damaged_manifest_is_named(te, change):
    make(cheaper)
    edit_json("out/manifest.json", change)
    assert "manifest.json is damaged" in te("ab", "report", "out", status=1).stderr


def test_a_changed_transcript_is_named(te):
    make(cheaper)
    changed = Path("out/raw", report(te)["runs"][0]["outputs"]["transcripts/project/session.jsonl"])
    changed.write_bytes(changed.read_bytes().replace(b"800", b"100"))
    assert f"{changed} is missing or was changed" in te("ab", "report", "out", status=1).stderr


def with_agent(slot, own, agents, model):
    """The main agent is on Opus 5.6, and a subagent on `model`."""
    made = result(slot, own, model="claude-opus-5-6")
    row = transcripts.response(0, (agents, 0, 0, 0), model=model, isSidechain=True, agentId="a")
    name = "transcripts/project/session/subagents/agent-a.jsonl"
    made.outputs[name] = json.dumps(row).encode() + b"\n"
    return made


def test_more_tokens_on_a_cheaper_model_are_no_loss(te):
    agents = {"control": (1000, "claude-opus-5-6"), "plugin": (1400, "claude-sonnet-5-6")}
    make(lambda slot: with_agent(slot, 500, *agents[slot.variant]))
    found = report(te)
    assert (found["verdict"], found["difference"]["median"]) == ("saving", -300)
    arm = found["arms"]["plugin"]
    assert arm["effective_tokens_per_solved_task"] == 1900
    assert arm["weighted_tokens_per_solved_task"] == 1200
    assert "times 1 for opus-5-6, 0.5 for sonnet-5-6." in words(te)


def test_with_one_model_nothing_is_weighted(te):
    make(lambda slot: cheaper(slot, model="claude-sonnet-5-6"))
    found = report(te)
    assert (found["difference"]["median"], found["model_weights"]) == (-200, {})
    assert "eighted" not in words(te)

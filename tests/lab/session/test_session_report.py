"""From the server's bill to the report, with no host."""

from pathlib import Path
from unittest import mock

import orjson

from tokeneconomizer.lab import scoring
from tokeneconomizer.lab.ab import evidence
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, Slot
from tokeneconomizer.lab.session import benchmark, report, score
from tokeneconomizer.lab.session.model import Billed
from tokeneconomizer.lab.session.script import SCENARIOS, UNFLATTERING


def line(kind, at_prompt, read, written, output=0, plain=0):
    usage = {
        "input_tokens": plain,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        "cache_creation": {"ephemeral_1h_input_tokens": written},
        "output_tokens": output,
    }
    return Billed(kind, at_prompt, usage, 0)


def test_every_request_is_in_the_bill_with_reads_at_a_twentieth_and_writes_at_two():
    bill = [
        line("step", True, 0, 1_000, 10),
        line("summary", True, 1_000, 0, 600, plain=300),
        line("reread", True, 800, 100),
        line("step", True, 900, 200),
        line("summary", False, 1_100, 0),
        line("reread", True, 200, 0)._replace(after_fold=True),
        line("ping", False, 200, 0, 1),
        line("step", False, 0, 0, plain=100),
    ]
    assert score.of_bill(bill) == {
        "effective": 400 + 4_200 // 20 + 2 * 1_300 + 5 * 611,
        "prompts": 2,
        "requests": 7,
        "pings": 1,
        "cold_requests": 1,
        "first_request": 1_000,
        "largest_request": 1_100,
        "compactions": 3,
        "folds": 1,
        "compactions_at_prompt": 2,
    }


def reported(folder, effective):
    """`effective` has, by scenario and seed, each arm's tokens or the name of its failure."""
    cases = [
        CorpusCase(
            id=f"{name}-{seed}",
            input={"scenario": name, "seed": seed, "label": (SCENARIOS | UNFLATTERING)[name].label},
        )
        for name, seed in effective
    ]
    plan = [Slot(case.id, arm) for case in cases for arm in benchmark.ARMS]
    run = StoredRun.start(
        Path(folder), "session", cases, {"profile": "balanced", "host": "2.1.358"}, plan
    )
    figures = iter([each for arms in effective.values() for each in arms])

    def perform(slot, case):
        each = next(figures)
        return (
            CallResult(failure=each)
            if isinstance(each, str)
            else CallResult(details={"tokens": each})
        )

    def scorer(run, call, case):
        if call.failure:
            return score.score(run, call, case)
        tokens = call.details["tokens"]
        metrics = score.of_bill([line("step", True, 0, 0, plain=tokens)]) | {
            "instruction_kept": call.slot.variant == "plugin",
            "forecast_baseline": tokens,
            "forecast_effective": tokens * 0.9,
            "forecast_compactions": 3,
            "forecast_folds": 2,
            **({"compactions": 5, "folds": 4} if call.slot.variant == "plugin" else {}),
            "receipt": 3_000_000,
        }
        return Score(passed=True, metrics=metrics, details={"faults": {"mod_slow": 1}})

    run.execute(perform)
    with mock.patch.object(report, "RUN_KIND", report.RUN_KIND._replace(score=scorer)):
        return scoring.rescore(run).document()


def test_sessions_are_pooled_and_a_loss_is_called_one(tmp_path):
    shown = reported(
        tmp_path,
        {
            ("400k", 0): (30_000_000, 15_000_000),
            ("400k", 1): (10_000_000, 9_000_000),
            ("230k", 0): (10_000_000, 11_000_000),
            ("short", 0): (1_000_000, 1_000_000),
            ("turn", 0): (10_000_000, 8_000_000),
            ("manuals", 0): (1_000_000, 1_800_000),
        },
    )
    long = shown.json["scenarios"]["400k"]
    assert (long["lower"], long["lower_by_session"]) == (0.4, [0.5, 0.1])
    assert (long["forecast"]["lower"], long["forecast"]["compactions"]) == (0.1, 6)
    counts = [(long[part]["folds"], long[part]["summaries"]) for part in ("plugin", "forecast")]
    assert counts == [(8, 2), (4, 2)]
    assert long["receipt"] == 0.15
    assert [long[arm]["instruction_kept"] for arm in benchmark.ARMS] == [0, 2]
    assert orjson.loads(orjson.dumps(shown.json)) == shown.json

    said = " ".join(shown.text().split())
    assert "40.0% lower (to 400k), 10.0% higher (to 230k)" in said
    assert said.startswith("Against a scripted model") and "no saving" in said
    assert "the fault mod_slow 6 times" in said
    assert "Folds 8 4 4 4 4 te tune's forecast 4 2 2 2 2 Summaries, control 0" in said
    assert all(len(row) <= 80 for row in shown.text().splitlines() if str(tmp_path) not in row)


def test_a_session_that_failed_in_one_arm_is_named_and_gives_no_figure(tmp_path):
    shown = reported(tmp_path, {("230k", 3): (1_000, "off_script")})
    assert shown.json["scenarios"] == {}
    assert shown.text().startswith("There is no result")
    assert "Left out: 230k-3, whose plugin arm ended in off_script." in shown.text()


def test_a_kept_name_cannot_lead_out_of_the_folder(tmp_path):
    run = StoredRun.start(
        tmp_path / "run", "session", [CorpusCase(id="a", input={})], {}, [Slot("a")]
    )
    names = ("transcripts/p/s.jsonl", "ledger/l.jsonl", "ledger/../../x", f"ledger/{tmp_path}/y")
    run.execute(lambda slot, case: CallResult(dict.fromkeys(names, b"kept")))
    evidence.write_back(run.outputs(run.calls[0]), tmp_path / "out")
    written = {path for path in tmp_path.rglob("*") if path.is_file()} - {*run.folder.rglob("*")}
    assert written == {
        tmp_path / "out/profile/projects/p/s.jsonl",
        tmp_path / "out/home/ledger/l.jsonl",
    }


def test_with_no_host_nothing_is_measured_or_written(te, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_BIN", str(tmp_path / "missing"))
    assert "not a program" in te("bench", "session", "--out", tmp_path / "run", status=1).output
    assert not (tmp_path / "run").exists()

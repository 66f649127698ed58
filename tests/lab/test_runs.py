"""The run format, through a kind that plugs in as any other would."""

import json
import sys
from pathlib import Path

import pytest

from tokeneconomizer.base import paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import fingerprints, processes, scoring
from tokeneconomizer.lab.run import CallResult, StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Slot

ECHO_KIND = """
import sys
from tokeneconomizer.lab.scoring import RunKind
from tokeneconomizer.report.document import ReportDocument
from tokeneconomizer.lab.runformat import Score

def score(run, call, case):
    return Score(passed=run.raw(call.outputs["said"]).decode() == case.expected["said"])

def report(scored):
    passed = sum(row.score.passed for row in scored.rows())
    shown = ReportDocument({"passed": passed})
    shown.say(f"{passed} passed")
    return shown

RUN_KIND = RunKind(score, (sys.modules[__name__],), report)
"""
CASES = [CorpusCase(id=f"c{n:02}", input={"n": n}, expected={"said": "yes"}) for n in range(20)]


@pytest.fixture(autouse=True)
def scorer_file(tmp_path, monkeypatch):
    path = tmp_path / "echo.py"
    path.write_text(ECHO_KIND)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(scoring.KINDS, "echo", "echo")
    yield path
    sys.modules.pop("echo", None)


def saying(right):
    return lambda slot, case: CallResult({"said": b"yes" if case.input["n"] < right else b"no"})


def start(name, cases, config):
    return StoredRun.start(Path(name), "echo", cases, config, [Slot(case.id) for case in cases])


def make(name, right, cases=CASES, **config):
    run = start(name, cases, config)
    run.execute(saying(right))
    scoring.latest_or_new(run)
    return run


def compared(te, *args):
    return json.loads(te("bench", "compare", *args, "--json").stdout)


def test_an_interrupted_run_has_progress_and_resumes_past_a_torn_line(te):
    def perform(slot, case):
        if case.id == "c07":
            raise KeyboardInterrupt
        return CallResult({"said": b"yes"})

    with pytest.raises(KeyboardInterrupt):
        start("a", CASES, {}).execute(perform)
    with open("a/calls.jsonl", "ab") as file:
        file.write(b'{"version":1,"slot":["c07"' + b" " * 900)
    assert "unfinished (7 of 20 calls made)" in te("bench", "rescore", "a", status=1).output
    assert len(make("a", right=0).calls) == 20
    assert te("bench", "rescore", "a").stdout.startswith("7 passed")


def test_a_folder_is_never_taken_for_another_run():
    make("a", 5, model="x")
    with pytest.raises(UserError, match="another config"):
        start("a", CASES, {"model": "y"})
    with pytest.raises(UserError, match="not empty"):
        start(".", CASES, {})


def test_two_processes_never_fill_one_run():
    run = start("a", CASES, {})
    with pytest.raises(UserError, match="another process"):
        run.execute(lambda slot, case: StoredRun("a").execute(saying(0)))


def test_rescoring_keeps_calls_and_earlier_scores(te):
    make("a", 5)
    before = {path: path.read_bytes() for path in Path("a").rglob("*.json*")}
    te("bench", "rescore", "a")
    assert {path: path.read_bytes() for path in before} == before
    assert len(list(Path("a/scores").iterdir())) == 2


def test_a_changed_output_or_a_newer_format_is_refused(te):
    run = make("a", 5)
    Path("a/raw", run.calls[0].outputs["said"]).write_text("no")
    assert "was changed" in te("bench", "rescore", "a", status=1).output
    Path("a/manifest.json").write_text('{"version": 2}')
    assert "update" in te("bench", "rescore", "a", status=1).output
    assert "not a benchmark run" in te("bench", "rescore", "nowhere", status=1).output


@pytest.mark.parametrize(("cause", "label"), [("provider", "clean"), (None, scoring.DIAGNOSTIC)])
def test_a_rerun_keeps_every_call_and_needs_a_cause(cause, label):
    run = make("a", 5)
    run.rerun([Slot("c10")], cause)
    assert StoredRun("a").pending() == [Slot("c10")]
    run.execute(saying(20))
    scored = scoring.latest_or_new(StoredRun("a"))
    assert (len(run.calls), sum(row.score.passed for row in scored.rows())) == (21, 6)
    assert scored.provenance()["label"] == label


def test_a_changed_input_is_rerun_and_a_second_build_is_a_caveat(monkeypatch):
    run = make("a", 5)
    run.rerun([], "input", [*CASES[:-1], CASES[-1].model_copy(update={"input": {"n": 0}})])
    assert run.pending() == [Slot("c19")]
    monkeypatch.setattr(fingerprints, "build", lambda: "f" * 64)
    run.execute(saying(5))
    assert "2 builds" in scoring.latest_or_new(run).provenance_lines()[-1].text


def test_one_configuration_twice_is_the_noise_floor(te):
    make("a", 5), make("b", 7)
    noise = compared(te, "a", "b")["noise"]
    assert noise["flips"] == ["c05", "c06"]
    assert 0.1 < noise["floors"]["passed"] < 0.4


@pytest.mark.parametrize(
    ("repeat", "verdict"), [(None, "noise unknown"), (3, "significant"), (10, "not significant")]
)
def test_a_difference_must_stand_above_the_noise(te, repeat, verdict):
    make("a", 2, model="x"), make("b", 11, model="y")
    options = ["--noise", make("again", repeat, model="x").folder] if repeat else []
    assert compared(te, "a", "b", *options)["measures"]["passed"]["verdict"] == verdict
    lines = te("bench", "compare", "a", "b", *options).stdout.splitlines()
    assert max(map(len, lines)) <= 80


def test_a_moved_scorer_or_corpus_is_rescored_and_both_are_refused(te, scorer_file):
    relabelled = [case.model_copy(update={"expected": {"said": "no"}}) for case in CASES[1:]]
    make("a", 5, model="x"), make("relabelled", 5, relabelled, model="y")
    result = compared(te, "a", "relabelled")
    assert (result["flips"], result["verdicts"]) == ([], 19)
    assert "1 case" in result["notes"][0]
    scorer_file.write_text(ECHO_KIND + "# changed\n")
    make("b", 5, model="y")
    assert "both the corpus and" in te("bench", "compare", "relabelled", "b", status=1).output
    result = compared(te, "a", "b")
    assert result["first"]["scorer"] == result["second"]["scorer"]


def test_the_machine_is_kept_awake_just_as_long_as_the_run(monkeypatch):
    monkeypatch.setattr(processes, "INHIBITORS", [("sh", "-c", "cat; echo released > note")])

    def perform(slot, case):
        assert not Path("note").exists()
        return CallResult()

    start("a", CASES, {}).execute(perform)
    assert Path("note").read_text() == "released\n"


def test_a_changed_mod_is_another_build(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "plugin_root", lambda: str(tmp_path))
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks" / "pipe.js").write_text("// one")
    before = fingerprints.build.__wrapped__()
    (tmp_path / "hooks" / "pipe.js").write_text("// another")
    assert fingerprints.build.__wrapped__() != before

"""Scoring a finished run from its kept bytes. Each scoring is a new file, and no call changes."""

import importlib
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import fingerprints, stats
from tokeneconomizer.lab.run import StoredRun, read_stored
from tokeneconomizer.lab.runformat import CorpusCase, Score, Scoring, Slot, StoredCall
from tokeneconomizer.report.document import Paragraph, ReportDocument
from tokeneconomizer.report.table import DataTable

SCORES = "scores"
DIAGNOSTIC = "cumulative and diagnostic"
# Each kind of run, with the module that has its RUN_KIND. Only a run's own kind is imported.
KINDS = {
    "ab": "tokeneconomizer.lab.ab.report",
    "fetch": "tokeneconomizer.lab.fetch.report",
    "replay": "tokeneconomizer.lab.replay_report",
    "session": "tokeneconomizer.lab.session.report",
}


class RunKind(NamedTuple):
    """How the runs of one benchmark are scored and reported."""

    # It reads the kept bytes alone, with no model or network, and scores a failed call too.
    score: Callable[[StoredRun, StoredCall, CorpusCase], Score]
    modules: tuple[ModuleType, ...]  # The modules whose source decides a score.
    document: Callable[["Scored"], ReportDocument]
    read_corpus: Callable[[Path], list[CorpusCase]] | None = None  # For `rescore --corpus`.

    def fingerprint(self) -> str:
        return fingerprints.of_modules(self.modules)

    def scores(self, run: StoredRun, cases: Mapping[str, CorpusCase]) -> list[tuple[Slot, Score]]:
        """Score the counted calls of these cases."""
        calls = (call for call in run.counted().values() if call.slot.case in cases)
        return [(call.slot, self.score(run, call, cases[call.slot.case])) for call in calls]


class Row(NamedTuple):
    case: CorpusCase
    call: StoredCall
    score: Score


@dataclass(frozen=True)
class Scored:
    """A finished run with one scoring: all that a report is made from."""

    run: StoredRun
    scoring: Scoring

    def rows(self, variant: str | None = None) -> list[Row]:
        cases, calls = self.run.cases_of(self.scoring.corpus), self.run.counted()
        return [
            Row(cases[slot.case], calls[slot], score)
            for slot, score in self.scoring.scores
            if variant in (None, slot.variant)
        ]

    def provenance(self) -> dict[str, Any]:
        """What these figures were made with, for a report's JSON."""
        run, caveats = self.run, self.run.caveats()
        return {
            "kind": run.manifest.kind,
            "folder": str(run.folder),
            "config": run.manifest.config,
            "environment": run.manifest.environment,
            "builds": dict(run.builds()),
            "corpus": self.scoring.corpus,
            "scorer": self.scoring.scorer,
            "reruns": [{"cause": r.cause, "calls": len(r.slots)} for r in run.manifest.reruns],
            "label": DIAGNOSTIC if caveats else "clean",
            "caveats": caveats,
        }

    def document(self) -> ReportDocument:
        return kind_of(self.run).document(self)

    def provenance_lines(self) -> list[Paragraph]:
        short, run = fingerprints.SHOWN, self.run
        builds = ", ".join(f"{build[:short]} ({n:,} calls)" for build, n in run.builds().items())
        corpus, scorer = self.scoring.corpus[:short], self.scoring.scorer[:short]
        lines = [f"Run: {run.folder}", f"Build {builds}, corpus {corpus}, scorer {scorer}."]
        lines += [
            f"Rerun: {len(rerun.slots):,} calls; cause: {rerun.cause or 'none declared'}."
            for rerun in run.manifest.reruns
        ]
        if caveats := run.caveats():
            lines.append(f"This result is {DIAGNOSTIC}: {'; '.join(caveats)}.")
        return list(map(Paragraph, lines))


def kind_of(run: StoredRun) -> RunKind:
    if (name := run.manifest.kind) not in KINDS:
        raise UserError(f"this release knows no run of the kind {name}, only: {', '.join(KINDS)}")
    kind: RunKind = importlib.import_module(KINDS[name]).RUN_KIND
    return kind


def latest_or_new(run: StoredRun) -> Scored:
    return latest(run) or rescore(run)


def latest(run: StoredRun) -> Scored | None:
    """The run with its latest scoring, if that covers all its calls."""
    _require_finished(run)
    for path in _scoring_files(run)[-1:]:
        scoring = read_stored(Scoring, path.read_bytes(), path)
        rerun_since = any(rerun.after == len(run.calls) for rerun in run.manifest.reruns)
        if scoring.calls == len(run.calls) and not (
            rerun_since and scoring.corpus != run.manifest.corpus
        ):
            return Scored(run, scoring)
    return None


def rescore(run: StoredRun, cases: Sequence[CorpusCase] | None = None) -> Scored:
    """Score every call, against the run's corpus or corrected `cases`."""
    kind, corpus = kind_of(run), run.manifest.corpus
    _require_finished(run)
    if cases is not None:
        inputs = {case.id: case.input for case in cases}
        if stale := [name for name, case in run.cases.items() if inputs.get(name) != case.input]:
            raise UserError(
                f"the case {stale[0]} is missing or asks something else now, so its kept output "
                "cannot be scored against it; make a new run"
            )
        corpus = run.keep_corpus([case for case in cases if case.id in run.cases])
    scoring = Scoring(
        scored=time.time(),
        scorer=kind.fingerprint(),
        corpus=corpus,
        calls=len(run.calls),
        scores=kind.scores(run, run.cases_of(corpus)),
    )
    number = max((int(path.stem) for path in _scoring_files(run)), default=0) + 1
    path = run.folder / SCORES / f"{number:06}.json"
    files.write_atomic(path, scoring.model_dump_json().encode() + b"\n", durable=True)
    return Scored(run, scoring)


def latency(rows: Sequence[Row]) -> dict[str, dict[str, Any]]:
    """Milliseconds, for the calls that passed and for all calls, timeouts included."""
    groups = {"passing calls": [row for row in rows if row.score.passed], "all calls": rows}
    return {
        name: asdict(stats.summary(row.call.seconds * 1000 for row in group))
        for name, group in groups.items()
    }


def latency_table(rows: Sequence[Row]) -> DataTable:
    table = DataTable(["Latency, ms", "n", "Mean", "P50", "P95", "Most"])
    for name, summary in latency(rows).items():
        figures = (summary[key] for key in ("n", "mean", "median", "p95", "most"))
        table.add(name, *(None if figure is None else round(figure) for figure in figures))
    return table


def _scoring_files(run: StoredRun) -> list[Path]:
    return sorted((run.folder / SCORES).glob("[0-9]" * 6 + ".json"))


def _require_finished(run: StoredRun) -> None:
    if not run.finished:
        raise UserError(
            f"{run.folder} is unfinished ({run.progress()}), so it has no result; "
            "to resume it, run the same command with --out and this folder"
        )

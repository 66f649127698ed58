"""One module for each kind of run, named like it. Each has `kind`, and is found by that name."""

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import scoring
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import CorpusCase, Score, StoredCall
from tokeneconomizer.lab.scoring import Scored
from tokeneconomizer.report.document import ReportDocument


@dataclass(frozen=True)
class Report:
    text: str
    json: dict[str, Any]

    @classmethod
    def of(cls, document: ReportDocument) -> Self:
        return cls(document.text(), document.json)


@dataclass(frozen=True)
class RunKind:
    # Reads the run's kept bytes alone: no model, no network. A failed call gets a score too.
    score: Callable[[StoredRun, StoredCall, CorpusCase], Score]
    # The modules whose source decides a score. They make the scorer's fingerprint.
    scorer_modules: tuple[str, ...]
    report: Callable[[Scored], Report]
    # Reads a user's corpus file, for `te bench rescore --corpus`.
    read_corpus: Callable[[Path], list[CorpusCase]] | None = None

    @property
    def scorer(self) -> scoring.Scorer:
        return scoring.Scorer(self.score, self.scorer_modules)


def find(name: str) -> RunKind:
    known = sorted(module.name for module in pkgutil.iter_modules(__path__))
    if name not in known:
        raise UserError(f"this release knows no run of the kind {name}, only: {', '.join(known)}")
    kind: RunKind = importlib.import_module(f"{__name__}.{name}").kind
    return kind


def scored(run: StoredRun) -> Scored:
    """The run with its latest scoring. It is scored now if none covers all its calls."""
    return scoring.latest(run) or rescore(run)


def rescore(run: StoredRun, cases: Sequence[CorpusCase] | None = None) -> Scored:
    return scoring.anew(run, find(run.manifest.kind).scorer, cases)

"""One module for each kind of run, named like it. Each has `kind`, and is found by that name."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.bench.run import Run
from tokeneconomizer.bench.runformat import Call, Case, Score

if TYPE_CHECKING:
    from tokeneconomizer.bench.scoring import Scored


@dataclass(frozen=True)
class Report:
    text: str
    json: dict[str, Any]


@dataclass(frozen=True)
class Kind:
    # Reads the run's kept bytes alone: no model, no network. A failed call gets a score too.
    score: Callable[[Run, Call, Case], Score]
    # The modules whose source decides a score. They make the scorer's fingerprint.
    scorer_modules: tuple[str, ...]
    report: Callable[[Scored], Report]
    # Reads a user's corpus file, for `te bench rescore --corpus`.
    read_corpus: Callable[[Path], list[Case]] | None = None


def find(name: str) -> Kind:
    known = sorted(module.name for module in pkgutil.iter_modules(__path__))
    if name not in known:
        raise UserError(f"this release knows no run of the kind {name}, only: {', '.join(known)}")
    kind: Kind = importlib.import_module(f"{__name__}.{name}").kind
    return kind

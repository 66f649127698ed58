"""What a benchmark run keeps on disk. docs/dev/formats.md describes it for readers."""

from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

VERSION = 1
CAUSES = ("input", "provider", "runtime", "source", "infrastructure")


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class CorpusCase(_Stored):
    """One item of a corpus. A call depends on `input` alone, and only the scorer on `expected`."""

    id: str
    input: dict[str, Any]
    expected: dict[str, Any] = {}


class Slot(NamedTuple):
    """One planned call. `variant` is what differs within a run: an arm, or a fetch method."""

    case: str
    variant: str = ""
    repeat: int = 0

    @property
    def label(self) -> str:
        return f"{self.case} #{self.repeat + 1} {self.variant}"


class Rerun(_Stored):
    """Slots to be called again. Their calls among the first `after` no longer count."""

    cause: str | None
    slots: list[Slot]
    after: int


class Manifest(_Stored):
    version: int = VERSION
    kind: str
    started: float
    config: dict[str, Any]
    environment: dict[str, Any]
    build: str
    corpus: str  # the SHA-256 of the cases, which are kept among the raw outputs
    plan: list[Slot]
    reruns: list[Rerun] = []


class StoredCall(_Stored):
    """One physical call. It is written once, and no rescoring changes it."""

    version: int = VERSION
    slot: Slot
    started: float
    seconds: float
    build: str
    failure: str | None
    hit_deadline: bool
    outputs: dict[str, str]  # name -> SHA-256
    details: dict[str, Any]


class Score(_Stored):
    """`passed` is None for a call that has no verdict, and a metric that is unknown is left out."""

    passed: bool | None
    metrics: dict[str, float] = {}
    details: dict[str, Any] = {}


class Scoring(_Stored):
    """Every counted call of a run, scored by one scorer on one corpus."""

    version: int = VERSION
    scored: float
    scorer: str
    corpus: str
    calls: int = Field(description="How many calls the run had then.")
    scores: list[tuple[Slot, Score]]

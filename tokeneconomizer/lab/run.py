"""A benchmark run: a folder that is filled call by call, and can be resumed and rerun."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import orjson
from filelock import Timeout
from pydantic import BaseModel, TypeAdapter

from tokeneconomizer.base import files, locks, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import fingerprints
from tokeneconomizer.lab.processes import kept_awake
from tokeneconomizer.lab.runformat import VERSION, CorpusCase, Manifest, Rerun, Slot, StoredCall

MANIFEST, CALLS, RAW = "manifest.json", "calls.jsonl", "raw"
Stored = TypeVar("Stored", bound=BaseModel)


@dataclass
class CallResult:
    """What one call gave. `seconds` replaces the measured time where set-up should not count."""

    outputs: dict[str, bytes] = field(default_factory=dict)
    failure: str | None = None
    hit_deadline: bool = False
    details: dict[str, Any] = field(default_factory=dict)
    seconds: float | None = None


def new_folder(kind: str) -> Path:
    """Where a run goes when the user names no folder."""
    name = f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    return Path(paths.home(), "runs", name)


def read_stored(model: type[Stored], data: bytes, where: object) -> Stored:
    try:
        fields = orjson.loads(data)
        if isinstance(fields, dict) and fields.get("version", VERSION) != VERSION:
            raise UserError(f"{where} is in a format that this release cannot read; update it")
        return model.model_validate(fields)
    except ValueError:
        raise UserError(f"{where} is damaged; restore it, or make a new run") from None


class StoredRun:
    def __init__(self, folder: str | Path) -> None:
        """Open an existing run."""
        self.folder = Path(folder)
        path = self.folder / MANIFEST
        if not path.is_file():
            raise UserError(f"{folder} is not a benchmark run: it has no {MANIFEST}")
        self.manifest = read_stored(Manifest, path.read_bytes(), path)
        self.cases = self.cases_of(self.manifest.corpus)
        self._whole_bytes = 0
        self.calls = self._read_calls()

    @classmethod
    def start(
        cls,
        folder: Path,
        kind: str,
        cases: Sequence[CorpusCase],
        config: dict[str, Any],
        plan: list[Slot],
    ) -> Self:
        """Make a run, or resume the same one in that folder.

        `config` is all that decides what a call does, and holds no secret. `plan` is in call order.
        """
        corpus = _corpus_bytes(cases)
        wanted = Manifest(
            kind=kind,
            started=time.time(),
            config=orjson.loads(orjson.dumps(config)),
            environment=fingerprints.environment(),
            build=fingerprints.build(),
            corpus=fingerprints.of_bytes(corpus),
            plan=plan,
        )
        if not (folder / MANIFEST).exists():
            if folder.exists() and any(path.name != RAW for path in folder.iterdir()):
                raise UserError(f"{folder} is not empty and holds no run; name a new folder")
            files.write_atomic(folder / RAW / wanted.corpus, corpus, durable=True)
            _write_manifest(folder, wanted)
        run = cls(folder)
        parts = ("kind", "config", "corpus", "plan")
        if moved := [p for p in parts if getattr(run.manifest, p) != getattr(wanted, p)]:
            raise UserError(
                f"{folder} holds a run with another {' and '.join(moved)}; name a new folder"
            )
        return run

    def counted(self) -> dict[Slot, StoredCall]:
        """The call that counts for each slot that has one, in the plan's order."""
        void_before = {slot: rerun.after for rerun in self.manifest.reruns for slot in rerun.slots}
        latest = {c.slot: c for i, c in enumerate(self.calls) if i >= void_before.get(c.slot, 0)}
        return {slot: latest[slot] for slot in self.manifest.plan if slot in latest}

    def superseded(self) -> list[StoredCall]:
        """The calls that no longer count, since they were made again or are still to be."""
        counted = list(self.counted().values())
        return [call for call in self.calls if call not in counted]

    def pending(self) -> list[Slot]:
        counted = self.counted()
        return [slot for slot in self.manifest.plan if slot not in counted]

    @property
    def finished(self) -> bool:
        return not self.pending()

    def progress(self) -> str:
        return f"{len(self.counted()):,} of {len(self.manifest.plan):,} calls made"

    def builds(self) -> Counter[str]:
        """How many of the counted calls each build made."""
        return Counter(call.build for call in self.counted().values())

    def caveats(self) -> list[str]:
        """Why the result is cumulative and diagnostic. Empty for a clean run."""
        found = []
        if any(rerun.cause is None for rerun in self.manifest.reruns):
            found.append("cases were rerun without a declared cause")
        if len(self.builds()) > 1:
            found.append(f"its calls were made by {len(self.builds())} builds")
        return found

    def execute(
        self,
        perform: Callable[[Slot, CorpusCase], CallResult],
        advance: Callable[[int], None] = lambda _: None,
    ) -> None:
        """Make the pending calls, keeping each as it ends. After an exception it can resume."""
        with self.locked(), kept_awake():
            for slot in self.pending():
                started, clock = time.time(), time.monotonic()
                result = perform(slot, self.cases[slot.case])
                self.add(slot, started, time.monotonic() - clock, result)
                advance(1)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Calls may be added only while this lock is held."""
        with ExitStack() as stack:
            try:
                stack.enter_context(locks.held(str(self.folder / ".lock"), 0))
            except Timeout:
                busy = f"another process is working on {self.folder}; wait for it"
                raise UserError(busy) from None
            self.calls = self._read_calls()
            yield

    def rerun(
        self, slots: Iterable[Slot], cause: str | None, cases: Sequence[CorpusCase] | None = None
    ) -> None:
        """Make slots pending again; their earlier calls are kept. `cases` is a corrected corpus."""
        chosen, corpus = set(slots), self.manifest.corpus
        if cases is not None:
            if {case.id for case in cases} != set(self.cases):
                raise UserError("cases were added or removed, which needs a new run")
            changed = {case.id for case in cases if case.input != self.cases[case.id].input}
            chosen |= {slot for slot in self.manifest.plan if slot.case in changed}
            corpus = self.keep_corpus(cases)
        again = [slot for slot in self.manifest.plan if slot in chosen]
        reruns = [*self.manifest.reruns, Rerun(cause=cause, slots=again, after=len(self.calls))]
        self.manifest = self.manifest.model_copy(update={"reruns": reruns, "corpus": corpus})
        _write_manifest(self.folder, self.manifest)
        self.cases = self.cases_of(corpus)

    def keep(self, data: bytes) -> str:
        """Store bytes under their SHA-256, and return it."""
        digest = fingerprints.of_bytes(data)
        files.write_atomic(self.folder / RAW / digest, data, durable=True)
        return digest

    def raw(self, digest: str) -> bytes:
        """Kept bytes, such as `raw(call.outputs["draft"])`, checked against their SHA-256."""
        path = self.folder / RAW / Path(digest).name
        data = path.read_bytes() if path.is_file() else None
        if data is None or fingerprints.of_bytes(data) != digest:
            raise UserError(f"{path} is missing or was changed; restore it, or make a new run")
        return data

    def outputs(self, call: StoredCall, suffix: str = "") -> dict[str, bytes]:
        """The call's kept outputs whose names end in `suffix`."""
        return {
            name: self.raw(kept) for name, kept in call.outputs.items() if name.endswith(suffix)
        }

    def keep_corpus(self, cases: Sequence[CorpusCase]) -> str:
        return self.keep(_corpus_bytes(cases))

    def cases_of(self, corpus: str) -> dict[str, CorpusCase]:
        return {
            case.id: case for case in TypeAdapter(list[CorpusCase]).validate_json(self.raw(corpus))
        }

    def add(self, slot: Slot, started: float, seconds: float, result: CallResult) -> None:
        call = StoredCall(
            slot=slot,
            started=started,
            seconds=seconds if result.seconds is None else result.seconds,
            build=fingerprints.build(),
            failure=result.failure,
            hit_deadline=result.hit_deadline,
            outputs={name: self.keep(data) for name, data in result.outputs.items()},
            details=result.details,
        )
        with open(os.open(self.folder / CALLS, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            file.seek(self._whole_bytes)  # Write over a line that a crash left torn.
            file.write(call.model_dump_json().encode() + b"\n")
            self._whole_bytes = file.truncate()
            os.fsync(file.fileno())
        self.calls.append(call)

    def _read_calls(self) -> list[StoredCall]:
        path = self.folder / CALLS
        data = path.read_bytes() if path.exists() else b""
        self._whole_bytes = data.rfind(b"\n") + 1
        lines = enumerate(data[: self._whole_bytes].splitlines(), 1)
        return [
            read_stored(StoredCall, line, f"{path}, line {n}") for n, line in lines if line.strip()
        ]


def _corpus_bytes(cases: Sequence[CorpusCase]) -> bytes:
    if twice := [name for name, n in Counter(case.id for case in cases).items() if n > 1]:
        raise UserError(f"the id {twice[0]} is used twice; give each case its own")
    ordered = [case.model_dump() for case in sorted(cases, key=lambda case: case.id)]
    return orjson.dumps(ordered, option=orjson.OPT_SORT_KEYS)


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    data = manifest.model_dump_json(indent=1).encode() + b"\n"
    files.write_atomic(folder / MANIFEST, data, durable=True)

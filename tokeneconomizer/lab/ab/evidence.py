"""Reading what a run kept: the host's transcripts and the plugin's ledger."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath

from tokeneconomizer.base import files
from tokeneconomizer.lab import processes
from tokeneconomizer.lab.ab import session
from tokeneconomizer.lab.ab.attempt import LEDGER, TRANSCRIPTS
from tokeneconomizer.lab.run import StoredRun
from tokeneconomizer.lab.runformat import StoredCall
from tokeneconomizer.ledger import reader
from tokeneconomizer.ledger.records import Record


@dataclass(frozen=True)
class Evidence:
    session: session.Session
    records: list[Record]

    def of_kind(self, kind: str) -> list[Record]:
        return [record for record in self.records if record.kind == kind]

    def overhead(self) -> dict[str, int | None]:
        """By name. None where any part of it is unknown."""
        total: dict[str, int | None] = {}
        for record in self.records:
            for name, count in (record.overhead or {}).items():
                known = total.get(name, 0)
                total[name] = None if count is None or known is None else known + count
        return total

    def faults(self) -> dict[str, int]:
        return dict(Counter(str(record.get("name")) for record in self.of_kind("fault")))


def of_outputs(outputs: Mapping[str, bytes]) -> Evidence:
    with processes.private_folder() as top:
        for name, data in outputs.items():
            if _is_read(name):
                files.write_atomic(top / name, data)
        transcripts = sorted(map(str, (top / TRANSCRIPTS).glob("*/*.jsonl")))
        records = list(reader.read(folder=top / LEDGER)) if (top / LEDGER).is_dir() else []
        return Evidence(session.read(transcripts), records)


def of_call(run: StoredRun, call: StoredCall) -> Evidence:
    return of_outputs(
        {name: run.raw(kept) for name, kept in call.outputs.items() if _is_read(name)}
    )


def _is_read(name: str) -> bool:
    # A trial's folder may be someone else's, so its names are not trusted as paths.
    inside = name.startswith((TRANSCRIPTS, LEDGER)) and ".." not in PurePosixPath(name).parts
    return inside and name.endswith(".jsonl")

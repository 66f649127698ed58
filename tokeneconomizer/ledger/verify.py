"""Checking the ledger: at a glance from the index, or line by line, and the index against it."""

import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.ledger import index, lines, schema, sums

_PROGRESS_BYTES = 1_000_000
_WRITTEN_ONCE = {name for name, kind in schema.KINDS.items() if not kind.from_transcripts}


class LedgerHealth:
    """It is taken from the index, and so is quick however long the ledger is."""

    def __init__(self, ledger: index.Index) -> None:
        # A file that is read to its end but for some bytes ends in a torn line.
        sums = "total(damaged) + total(offset < size), total(newer), count(*)"
        row = ledger.db.execute(f"SELECT {sums} FROM ledger_files").fetchone()
        self.damaged, self.newer, self.files = map(int, row)
        self.kinds: dict[str, int] = {}

    @property
    def records(self) -> int:
        return sum(self.kinds.values())

    def warnings(self) -> list[str]:
        """What a report of this ledger has to say, each with its next step."""
        notes = []
        if self.damaged:
            notes.append(f"Damaged ledger lines left out: {self.damaged:,}. See te ledger verify.")
        if self.newer:
            notes.append(
                f"Ledger records of a newer version left out: {self.newer:,}. Update the plugin."
            )
        return notes


def health() -> LedgerHealth:
    def work(ledger: index.Index) -> LedgerHealth:
        ledger.sync()
        found = LedgerHealth(ledger)
        found.kinds = dict(ledger.db.execute("SELECT kind, count(*) FROM records GROUP BY kind"))
        query = "SELECT count(*) FROM usage WHERE source != 'unlisted'"
        if requests := ledger.db.execute(query).fetchone()[0]:
            found.kinds["usage"] = requests
        return found

    return index.consult(work)


class CheckedLine(NamedTuple):
    path: str
    number: int
    record: dict[str, Any] | None  # None where there is a problem
    problem: str = ""  # lines.DAMAGED or lines.NEWER
    cause: str = ""


@dataclass
class Verification:
    files: list[str]
    kinds: Counter[str] = field(default_factory=Counter)
    repeats: int = 0  # records that stand again; they are counted once
    damaged: list[CheckedLine] = field(default_factory=list)
    newer: int = 0
    exposed: list[str] = field(default_factory=list)  # files that other users may read or write
    index_rebuilt: bool = False

    @property
    def sound(self) -> bool:
        return not self.damaged


def checked_lines(files: list[str], advance: Callable[[int], None]) -> Iterator[CheckedLine]:
    for path in files:
        parse, unreported = jsonl.parser(os.path.getsize(path)), 0
        with open(path, "rb", jsonl.BUFFER_BYTES) as file:
            for number, (line, length) in enumerate(jsonl.lines(file), 1):
                record, problem, cause = lines.current(parse(line))
                if problem and line.startswith(b"{") and not line.rstrip().endswith(b"}"):
                    cause = "torn: the record breaks off"
                if record or not jsonl.is_blank(line):
                    yield CheckedLine(path, number, record, problem, cause)
                unreported += length
                if unreported >= _PROGRESS_BYTES:
                    advance(unreported)
                    unreported = 0
        advance(unreported)


def verify(advance: Callable[[int], None] = lambda _: None) -> Verification:
    """The ledger is left as it is. An index that disagrees with it is rebuilt."""
    verdict = Verification(lines.files())
    seen: dict[tuple[str, str], int] = {}
    for line in checked_lines(verdict.files, advance):
        if line.record is None:
            verdict.newer += line.problem == lines.NEWER
            verdict.damaged += [line] * (line.problem == lines.DAMAGED)
            continue
        kind, content = line.record["kind"], hash(json.dumps(line.record, sort_keys=True))
        name = kind, line.record["id"]
        if name not in seen:
            seen[name] = content
            verdict.kinds[kind] += 1
        elif seen[name] == content or kind not in _WRITTEN_ONCE:
            verdict.repeats += 1
        else:
            cause = "an earlier record has the same id and other content"
            verdict.damaged.append(CheckedLine(line.path, line.number, None, lines.DAMAGED, cause))
    if sys.platform != "win32":
        others = stat.S_IRWXG | stat.S_IRWXO
        verdict.exposed = [path for path in verdict.files if os.stat(path).st_mode & others]
    if verdict.files:
        verdict.index_rebuilt = index.consult(_repair_index)
    return verdict


def _repair_index(ledger: index.Index) -> bool:
    """Compare with a fresh one. Hooks may append meanwhile, which at worst costs a rebuild."""
    if not ledger.lasting:
        return False
    fresh = index.temporary(_summary, paths.ledger_dir())
    intact = ledger.db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",)
    if intact and _summary(ledger) == fresh:
        return False
    ledger.write(ledger.clear)
    ledger.sync()
    return True


def _summary(ledger: index.Index) -> list[object]:
    ledger.sync()
    everything = sums.Selection(all_sessions=True)
    return [
        sums.usage(ledger, everything, "quarter", "session", "project", "branch", "model"),
        [vars(overhead) for _, overhead in sums.overhead(ledger, everything)],
        vars(sums.tool_bytes(ledger, everything)),
        sums.prompts(ledger, everything),
        ledger.db.execute("SELECT count(*), sum(offset) FROM records").fetchall(),
        ledger.db.execute("SELECT sum(damaged), sum(newer) FROM ledger_files").fetchall(),
    ]

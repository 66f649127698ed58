"""The one reader of the ledger's records.

    faults = reader.read(kinds=["fault"], since=time.time() - 86_400)
    for fault in faults: ...
    faults.damaged, faults.newer

It reads no transcript: for current usage, take in an ingest.Backlog first.
"""

import heapq
import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from tokeneconomizer.base import jsonl, paths
from tokeneconomizer.ledger import database, index, indexing, lines, records
from tokeneconomizer.ledger.sums import Selection
from tokeneconomizer.ledger.verify import LedgerHealth

Row = tuple[Any, ...]
_USAGE = [*database.USAGE, "extra"]


class LedgerRecords:
    """Records in order of time, each once, and the count of what was left out."""

    def __init__(
        self, ledger: index.Index, kinds: list[str] | None, selection: Selection, folder: str
    ) -> None:
        ledger.sync()
        health = LedgerHealth(ledger)
        self.damaged, self.newer = health.damaged, health.newer  # in the whole ledger
        self.left_out = 0  # records of no real session
        self._folder = folder

        def select(columns: str, source: str, values: list[str]) -> list[Row]:
            query = (
                f"SELECT {selection.of_sessions}, {columns} FROM {source} AND {selection.in_time}"
            )
            rows = ledger.db.execute(f"{query} ORDER BY ts, rowid", values).fetchall()
            self.left_out += sum(not row[0] for row in rows)
            return [row[1:] for row in rows if row[0]]

        of_kind = "1" if kinds is None else f"kind IN ({','.join('?' * len(kinds))})"
        self._places = select("file, offset", f"records WHERE {of_kind}", kinds or [])
        self._usage: list[Row] = []
        if kinds is None or "usage" in kinds:
            self._usage = select(database.quoted(_USAGE), "usage WHERE 1", [])

    def __iter__(self) -> Iterator[records.Record]:
        usage = (indexing.as_record(dict(zip(_USAGE, row, strict=True))) for row in self._usage)
        return map(records.validate, heapq.merge(self._others(), usage, key=lambda r: r["ts"]))

    def _others(self) -> Iterator[dict[str, Any]]:
        parse = jsonl.parser(300 * len(self._places))
        for name, places in groupby(self._places, key=lambda place: place[0]):
            with open(os.path.join(self._folder, name), "rb") as file:
                for _, offset in places:
                    file.seek(offset)
                    if record := lines.current(parse(file.readline()))[0]:  # unless just edited
                        yield record


def read(
    kinds: Iterable[str] | None = None,
    since: float | None = None,
    until: float | None = None,
    *,
    real_sessions: bool = False,
    folder: str | os.PathLike[str] | None = None,
) -> LedgerRecords:
    """The records from `since` up to but not including `until`, in epoch seconds.

    `real_sessions` keeps only those whose session is a UUID, as every rate must.
    `folder` names another ledger, such as a trial's, and nothing is written there.
    """
    wanted = None if kinds is None else [kinds] if isinstance(kinds, str) else list(kinds)
    selection = Selection(since, until, all_sessions=not real_sessions)
    place = os.fspath(folder or paths.ledger_dir())

    def work(ledger: index.Index) -> LedgerRecords:
        return LedgerRecords(ledger, wanted, selection, place)

    return index.temporary(work, place) if folder else index.consult(work)

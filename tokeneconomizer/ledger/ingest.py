"""Moving usage from transcripts into the ledger, each request once.

`python -m tokeneconomizer.ledger.ingest [TRANSCRIPT ...]` is the import in the background.
"""

import os
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice

from tokeneconomizer.base import jsonl, paths, process
from tokeneconomizer.base.errors import Fault
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.claude.transcript.find import Found
from tokeneconomizer.claude.transcript.scan import Scan
from tokeneconomizer.ledger import append, database, index, indexing, schema, sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.ledger.tokens import Tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.ledger.traces import Tracing

COMPLETE_AT = "complete_at"  # the fact that says when every transcript was last taken in
_NOTE_SECONDS = 120  # COMPLETE_AT may be this stale, which spares most reports a write
# Bytes of transcripts in one transaction. Hooks wait for its end, and so does a deadline.
_STEP_BYTES, _STEP_BYTES_IN_HASTE = 48_000_000, 4_000_000

# A file, and where its last scan stopped.
Task = tuple[Found, Json | None]
# The file, Scan.findings (None if it cannot be opened), the bytes read, and whether it ended.
Part = tuple[Found, Json | None, int, bool]

PART_BYTES = 8_000_000
PARALLEL_BYTES = 40_000_000
_PARTS_AHEAD = 4  # of one file, in a worker; the rest of a longer one is read here


def _unread(task: Task) -> int:
    (_, size, _), place = task
    return int(size - place["offset"]) if place and place["offset"] <= size else size


def _parts(
    tasks: list[Task], size: int, tracing: "Tracing | None" = None
) -> Generator[Part, None, None]:
    """The tasks' findings, in order. A long file comes in several parts, which bounds memory."""
    parse = jsonl.parser(size)
    if size < PARALLEL_BYTES and not tracing:
        yield from _scan(tasks, parse)
        return
    from tokeneconomizer.ledger.parallel import in_order  # costs more than a usual Stop hook

    def begin(task: Task) -> list[Part]:
        return [*islice(_scan([task], parse, tracing), _PARTS_AHEAD)]

    for begun in in_order(begin, tasks, _unread):
        yield from begun
        file, findings, _, finished = begun[-1]
        if findings and not finished:
            yield from _scan([(file, parse(findings["place"]))], parse)


def _scan(
    tasks: list[Task], parse: "jsonl.Parser", tracing: "Tracing | None" = None
) -> Iterator[Part]:
    for file, place in tasks:
        is_read_whole = not place and file[1] < _PARTS_AHEAD * PART_BYTES
        finished, tracer = False, tracing(file) if tracing and is_read_whole else None
        while not finished:
            scan, start = Scan(file[0], place), place["offset"] if place else 0
            try:
                finished = scan.read(parse, PART_BYTES, tracer.take_line if tracer else None)
            except OSError:
                yield file, None, 0, True
                break
            findings = scan.findings()
            if tracer and finished:
                findings["trace"] = tracer.finish()
            yield file, findings, max(scan.place["offset"] - start, 0), finished
            if not finished:
                place = parse(findings["place"])  # a copy: this part may not be kept yet


class Coverage:
    """How much of the transcripts the ledger holds."""

    def __init__(self, *, lasting: bool) -> None:
        self.lasting = lasting  # False if the ledger could not be written
        self.complete = False
        self.unopened: list[str] = []  # files and folders
        self.torn_at: list[float] = []  # for each file whose last line is unfinished

    def torn(self, selection: sums.Selection) -> int:
        since, until = selection.since or 0, selection.until or float("inf")
        return sum(since <= moment < until for moment in self.torn_at)

    def warnings(self) -> list[str]:
        notes = []
        if not self.complete:
            notes.append(
                "Totals are partial: transcripts are still being imported. Ask again soon."
            )
        if not self.lasting:
            notes.append(
                f"{paths.home()} is read-only, full or locked, so new usage was counted but not "
                "saved. Run te doctor."
            )
        if self.unopened:
            notes.append(
                f"Transcripts that cannot be opened: {len(self.unopened):,}, such as "
                f"{self.unopened[0]}. Check their permissions."
            )
        return notes


class Backlog:
    """The transcripts that have changed since they were read, oldest first."""

    def __init__(self, ledger: Index, found: list[find.Found] | None = None) -> None:
        """With no `found`, of all transcripts."""
        self._ledger, self._whole = ledger, found is None
        self.coverage = Coverage(lasting=ledger.lasting)
        self._synced = ledger.sync()
        query = "SELECT path, size, changed, torn FROM transcripts"
        if found is None:
            found = find.everywhere(self.coverage.unopened)
            rows = ledger.db.execute(query).fetchall()
        else:
            keys = [[os.fsencode(path)] for path, _, _ in found]
            rows = [row for k in keys for row in ledger.db.execute(f"{query} WHERE path = ?", k)]
        known = {os.fsdecode(row[0]): row for row in rows}
        self._tasks: list[Task] = []
        for file in found:
            _, size, changed, torn = known.pop(file[0], (None,) * 4)
            if (size, changed) != file[1:]:
                # A file that changed and did not grow was rewritten.
                is_read_on = changed is not None and size != file[1]
                self._tasks.append((file, self._place(file[0]) if is_read_on else None))
            elif torn:
                self.coverage.torn_at.append(file[2] / 1e9)
        self._gone = [[row[0]] for row in known.values()]
        # A parent is mostly older than its fork, and the first to be read owns what both hold.
        self._tasks.sort(key=lambda task: (task[0][2], task[0][0]))
        self.size = sum(map(_unread, self._tasks))

    def put_first(self, since: float) -> None:
        """Read first the files that changed after this time."""
        self._tasks.sort(key=lambda task: task[0][2] < since * 1e9)

    def take_in(
        self, advance: Callable[[int], None] = lambda _: None, tracing: "Tracing | None" = None
    ) -> bool:
        """Read it all, or return False at the deadline. What was read by then is kept.

        With `tracing`, a transcript that is read from its start to its end is traced on the way.
        """
        ledger = self._ledger
        if not self._synced:
            return False
        try:
            if self._tasks and not self._read(advance, tracing):
                return False
            noted = abs(time.time() - (ledger.fact(COMPLETE_AT) or 0)) < _NOTE_SECONDS
            if self._whole and (self._gone or not noted):
                ledger.write(self._finish)
        except index.Busy:
            if ledger.deadline == index.NO_DEADLINE:
                raise
            return False
        self.coverage.complete = True
        return True

    def _read(self, advance: Callable[[int], None], tracing: "Tracing | None") -> bool:
        most = _STEP_BYTES if self._ledger.deadline == index.NO_DEADLINE else _STEP_BYTES_IN_HASTE
        parts = _parts(self._tasks, self.size, tracing)
        step, size, left = [], 0, self.size
        try:
            for part in parts:
                step.append(part)
                size, left = size + part[2], left - part[2]
                advance(part[2])
                # Towards the end steps shrink, since no worker has work left during the last one.
                if size >= min(most, max(left, _STEP_BYTES_IN_HASTE)):
                    self._keep(step)
                    step, size = [], 0
                    if self._ledger.out_of_time():
                        return False
        finally:
            parts.close()
        self._keep(step)
        return True

    def _place(self, path: str) -> Json | None:
        query = "SELECT place FROM places WHERE path = ?"
        row = self._ledger.db.execute(query, [os.fsencode(path)]).fetchone()
        return jsonl.parse(row[0]) if row else None

    def _keep(self, step: list[Part]) -> None:
        usage, others, files, places = [], [], [], []
        for file, scan, _, finished in step:
            if scan is None:
                self.coverage.unopened += [file[0]] * os.path.exists(file[0])
                continue
            usage += scan["responses"]
            others += [append.new_record("cost_state", **state) for state in scan["cost_states"]]
            others += [append.new_record("unreadable", **row) for row in scan["unreadable"]]
            others += [append.new_record("limit_status", **row) for row in scan["refusals"]]
            key = os.fsencode(file[0])
            files.append((key, file[1] if finished else None, file[2], scan["torn"]))
            places.append((key, scan["place"]))
            self.coverage.torn_at += [file[2] / 1e9] * scan["torn"]
        every_field = dict.fromkeys(set().union(*usage))
        for record in (every_field, *others):
            if detail := schema.undeclared(record.get("kind", "usage"), record):
                raise Fault("internal_error", detail)

        def change() -> None:
            self._ledger.add(usage, others)
            self._ledger.db.executemany("REPLACE INTO transcripts VALUES (?, ?, ?, ?)", files)
            self._ledger.db.executemany("REPLACE INTO places VALUES (?, ?)", places)

        if files:
            self._ledger.write(change)
        if traced := [scan["trace"] for _, scan, _, _ in step if scan and "trace" in scan]:
            from tokeneconomizer.ledger import traces  # it imports pickle, which no hook needs

            traces.keep(self._ledger, "traces", traced)

    def _finish(self) -> None:
        for table, columns in database.TABLES.items():
            if columns.startswith("path "):
                self._ledger.db.executemany(f"DELETE FROM {table} WHERE path = ?", self._gone)
        if self._ledger.lasting:
            database.delete_abandoned()
        self._ledger.set_fact(COMPLETE_AT, time.time())


def in_background(*transcripts: str) -> None:
    """Take in these sessions, or with none all transcripts, in a process that nothing waits for."""
    process.start_detached("tokeneconomizer.ledger.ingest", *transcripts)


def usage_of(
    transcripts: Iterable[str | os.PathLike[str]], pings: Iterable[Json] = ()
) -> dict[str, Tokens]:
    """By model, what these transcripts and their subagents' say was billed. Nothing is written.

    `pings` are ledger records. Without them, a ping counts only once its session has been left.
    """
    return {str(model): tokens for (model,), tokens in usage_by(transcripts, pings, "model")}


def usage_by(
    transcripts: Iterable[str | os.PathLike[str]], pings: Iterable[Json], *by: str
) -> "list[tuple[sums.Key, Tokens]]":
    """Like `usage_of`, grouped as by `sums.usage`."""
    found = find.of_sessions(transcripts)

    def work(scratch: Index) -> "list[tuple[sums.Key, Tokens]]":
        indexing.insert_usage(scratch.db, map(indexing.as_usage, pings))
        Backlog(scratch, found).take_in()
        return sums.usage(scratch, sums.Selection(all_sessions=True), *by)

    return index.temporary(work, None)


def _main(transcripts: list[str]) -> None:
    from tokeneconomizer.base import locks  # it imports filelock, which a hook cannot afford

    if transcripts:
        index.use(lambda ledger: Backlog(ledger, find.of_sessions(transcripts)).take_in())
        return
    try:
        with locks.held(os.path.join(paths.state_dir(), "import.lock"), 0):
            index.use(lambda ledger: Backlog(ledger).take_in())
    except TimeoutError:
        pass  # another process is already importing them all


if __name__ == "__main__":
    _main(sys.argv[1:])

"""Scanning many transcripts, on several cores where there is much to read."""

from collections.abc import Generator, Iterator
from itertools import islice

from tokeneconomizer.base import jsonl
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.claude.transcript.find import Found
from tokeneconomizer.claude.transcript.scan import Scan

# A file, and where its last scan stopped.
Task = tuple[Found, Json | None]
# The file, Scan.findings (None if it cannot be opened), the bytes read, and whether it ended.
Part = tuple[Found, Json | None, int, bool]

PART_BYTES = 8_000_000
PARALLEL_BYTES = 40_000_000
_PARTS_AHEAD = 4  # of one file, in a worker; the rest of a longer one is read here


def unread(task: Task) -> int:
    (_, size, _), place = task
    return int(size - place["offset"]) if place and place["offset"] <= size else size


def parts(tasks: list[Task], size: int) -> Generator[Part, None, None]:
    """The tasks' findings, in order. A long file comes in several parts, which bounds memory."""
    parse = jsonl.parser(size)
    if size < PARALLEL_BYTES:
        yield from _scan(tasks, parse)
        return
    from tokeneconomizer.ledger.parallel import in_order  # costs more than a usual Stop hook

    for begun in in_order(lambda t: [*islice(_scan([t], parse), _PARTS_AHEAD)], tasks, unread):
        yield from begun
        file, findings, _, finished = begun[-1]
        if findings and not finished:
            yield from _scan([(file, parse(findings["place"]))], parse)


def _scan(tasks: list[Task], parse: "jsonl.Parser") -> Iterator[Part]:
    for file, place in tasks:
        finished = False
        while not finished:
            scan, start = Scan(file[0], place), place["offset"] if place else 0
            try:
                finished = scan.read(parse, PART_BYTES)
            except OSError:
                yield file, None, 0, True
                break
            findings = scan.findings()
            yield file, findings, max(scan.place["offset"] - start, 0), finished
            if not finished:
                place = parse(findings["place"])  # a copy: this part may not be kept yet

"""A transcript's rows, forwards from the start or backwards from the end."""

from __future__ import annotations

import os
import sys

from tokeneconomizer.base import jsonl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from datetime import UTC, datetime

    from tokeneconomizer.base.jsonlite import Json
else:
    from _datetime import UTC, datetime  # `datetime` first runs its pure-Python twin

LAST_SECOND = 253_000_000_000  # in the year 9987: every zone can still name its day
TAIL_BYTES = 16_000_000
_BLOCK_BYTES = 1 << 16
# Lines in the text of a summary's row. The first opens what the plugin wrote, and the second is
# there too if a model wrote the summary.
FOLD_MARK, MODEL_MARK = "<folded-conversation>", "<summary-by-model>"


def forwards(path: str) -> Iterator[tuple[Json | None, int]]:
    """Each row, None where it is unreadable, with the offset of its end.

    A last line that is still being written is left out.
    """
    with open(path, "rb", jsonl.BUFFER_BYTES) as file:
        parse, offset = jsonl.parser(os.fstat(file.fileno()).st_size), 0
        for line, length in jsonl.lines(file):
            row, offset = parse(line), offset + length
            if row is not None or is_meant_as_row(line):
                yield row, offset


def is_meant_as_row(line: bytes) -> bool:
    """It is neither blank nor still being written."""
    return line.endswith(b"\n") and not jsonl.is_blank(line)


def backwards(path: str, limit: int | None = TAIL_BYTES) -> Iterator[Json]:
    """The readable rows in the last `limit` bytes, or all, newest first; none if it is missing."""
    parse = jsonl.parse if limit else jsonl.parser(jsonl.BULK_BYTES)
    lines = _lines_backwards(path, limit or sys.maxsize)
    return (row for row in map(parse, lines) if row is not None)


def _lines_backwards(path: str, limit: int) -> Iterator[bytes]:
    if not os.path.isfile(path):
        return
    with open(path, "rb", buffering=0) as file:
        position = file.seek(0, os.SEEK_END)
        floor, rest = max(position - limit, 0), b""
        while position > floor:
            size = min(max(_BLOCK_BYTES, len(rest)), position - floor)
            position -= size
            file.seek(position)
            rest, *lines = (file.read(size) + rest).split(b"\n")
            yield from reversed(lines)
        if floor == 0:
            yield rest


def marks_in(summary: str) -> set[str]:
    return {FOLD_MARK, MODEL_MARK}.intersection(summary.split("\n"))


def is_fold(summary: str) -> bool:
    """Whether the text of a summary's row is a digest alone, for which no request was made."""
    return marks_in(summary) == {FOLD_MARK}


def time_of(row: Json) -> float | None:
    return epoch_seconds(written) if (written := row.get("timestamp")) else None


def epoch_seconds(written: str) -> float | None:
    """A time as the host writes it, in ISO 8601. None for any other value."""
    try:
        moment = datetime.fromisoformat(written)
        seconds: float = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (TypeError, ValueError):
        return None
    return seconds if 0 <= seconds < LAST_SECOND else None

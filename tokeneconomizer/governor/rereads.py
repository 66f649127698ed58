"""How much of what a compaction took out of view the model has read again. Only hashes are kept."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator

from tokeneconomizer.base.text import size
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.tool_result import ToolResult

_SAMPLE_BYTES = 1_024  # about one line is marked in this much text
_LEAST_BYTES = 16
_LINE_NUMBER = re.compile(rb"^ *\d*(?:\t+|\xe2\x86\x92\t*)", re.M)


def marks(results: Iterable[str]) -> list[int]:
    """Of each result as a whole, and of a sample of its lines, which a read of a part repeats."""
    found = ((_whole(result), *(mark for mark, _ in _sample(result))) for result in results)
    return [*dict.fromkeys(mark for each in found for mark in each)]


def bytes_back(calls: Iterable[ToolResult], folded: Collection[int]) -> int:
    """An estimate, in which all that was recalled counts."""
    back = 0
    for tool, result in ((call.tool, call.text) for call in calls):
        if tools.is_recall(tool) or _whole(result) in folded:
            back += size(result)
        else:
            repeated = {mark: stands_for for mark, stands_for in _sample(result) if mark in folded}
            back += min(sum(repeated.values()), size(result))
    return back


def _whole(result: str) -> int:
    return zlib.crc32(result.encode(errors="replace"))


def _sample(result: str) -> Iterator[tuple[int, int]]:
    """Marks, each with the bytes that it stands for. A line is chosen by its own text alone."""
    for line in _LINE_NUMBER.sub(b"", result.encode(errors="replace")).split(b"\n"):
        if len(line) >= _LEAST_BYTES and (mark := zlib.crc32(line)) % _SAMPLE_BYTES < len(line):
            yield mark, max(len(line), _SAMPLE_BYTES)

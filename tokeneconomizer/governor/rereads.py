"""How much of what a compaction took out of view the model has read again. Only hashes are kept."""

import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence

from tokeneconomizer.base.text import size
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.output.shell.command import family
from tokeneconomizer.output.shell.programs import READERS, SEARCHERS

_SAMPLE_BYTES = 1_024  # about one line is marked in this much text
_LEAST_BYTES = 16
_SHORT_LINES = 8  # a shorter line is told by this many in a row
_LINE_NUMBER = re.compile(rb"^ *\d*(?:\t+|\xe2\x86\x92\t*)", re.M)
# A number, a file, or both. Where the matches are grouped by file, only its colon is left.
_PLACE_OF_A_MATCH = re.compile(r"^(?:[:-]?\d+[:-]|:|\S{1,200}?(?::\d+:|\.\w+-\d+-|:))", re.M)


def marks(results: Iterable[str]) -> list[int]:
    """Of each result as a whole, and of a sample of its lines, which a read of a part repeats."""
    texts = filter(None, map(_unnumbered, results))
    found = ((zlib.crc32(text), *(mark for mark, _ in _sample(text))) for text in texts)
    return [*dict.fromkeys(mark for each in found for mark in each)]


def marks_of(calls: Sequence[ToolResult]) -> list[int]:
    """Of what these calls had in view: their results, what they wrote, and their files."""
    texts = (call.change()[1] if call.is_edit else call.text for call in calls)
    return [*marks(texts), *{mark for call in calls for mark in file_marks(call)}]


def file_marks(call: ToolResult) -> set[int]:
    """Of the names of the files that a call reads or writes, without their folders."""
    is_reader = bool(call.command) and family(call.command) in READERS
    paths = [word for word in call.command.split() if "." in word] if is_reader else [call.file]
    names = (re.split(r"[/\\]", path.strip("'\";"))[-1] for path in paths if path)
    return {zlib.crc32(f"\0{name}".encode(errors="replace")) for name in names}


def texts_of(call: ToolResult) -> list[str]:
    """Its result and, for a search, also its lines without their files and numbers."""
    is_search = call.tool == "Grep" or family(call.command).removeprefix("git ") in SEARCHERS
    return [call.text, _PLACE_OF_A_MATCH.sub("", call.text)] if is_search else [call.text]


def bytes_back(calls: Iterable[ToolResult], folded: Collection[int]) -> int:
    """An estimate, in which all that was recalled counts."""
    back = 0
    for call in calls:
        text = _unnumbered(call.text)
        if tools.is_recall(call.tool) or zlib.crc32(text) in folded:
            back += size(call.text)
        else:
            repeated = {mark: stands_for for mark, stands_for in _sample(text) if mark in folded}
            back += min(sum(repeated.values()), size(call.text))
    return back


def share_back(result: str, folded: Collection[int]) -> float:
    """How much of one result was in view before, by whichever tool. A few words do not count."""
    if len(text := _unnumbered(result)) < 4 * _LEAST_BYTES:
        return 0.0
    if zlib.crc32(text) in folded:
        return 1.0
    sample = [*_sample(text)]
    repeated = sum(stands_for for mark, stands_for in sample if mark in folded)
    return repeated and repeated / sum(stands_for for _, stands_for in sample)


def _unnumbered(result: str) -> bytes:
    return _LINE_NUMBER.sub(b"", result.encode(errors="replace")).strip()


def _sample(text: bytes) -> Iterator[tuple[int, int]]:
    """Marks, each with the bytes that it stands for. A line is chosen by its text alone."""
    lines = text.split(b"\n")
    for at, line in enumerate(lines):
        told_by = line if len(line) >= _LEAST_BYTES else b"\n".join(lines[at : at + _SHORT_LINES])
        if (mark := zlib.crc32(told_by)) % _SAMPLE_BYTES < len(line):
            yield mark, max(len(line), _SAMPLE_BYTES)

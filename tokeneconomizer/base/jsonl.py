"""Files of JSON lines that grow while they are read."""

from __future__ import annotations

import os
import sys

from tokeneconomizer.base import jsonlite
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

    Parser = Callable[[bytes], Json | None]

BUFFER_BYTES = 1 << 18  # a line that crosses the end of the buffer is read far more slowly
BULK_BYTES = 2_000_000  # from this size on, orjson saves more time than its import takes
MAX_LINE_BYTES = 64_000_000
_OBJECTS_WORTH_ORJSON = 200
_SEAL_BYTES = 512


def lines(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Each line with its length. One past the limit is passed over, and comes as unreadable."""
    while line := file.readline(MAX_LINE_BYTES):
        length = len(line)
        if length == MAX_LINE_BYTES and not line.endswith(b"\n"):
            while line and not line.endswith(b"\n"):
                line = file.readline(BULK_BYTES)
                length += len(line)
            line = b"too long" + line[-1:]
        yield line, length


def parse(line: bytes) -> Json | None:
    """The line's object, or None. It takes a BOM, bad UTF-8 and half a surrogate pair."""
    value = jsonlite.parsed(decode(line, "replace"))
    return value if isinstance(value, dict) else None


def encode(objects: list[Json]) -> bytes:
    """A line for each. orjson writes them if they are many, or if it is loaded anyway."""
    if len(objects) > _OBJECTS_WORTH_ORJSON or "orjson" in sys.modules:
        from orjson import OPT_APPEND_NEWLINE, JSONEncodeError, dumps

        encoded = bytearray()
        try:
            for value in objects:  # not joined: each result holds on to a large buffer
                encoded += dumps(value, option=OPT_APPEND_NEWLINE)
            return bytes(encoded)
        except JSONEncodeError:
            pass  # half a surrogate pair, or a huge number
    return "".join(jsonlite.dumps(value) + "\n" for value in objects).encode()


def is_blank(line: bytes) -> bool:
    return decode(line, "replace").isspace()


def parser(size: int) -> Parser:
    """`parse`, or a quicker equal where there are `size` bytes to read, or it is loaded anyway."""
    if size < BULK_BYTES and "orjson" not in sys.modules:
        return parse
    from orjson import loads

    def parse_quickly(line: bytes) -> Json | None:
        try:
            value = loads(line)
        except ValueError:
            return parse(line)
        return value if isinstance(value, dict) else None

    return parse_quickly


def seal(file: BinaryIO, offset: int) -> int:
    """A checksum of the file's start and of what precedes `offset`: a rewrite changes it."""
    from zlib import crc32  # a hook that only appends needs none

    if not offset:
        return 0
    # Past the buffer, which would fill itself anew for each of these few bytes.
    descriptor, size, checksum = file.fileno(), min(offset, _SEAL_BYTES), 0
    position = os.lseek(descriptor, 0, os.SEEK_CUR)
    for start in (0, offset - size):
        os.lseek(descriptor, start, os.SEEK_SET)
        checksum = crc32(os.read(descriptor, size), checksum)
    os.lseek(descriptor, position, os.SEEK_SET)
    return checksum

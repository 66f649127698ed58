"""Reading files of JSON lines that grow while they are read."""

from __future__ import annotations

from tokeneconomizer.base import jsonlite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

    from tokeneconomizer.base.jsonlite import Json

    Parser = Callable[[bytes], Json | None]

BUFFER_BYTES = 1 << 18
BULK_BYTES = 2_000_000  # from here on, orjson earns back its import
_SEAL_BYTES = 512


def parse(line: bytes) -> Json | None:
    """The line's object, or None. It takes a BOM, bad UTF-8 and half a surrogate pair."""
    try:
        value = jsonlite.loads(line.decode(errors="replace").lstrip("\ufeff"))
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def is_blank(line: bytes) -> bool:
    return line.removeprefix(b"\xef\xbb\xbf").isspace()


def parser(size: int) -> Parser:
    """`parse`, or a quicker equal where there are `size` bytes to read."""
    if size < BULK_BYTES:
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
    from zlib import crc32

    size = min(offset, _SEAL_BYTES)
    file.seek(0)
    start = file.read(size)
    file.seek(offset - size)
    return crc32(start + file.read(size))

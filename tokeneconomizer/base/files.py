"""Reading the files that people write, and writing files whole or not at all."""

from __future__ import annotations

import os
import stat
import sys
import time

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    Result = TypeVar("Result")

MAX_USER_FILE_BYTES = 1_000_000
_IN_USE_SECONDS = 1.0 if sys.platform == "win32" else 0.0


def when_free(action: Callable[[], Result]) -> Result:
    """Windows refuses to replace or delete a file that is open, and to open one being replaced.

    Another hook or a virus scanner holds it only for a moment, so the action is tried again.
    """
    give_up = time.monotonic() + _IN_USE_SECONDS
    while True:
        try:
            return action()
        except PermissionError:
            if time.monotonic() >= give_up:
                raise
            time.sleep(0.005)


def make_private_dir(path: str) -> None:
    """Like `mkdir -p`, but every new folder is its owner's alone."""
    if not path or os.path.isdir(path):
        return
    make_private_dir(os.path.dirname(path))
    try:
        os.mkdir(path, 0o700)
    except FileExistsError:
        if not os.path.isdir(path):
            raise


def write_atomic(path: str | os.PathLike[str], data: bytes, *, durable: bool = False) -> None:
    """Replace a file in one step, keeping its mode and any link to it. A new one is private.

    `durable` waits for the disk, and is for files that cannot be rebuilt.
    """
    target = os.path.realpath(path)
    make_private_dir(os.path.dirname(target))
    temporary = f"{target}.{os.urandom(4).hex()}.tmp"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    try:
        with open(os.open(temporary, flags, 0o600), "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if sys.platform != "win32" and os.path.exists(target):
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        when_free(lambda: os.replace(temporary, target))
    except BaseException:
        remove(temporary)
        raise


def remove(path: str | os.PathLike[str]) -> None:
    """Delete a file if it is there."""
    try:
        when_free(lambda: os.unlink(path))
    except (FileNotFoundError, NotADirectoryError):
        pass


def read_user_text(
    path: str | os.PathLike[str], limit: int = MAX_USER_FILE_BYTES, errors: str = "strict"
) -> str:
    """Read a text file as editors save it: UTF-8 or UTF-16, any BOM, any line ending."""
    try:
        with open(path, "rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise UserError(f"{path} is larger than the limit of {limit:,} bytes")
    try:
        text = decode(data, errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")

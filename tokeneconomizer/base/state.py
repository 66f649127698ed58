"""Small JSON notes that one hook call leaves for the next. A lost note reads as empty."""

import os
import time

from tokeneconomizer.base import files, jsonlite, paths
from tokeneconomizer.base.jsonlite import Json

VERSION = 1
KEEP_SECONDS = 14 * 86_400


def _folder() -> str:
    return os.path.join(paths.state_dir(), "notes")


def _path(name: str) -> str:
    safe = "".join(c if c.isascii() and (c.isalnum() or c in "-.") else "_" for c in name)
    return os.path.join(_folder(), safe[-200:] + ".json")


def load(name: str) -> Json:
    try:
        with files.when_free(lambda: open(_path(name), "rb")) as file:
            note = jsonlite.loads(file.read().decode())
        return dict(note["data"]) if note["v"] == VERSION else {}
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def save(name: str, data: Json) -> None:
    files.write_atomic(_path(name), jsonlite.dumps({"v": VERSION, "data": data}).encode())


def forget(name: str) -> None:
    files.remove(_path(name))


def first_time(name: str) -> bool:
    """True for exactly one caller of this name, however many run at once."""
    files.make_private_dir(_folder())
    try:
        os.close(os.open(_path(name), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileExistsError:
        return False
    return True


def age(name: str) -> float:
    """Seconds since the note was written; infinite if there is none."""
    try:
        return time.time() - os.stat(_path(name)).st_mtime
    except OSError:
        return float("inf")


def sweep() -> None:
    """Delete the notes that have not been written for KEEP_SECONDS."""
    oldest = time.time() - KEEP_SECONDS
    try:
        for entry in os.scandir(_folder()):
            if entry.stat().st_mtime < oldest:
                files.remove(entry.path)
    except FileNotFoundError:
        pass

"""Which projects' filter files the user has read and accepted.

A filter can hide an error or reword a result, and a cloned repository can bring one along. So
trust is in one file's exact text, and ends when the text changes.
"""

import os

from tokeneconomizer.base import files, jsonlite, paths
from tokeneconomizer.base.errors import UserError

VERSION = 1


def digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def trusted_text(path: str) -> str | None:
    """The file's text if that is what was trusted. A file that never was is not even read."""
    try:
        with open(_record(path), "rb") as file:
            record = jsonlite.loads(file.read().decode())
        wanted = record["sha256"] if record["v"] == VERSION else None
        text = files.read_user_text(path)
    except (OSError, ValueError, LookupError, TypeError, UserError):
        return None
    return text if digest(text) == wanted else None


def objection(path: str) -> str | None:
    """Why the file does not apply, and what to do; None if it does."""
    if trusted_text(path) is not None:
        return None
    state = "Changed since it was trusted" if os.path.exists(_record(path)) else "Not trusted"
    return f"{state}, so not in force. Read it, then run: te filters trust"


def grant(path: str, text: str) -> None:
    record = {"v": VERSION, "path": _place(path), "sha256": digest(text)}
    files.write_atomic(_record(path), jsonlite.dumps(record).encode(), durable=True)


def revoke(path: str) -> None:
    files.remove(_record(path))


def _place(path: str) -> str:
    """Only the project's folder is resolved: a link inside it must not borrow trust."""
    folder, name = os.path.split(os.path.abspath(path))
    project, hidden = os.path.split(folder)
    return os.path.join(os.path.realpath(project), hidden, name)


def _record(path: str) -> str:
    return os.path.join(paths.home(), "trusted", f"{digest(_place(path))}.json")

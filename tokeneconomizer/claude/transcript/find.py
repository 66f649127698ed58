"""Where the transcripts are."""

from __future__ import annotations

import os

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.claude import folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Path, size in bytes, and the time of the last change in nanoseconds.
Found = tuple[str, int, int]

SUFFIX = ".jsonl"
_MATCHES_SHOWN = 5


def everywhere(unreadable: list[str] | None = None) -> list[Found]:
    """Every transcript, subagents' included. Folders that cannot be listed go to `unreadable`."""
    roots = [os.path.realpath(os.path.join(top, "projects")) for top in folders.config_dirs()]
    return _below(list(dict.fromkeys(roots)), [] if unreadable is None else unreadable)


def of_session(transcript: str) -> list[Found]:
    """A session's own transcript, then those of its subagents."""
    path = os.path.realpath(transcript)
    if not path.endswith(SUFFIX):
        return []
    found = _below([folders.session_dir(path)], [])
    if os.path.isfile(path):
        status = os.stat(path)
        found.insert(0, (path, status.st_size, status.st_mtime_ns))
    return found


def of_sessions(transcripts: Iterable[str | os.PathLike[str]]) -> list[Found]:
    """Each file of these sessions, once."""
    found = (file for path in transcripts for file in of_session(os.fspath(path)))
    return list({file[0]: file for file in found}.values())


def of_id(session: str, near: str) -> str:
    """A session's own transcript, or nothing. It is usually beside the transcript `near`."""
    if os.path.isfile(beside := os.path.join(os.path.dirname(near), session + SUFFIX)):
        return beside
    return next((path for path, _, _ in everywhere() if owner(path)[1:] == (session, "")), "")


def by_start(wanted: str, newest_first: Iterable[str], kind: str) -> str:
    """The one session whose id starts with what a person typed. Errors name the `kind`."""
    start = wanted.strip().lower()
    matches = [session for session in newest_first if start and session.lower().startswith(start)]
    if not matches:
        raise UserError(f"no {kind}'s id starts with '{wanted}'. See te usage --by session")
    if len(matches) > 1:
        listed = "".join(f"\n  {session}" for session in matches[:_MATCHES_SHOWN])
        count = plural(len(matches), "session")
        raise UserError(f"'{wanted}' fits {count}. Give more of the id. The latest:{listed}")
    return matches[0]


def folder_name(project: str) -> str:
    """Of the folder with a project's transcripts."""
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in project)


def owner(path: str) -> tuple[str, str, str]:
    """What the path alone tells: the project's folder name, the session and the subagent."""
    parts = path.removesuffix(SUFFIX).split(os.sep)
    if "subagents" in parts[2:-1]:
        place = len(parts) - 1 - parts[::-1].index("subagents", 1)
        return parts[place - 2], parts[place - 1], parts[-1].removeprefix("agent-")
    return parts[-2] if len(parts) > 1 else "", parts[-1], ""


def project_of(cwd: str, folder: str) -> str:
    """The folder in which the session began. A row's `cwd` follows every `cd`."""
    start = cwd[: len(folder)]
    if folder_name(start) == folder and cwd[len(start) : len(start) + 1] in ("", "/", "\\"):
        return start
    return cwd or folder


def _below(pending: list[str], unreadable: list[str]) -> list[Found]:
    found, linked = [], set()
    while pending:
        folder = pending.pop()
        try:
            entries = list(os.scandir(folder))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            unreadable.append(folder)
            continue
        for entry in entries:
            try:
                if entry.name.endswith(SUFFIX) and entry.is_file():
                    status = entry.stat()
                    found.append((entry.path, status.st_size, status.st_mtime_ns))
                elif entry.name == "tool-results" or not entry.is_dir():
                    continue
                elif not entry.is_symlink():
                    pending.append(entry.path)
                elif (target := os.path.realpath(entry.path)) not in linked:
                    linked.add(target)  # a loop of links is walked once
                    pending.append(target)
            except FileNotFoundError:
                continue  # the host deleted it meanwhile
            except OSError:
                unreadable.append(entry.path)
    return found

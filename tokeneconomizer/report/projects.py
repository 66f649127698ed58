"""The repository that a session's folder belongs to, and short names for a table's rows."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial

# Where Claude Code, editors and custom put worktrees: in the repository, or in REPO.worktrees.
_WORKTREES = re.compile(r"([/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\]")
_HOME = re.compile(r"/root|(\w:)?[/\\](home|Users)[/\\][^/\\]+")
_LONGEST_POINTER = 5000
_MOST_PARTS = 4


def repository(folder: str, in_git: Collection[str]) -> str:
    """`in_git` are the folders known to have been in a repository. Any other is its own project."""
    if os.path.isdir(folder) and (top := _on_disk(folder)):
        return top
    folder = _WORKTREES.split(folder)[0] or folder
    if top := _on_disk(folder):
        return top
    if os.path.isdir(folder):
        return folder
    return [folder, *(above for above in _upwards(folder) if above in in_git)][-1]


def _upwards(folder: str) -> Iterator[str]:
    """The folder and its parents. A home folder is left out: its dotfiles may be a repository."""
    yield folder
    for separator in reversed([*re.finditer(r"(?<=.)[/\\]", folder)]):
        above = folder[: separator.start()]
        if _HOME.fullmatch(above) or above == os.path.expanduser("~"):
            return
        yield above


def _on_disk(folder: str) -> str | None:
    if not os.path.isabs(folder):
        return None
    for top in _upwards(folder):
        git = os.path.join(top, ".git")
        if os.path.exists(git):
            return os.path.realpath(_main_worktree(git) or top)
    return None


def _main_worktree(git: str) -> str | None:
    """A worktree's .git is a file that points to REPO/.git/worktrees/NAME."""
    if not os.path.isfile(git):
        return None
    try:
        with open(git, "rb") as file:
            pointer = os.fsdecode(file.read(_LONGEST_POINTER)).removeprefix("gitdir:").strip()
    except OSError:
        return None
    worktrees = os.path.dirname(os.path.normpath(os.path.join(os.path.dirname(git), pointer)))
    common, name = os.path.split(worktrees)
    if name != "worktrees" or "\0" in common:
        return None  # a submodule, which is a repository of its own
    return os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common


def folder_name(path: str, parts: int = 1) -> str:
    """The last parts of a path."""
    return "/".join(re.split(r"[/\\]", path.rstrip("/\\"))[-parts:]) or path


def distinct_names(names: Collection[str], *shorteners: Callable[[str], str]) -> dict[str, str]:
    """Each name's first short form that no other name shares, or else the whole name."""
    labels: dict[str, str] = {}
    for shorten in shorteners:
        taken = Counter(map(shorten, names))
        labels = {name: shorten(name) for name in names if taken[shorten(name)] == 1} | labels
    return {name: labels.get(name, name) for name in names}


def project_names(paths: Collection[str]) -> dict[str, str]:
    """Each project by its last part, or by as many as tell it from the others."""
    return distinct_names(paths, *(partial(folder_name, parts=n + 1) for n in range(_MOST_PARTS)))

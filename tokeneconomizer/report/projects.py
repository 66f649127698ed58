"""The repository that a session's folder belongs to, from the disk or else from the path."""

import os
import re
from collections.abc import Collection, Iterator

# Where Claude Code, editors and custom put worktrees: in the repository, or in REPO.worktrees.
_WORKTREES = re.compile(r"([/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\]")
_HOME = re.compile(r"/root|(\w:)?[/\\](home|Users)[/\\][^/\\]+")
_LONGEST_POINTER = 5000


def repository(folder: str, in_git: Collection[str]) -> str:
    """`in_git` are the folders known to have been in a repository. One in none stands alone."""
    if os.path.isdir(folder) and (top := _on_disk(folder)):
        return top
    folder = _WORKTREES.split(folder)[0] or folder
    if top := _on_disk(folder):
        return top
    if os.path.isdir(folder):
        return folder
    return [folder, *(above for above in _upwards(folder) if above in in_git)][-1]


def _upwards(folder: str) -> Iterator[str]:
    """It stops below a home folder, whose repository of dotfiles is not every project's."""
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

"""The repository that a session's folder belongs to, and short names for a table's rows."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import islice

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.ledger import sums
from tokeneconomizer.ledger.index import Index
from tokeneconomizer.report.periods import Period
from tokeneconomizer.report.table import first_few

# Where Claude Code, editors and custom put worktrees: in the repository, or in REPO.worktrees.
_WORKTREES = re.compile(r"([/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\]")
_HOME = re.compile(r"/root|(/mnt/\w|/var|\w:)?[/\\](home|Users)[/\\][^/\\]+")
# The host names a project's own folders, such as that of its memory, by its path with dashes.
_DASHED_HOME = r"-root|(-mnt-\w|-var|\w-)?-(home|Users)-[^-\s/\\]+"
_NAMES_SHOWN = 5
_LONGEST_POINTER = 5000
_MOST_PARTS = 4


def selection(ledger: Index, period: Period, *, all_sessions: bool = False) -> sums.Selection:
    """What a report of the period is about."""
    if period.project is None:
        return sums.Selection(period.since, period.until, all_sessions=all_sessions)
    tops = _projects(ledger)
    project = _chosen(tops, period.project)
    folders = [folder for folder, top in tops.items() if top == project]
    there = sums.latest_sessions(ledger, sums.Selection(all_sessions=all_sessions, folders=folders))
    return sums.Selection(period.since, period.until, folders=folders, sessions=there)


def _projects(ledger: Index) -> dict[str, str]:
    """By each folder that the ledger names."""
    in_git = sums.folders_in_git(ledger)
    return {folder: repository(folder, in_git) for folder in sums.folders(ledger)}


def names_by_folder(ledger: Index) -> dict[str, str]:
    """The name of each folder's project, as --project takes it."""
    tops = _projects(ledger)
    names = project_names({*tops.values()})
    return {folder: names[top] for folder, top in tops.items()}


def chosen_project(ledger: Index, wanted: str) -> str:
    """The project with this name, or the one that holds this path."""
    return _chosen(_projects(ledger), wanted)


def _chosen(tops: dict[str, str], wanted: str) -> str:
    known, path = {*tops.values()}, os.path.abspath(os.path.expanduser(wanted))
    name = wanted.replace("\\", "/").rstrip("/").casefold()
    fitting = known & {wanted} or {
        top for top in known if name and name == folder_name(top, name.count("/") + 1).casefold()
    }
    # A bare name may be that of a subfolder here by chance, so a path must be written as one.
    if not fitting and re.search(r"^[.~]|[/\\]", wanted):
        real = os.path.realpath(path)
        near = (tops.get(path), repository(real, known), *_upwards(real), *_upwards(wanted))
        fitting = set(islice((top for top in near if top and top in known), 1))
    if len(fitting) == 1:
        return fitting.pop()
    labels = project_names(known)
    names = first_few(sorted(labels[top] for top in fitting or known), _NAMES_SHOWN)
    if fitting:
        raise UserError(f"--project {wanted} fits several projects. Choose one of {names}")
    listed = f"Known: {names}. See" if known else "See"
    raise UserError(f"no session was in the project '{wanted}'. {listed} te usage --by project")


def repository(folder: str, in_git: Collection[str]) -> str:
    """`in_git` are the folders known to have been in a repository. Any other is its own project."""
    if os.path.isdir(folder) and (top := _on_disk(folder)):
        return top
    folder = _WORKTREES.split(folder)[0] or folder
    if top := _on_disk(folder):
        return top
    if os.path.isdir(folder):
        # An editor starts the host in c:\shop, and a terminal in C:\Shop.
        return os.path.realpath(folder) if sys.platform == "win32" else folder
    return [folder, *(above for above in _upwards(folder) if above in in_git)][-1]


def _upwards(folder: str) -> Iterator[str]:
    """The folder and its parents. A home folder is left out: its dotfiles may be a repository."""
    yield folder
    for separator in reversed([*re.finditer(r"(?<=.)[/\\]", folder)]):
        above = folder[: separator.start()]
        if _HOME.fullmatch(above) or above == os.path.expanduser("~"):
            return
        # A drive with no separator would stand for the current folder on it.
        yield folder[: separator.end()] if above[1:] == ":" else above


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


def without_home(text: str) -> str:
    """With ~ for each home folder, also another machine's, since it holds its user's name."""
    own = os.path.expanduser("~").rstrip("/\\") or "/root"
    plain = rf"(?<![\w./\\~-])({re.escape(own)}|{_HOME.pattern})(?![\w.-])"
    dashed = rf"(?<![^\s/\\])({find.folder_name(own)}|{_DASHED_HOME})(?![^-\s/\\])"
    return re.sub(f"{plain}|{dashed}", "~", text)


def folder_name(path: str, parts: int = 1) -> str:
    """The last parts of a path."""
    return "/".join(re.split(r"[/\\]", without_home(path).rstrip("/\\"))[-parts:]) or path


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

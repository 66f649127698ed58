"""Going through the history, newest first, until a limit is reached."""

import textwrap
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tokeneconomizer.base.text import plural
from tokeneconomizer.lab.ab.from_git import proof, taskfile
from tokeneconomizer.lab.ab.from_git.project import Commit, Project
from tokeneconomizer.lab.ab.from_git.proof import LeftOut, OutOfTime, Prover, Reason

_SUBJECT_CHARS = 56


@dataclass(frozen=True)
class SearchLimits:
    commits: int
    found: int
    seconds: float
    seconds_each: float


@dataclass
class SearchResult:
    looked_at: int
    commits: list[Commit] = field(default_factory=list)  # that make tasks, oldest first
    left_out: Counter[Reason] = field(default_factory=Counter)
    said: dict[Reason, str] = field(default_factory=dict)  # by the newest commit with that reason
    limit: str = ""  # the option that ended the search
    interrupted: bool = False


def search(project: Project, limits: SearchLimits, tell: Callable[[str], None]) -> SearchResult:
    """What was found before Ctrl-C or a limit is kept."""
    deadline = time.monotonic() + limits.seconds
    commits = project.newest(limits.commits + 1)
    found = SearchResult(min(len(commits), limits.commits))
    if len(commits) > limits.commits:
        found.limit = "--max-commits"
    prover = Prover(project, limits.seconds_each, deadline)
    tell(f"Trying the newest {plural(found.looked_at, 'commit')} in temporary copies.")
    try:
        for number, commit in enumerate(commits[: limits.commits], 1):
            if len(found.commits) == limits.found:
                found.limit = "--max-tasks"
                break
            if time.monotonic() > deadline:
                raise OutOfTime
            if reason := proof.reason_at_sight(project, commit):
                found.left_out[reason] += 1
                continue
            subject = taskfile.prompt_of(commit).partition("\n")[0]
            subject = textwrap.shorten(subject, _SUBJECT_CHARS, placeholder="...")
            tell(f"[{number}/{found.looked_at}] {commit.short} {subject}")
            tell(f"    {_try(prover, commit, found)}")
    except OutOfTime:
        found.limit = "--max-seconds"
    except KeyboardInterrupt:
        found.limit, found.interrupted = "", True
    if untried := found.looked_at - len(found.commits) - found.left_out.total():
        found.left_out[Reason.NOT_TRIED] = untried
    return found


def _try(prover: Prover, commit: Commit, found: SearchResult) -> str:
    try:
        prover.prove(commit)
    except LeftOut as left_out:
        found.left_out[left_out.reason] += 1
        if left_out.said:
            found.said.setdefault(left_out.reason, f"{commit.short}: {left_out.said}")
        return f"left out: {left_out.reason}"
    found.commits.insert(0, commit)
    return "kept: its tests fail before it and pass after"

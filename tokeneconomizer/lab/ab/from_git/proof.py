"""Searching the history for commits that make tasks, by running their tests in fresh copies."""

import textwrap
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.text import plural
from tokeneconomizer.lab import cleanup, processes
from tokeneconomizer.lab.ab.attempt import Job, Workspace, workspace
from tokeneconomizer.lab.ab.from_git import taskfile
from tokeneconomizer.lab.ab.from_git.project import Commit, Project
from tokeneconomizer.lab.ab.sources import RepoSource, Sources
from tokeneconomizer.lab.processes import ProcessResult, output_tail

_MARK = "AB_TASK_SEARCH"  # This variable finds the processes that left their group.
_SUBMODULE_MODE = "160000"
_SUBJECT_CHARS = 56


class Reason(StrEnum):
    MERGE = "a merge"
    NO_PARENT = "no parent in this clone"
    NO_MESSAGE = "no message"
    SUBMODULE = "changes a submodule"
    NO_TESTS = "changes no test"
    ONLY_TESTS = "changes nothing but tests"
    REPEAT = "the same change as another task"
    NO_COPY = "could not be copied"
    SETUP_FAILS = "the set-up fails"
    TIMEOUT = "a command timed out"
    FAILS_AFTER = "its tests fail on the commit itself"
    PASSES_BEFORE = "its tests pass on the parent too"
    IGNORES_COPY = "its tests pass without the copy's code"
    CANNOT_RUN = "its tests cannot start on the parent"
    FLAKY = "its tests gave another result the second time"
    BROKEN_BEFORE = "the parent fails its own tests"
    NOT_TRIED = "not tried"


class LeftOut(Exception):
    def __init__(self, reason: Reason, said: str = "") -> None:
        super().__init__(reason)
        self.reason, self.said = reason, said


class OutOfTime(Exception):
    """The search has reached --max-seconds."""


def _obvious_reason(project: Project, commit: Commit) -> Reason | None:
    """Why the commit makes no task, if that shows without running the tests."""
    if len(commit.parents) != 1:
        return Reason.MERGE if commit.parents else Reason.NO_PARENT
    changed, tests = project.changes(commit), project.changes(commit, *project.test_files)
    if any(_SUBMODULE_MODE in line[1:].split()[:2] for line in changed):
        return Reason.SUBMODULE
    if not tests:
        return Reason.NO_TESTS
    if changed <= tests:
        return Reason.ONLY_TESTS
    return None if taskfile.prompt_of(commit) else Reason.NO_MESSAGE


class Prover:
    """Tries one commit. Each run has a fresh copy of the parent, and sees nothing of another's."""

    def __init__(self, project: Project, parent: RepoSource, timeout: float, deadline: float):
        self._project, self._timeout, self._deadline = project, timeout, deadline
        self._mark = str(parent.template)
        # An editable install would otherwise leave bytecode in the user's tree.
        variables = {_MARK: self._mark, "PYTHONDONTWRITEBYTECODE": "1"}
        self._job = Job("", "", parent, "", "", (), (), timeout, variables=variables)

    def prove(self, commit: Commit) -> None:
        """Raises LeftOut or OutOfTime, unless the commit makes a task."""
        check = taskfile.check_script(self._project, commit.hash)
        _require(self._solved(commit, check), Reason.FAILS_AFTER)
        before = self._unsolved(check)
        if not before.exit_code:
            needs_code = self._without_code(check).exit_code
            raise LeftOut(Reason.PASSES_BEFORE if needs_code else Reason.IGNORES_COPY)
        if before.exit_code in (126, 127):
            raise LeftOut(Reason.CANNOT_RUN, output_tail(before.stdout))
        # In this order, a test that fails every other time does not get through.
        if not self._unsolved(check).exit_code:
            raise LeftOut(Reason.FLAKY)
        _require(self._solved(commit, check), Reason.FLAKY)
        if self._project.has_tests(commit.parent):
            _require(self._unsolved(self._project.test), Reason.BROKEN_BEFORE)

    def _unsolved(self, command: str) -> ProcessResult:
        with self._copy() as place:
            return self._shell(place, command)

    def _solved(self, commit: Commit, check: str) -> ProcessResult:
        """The change comes after the set-up, as an agent's does."""
        with self._copy() as place:
            check_out = taskfile.check_out_script(self._project, commit.hash)
            _require(self._shell(place, check_out), Reason.NO_COPY)
            return self._shell(place, check)

    def _without_code(self, check: str) -> ProcessResult:
        with self._copy() as place:
            for path in self._project.code_in(place.folder):
                if path.is_file():
                    path.unlink()
            return self._shell(place, check)

    @contextmanager
    def _copy(self) -> Iterator[Workspace]:
        with workspace(self._job) as place:
            place.stack.callback(cleanup.end_those_with, _MARK, self._mark)
            if self._project.setup:
                _require(self._shell(place, self._project.setup), Reason.SETUP_FAILS)
            yield place

    def _shell(self, place: Workspace, command: str) -> ProcessResult:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        if (ended := place.shell(command, left)).stopped:
            raise OutOfTime if left < self._timeout else LeftOut(Reason.TIMEOUT)
        return ended


def _require(ended: ProcessResult, otherwise: Reason) -> None:
    if ended.exit_code:
        raise LeftOut(otherwise, output_tail(ended.stdout))


@dataclass(frozen=True)
class SearchLimits:
    max_commits: int
    max_tasks: int
    max_seconds: float
    timeout: float  # for one command
    chain: int  # commits in a task


@dataclass
class SearchResult:
    looked_at: int
    commits: list[Commit] = field(default_factory=list)  # that make tasks, oldest first
    left_out: Counter[Reason] = field(default_factory=Counter)
    said: dict[Reason, str] = field(default_factory=dict)  # by the newest commit with that reason
    limit: str = ""  # the option that ended the search
    interrupted: bool = False


def search(project: Project, limits: SearchLimits, tell: Callable[[str], None]) -> SearchResult:
    """Go through the history, newest first. What was found before Ctrl-C or a limit is kept."""
    deadline = time.monotonic() + limits.max_seconds
    commits = project.newest(limits.max_commits + 1)
    found = SearchResult(min(len(commits), limits.max_commits))
    if len(commits) > limits.max_commits:
        found.limit = "--max-commits"
    proven: set[bytes] = set()

    def prove(commit: Commit) -> None:
        if (edits := project.edits(commit)) in proven:
            raise LeftOut(Reason.REPEAT)
        with processes.private_folder() as scratch:
            try:
                parent = Sources(scratch).get(str(project.top), commit.parent)
                Prover(project, parent, limits.timeout, deadline).prove(commit)
            except UserError as error:
                raise LeftOut(Reason.NO_COPY, str(error)) from None
        proven.add(edits)

    tell(f"Trying the newest {plural(found.looked_at, 'commit')} in temporary copies.")
    try:
        for number, commit in enumerate(commits[: limits.max_commits], 1):
            if len(found.commits) == limits.max_tasks * limits.chain:
                found.limit = "--max-tasks"
                break
            if time.monotonic() > deadline:
                raise OutOfTime
            if reason := _obvious_reason(project, commit):
                found.left_out[reason] += 1
                continue
            subject = taskfile.prompt_of(commit).partition("\n")[0]
            subject = textwrap.shorten(subject, _SUBJECT_CHARS, placeholder="...")
            tell(f"[{number}/{found.looked_at}] {commit.short} {subject}")
            tell(f"    {_try(prove, commit, found)}")
    except OutOfTime:
        found.limit = "--max-seconds"
    except KeyboardInterrupt:
        found.limit, found.interrupted = "", True
    if untried := found.looked_at - len(found.commits) - found.left_out.total():
        found.left_out[Reason.NOT_TRIED] = untried
    return found


def _try(prove: Callable[[Commit], None], commit: Commit, found: SearchResult) -> str:
    try:
        prove(commit)
    except LeftOut as left_out:
        found.left_out[left_out.reason] += 1
        if left_out.said:
            found.said.setdefault(left_out.reason, f"{commit.short}: {left_out.said}")
        return f"left out: {left_out.reason}"
    found.commits.insert(0, commit)
    return "kept: its tests fail before it and pass after"

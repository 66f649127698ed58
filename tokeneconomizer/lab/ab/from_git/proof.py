"""Whether a commit makes a task, found by running its check in copies such as an agent gets."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from enum import StrEnum

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab import cleanup, processes
from tokeneconomizer.lab.ab.attempt import Job, Workspace, workspace
from tokeneconomizer.lab.ab.from_git import scripts, taskfile
from tokeneconomizer.lab.ab.from_git.project import Commit, Project
from tokeneconomizer.lab.ab.preflight import output_tail
from tokeneconomizer.lab.ab.sources import RepoSource, Sources
from tokeneconomizer.lab.processes import ProcessResult

_MARK = "AB_TASK_SEARCH"  # finds the processes that left their group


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
    pass


def reason_at_sight(project: Project, commit: Commit) -> Reason | None:
    """Why it makes no task, where that takes no run of the tests."""
    if len(commit.parents) != 1:
        return Reason.MERGE if commit.parents else Reason.NO_PARENT
    changes = project.changes(commit)
    if changes.submodule:
        return Reason.SUBMODULE
    if not changes.tests:
        return Reason.NO_TESTS
    if not changes.code:
        return Reason.ONLY_TESTS
    return None if taskfile.prompt_of(commit) else Reason.NO_MESSAGE


class Prover:
    """Each run has a fresh copy of the parent, so that none sees what another left."""

    def __init__(self, project: Project, timeout: float, deadline: float) -> None:
        self._project, self._timeout, self._deadline = project, timeout, deadline
        self._proven: set[bytes] = set()

    def prove(self, commit: Commit) -> None:
        """Raises LeftOut or OutOfTime, unless the commit makes a task."""
        if (edits := self._project.edits(commit)) in self._proven:
            raise LeftOut(Reason.REPEAT)
        with processes.private_folder() as scratch:
            try:
                parent = Sources(scratch).get(str(self._project.top), commit.parent)
                self._compare(parent, commit)
            except UserError as error:
                raise LeftOut(Reason.NO_COPY, str(error)) from None
        self._proven.add(edits)

    def _compare(self, parent: RepoSource, commit: Commit) -> None:
        check = scripts.check(self._project, commit.hash)
        if (after := self._solved(parent, commit, check)).exit_code:
            raise LeftOut(Reason.FAILS_AFTER, output_tail(after.stdout))
        before = self._unsolved(parent, check)
        if not before.exit_code:
            needs_code = self._without_code(parent, check).exit_code
            raise LeftOut(Reason.PASSES_BEFORE if needs_code else Reason.IGNORES_COPY)
        if before.exit_code in (126, 127):
            raise LeftOut(Reason.CANNOT_RUN, output_tail(before.stdout))
        # In this order, a test that fails every other time does not get through.
        if not self._unsolved(parent, check).exit_code:
            raise LeftOut(Reason.FLAKY)
        if (again := self._solved(parent, commit, check)).exit_code:
            raise LeftOut(Reason.FLAKY, output_tail(again.stdout))
        if self._project.has_tests(commit.parent):
            own = self._unsolved(parent, scripts.test(self._project))
            if own.exit_code:
                raise LeftOut(Reason.BROKEN_BEFORE, output_tail(own.stdout))

    def _unsolved(self, parent: RepoSource, command: str) -> ProcessResult:
        with self._copy(parent) as place:
            return self._shell(place, command)

    def _solved(self, parent: RepoSource, commit: Commit, check: str) -> ProcessResult:
        """The change comes after the set-up, as an agent's does."""
        with self._copy(parent) as place:
            self._require(place, scripts.check_out(self._project, commit.hash), Reason.NO_COPY)
            return self._shell(place, check)

    def _without_code(self, parent: RepoSource, check: str) -> ProcessResult:
        with self._copy(parent) as place:
            for path in self._project.code_in(place.folder):
                if path.is_file():
                    path.unlink()
            return self._shell(place, check)

    @contextmanager
    def _copy(self, parent: RepoSource) -> Iterator[Workspace]:
        mark = str(parent.template)
        # An editable install would otherwise leave bytecode in the user's tree.
        variables = {_MARK: mark, "PYTHONDONTWRITEBYTECODE": "1"}
        job = Job("", "", parent, "", "", (), (), self._timeout, variables=variables)
        with workspace(job) as place:
            place.stack.callback(cleanup.end_those_with, _MARK, mark)
            if setup := scripts.setup(self._project):
                self._require(place, setup, Reason.SETUP_FAILS)
            yield place

    def _require(self, place: Workspace, command: str, otherwise: Reason) -> None:
        if (ended := self._shell(place, command)).exit_code:
            raise LeftOut(otherwise, output_tail(ended.stdout))

    def _shell(self, place: Workspace, command: str) -> ProcessResult:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise OutOfTime
        job = replace(place.job, timeout=min(self._timeout, left))
        ended = replace(place, job=job).shell(command)
        if ended.stopped:
            raise OutOfTime if left < self._timeout else LeftOut(Reason.TIMEOUT)
        return ended

"""The user's repository and its commits, which are only ever read."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.ab.sources import run_git

_TEST_FOLDERS = (
    *("[Tt]est", "[Tt]ests", "spec", "__tests__"),
    *("testdata", "fixtures", "__fixtures__", "__snapshots__", "__mocks__"),
)
_TEST_NAMES = (
    *("test.*", "tests.*", "test_*", "*[._]test.*", "*[._]spec.*", "*Test.*", "*Tests.*"),
    *("conftest.py", "pytest.ini", "jest.config.*", "vitest.config.*", ".mocharc*"),
)
_NO_TESTS = (":!.github", ":!requirements")  # Their test.yml and tests.txt are not tests.


@dataclass(frozen=True)
class Commit:
    hash: str
    parents: Sequence[str]
    message: str

    @property
    def short(self) -> str:
        return self.hash[:10]

    @property
    def parent(self) -> str:
        return self.parents[0]


@dataclass(frozen=True)
class Project:
    top: Path
    objects: str  # git's folder of them
    subfolder: str  # where the commands run; empty at the top
    test_files: Sequence[str]  # pathspecs, as globs
    test: str  # a script, run from the top
    setup: str  # the same, or empty

    def newest(self, limit: int) -> list[Commit]:
        """The commits that touch the subfolder. Each comes before its ancestors."""
        within = (
            ["--full-history", "--", f":(literal){self.subfolder}"] if self.subfolder else ["--"]
        )
        options = ("--topo-order", f"--max-count={limit}", "--encoding=UTF-8")
        listed = _read(self.top, "rev-list", *options, "--format=%P%n%B%x00", "HEAD", *within)
        commits = []
        for record in listed.decode(errors="replace").split("\0\n")[:-1]:
            header, parents, message = record.split("\n", 2)
            commits.append(Commit(header.removeprefix("commit "), parents.split(), message))
        return commits

    def changes(self, commit: Commit, *pathspecs: str) -> set[str]:
        """A line for each changed file, which starts with its old and its new mode."""
        diff = ("diff-tree", "-r", "--ignore-submodules=none", commit.parent, commit.hash, "--")
        return set(os.fsdecode(_read(self.top, "--glob-pathspecs", *diff, *pathspecs)).splitlines())

    def edits(self, commit: Commit) -> bytes:
        """The changed files and lines without their spaces, which a cherry-pick shares."""
        diff = _read(self.top, "diff-tree", "-p", "-U0", commit.parent, commit.hash)
        lines = [line for line in diff.split(b"\n") if line.startswith((b"diff ", b"+", b"-"))]
        return b"".join(b"".join(lines).split())

    def has_tests(self, commit: str) -> bool:
        search = ("--glob-pathspecs", "grep", "--quiet", "-G", "-e", ".", commit)
        return run_git(self.top, *search, "--", *self.test_files).returncode == 0

    def code_in(self, copy: Path) -> list[Path]:
        """The tracked files of a copy that are not tests."""
        listing = ("--glob-pathspecs", "ls-files", "-z", "--")
        every = set(_read(copy, *listing).split(b"\0"))
        tests = set(_read(copy, *listing, *self.test_files).split(b"\0"))
        return [copy / os.fsdecode(name) for name in every - tests]

    def cautions(self) -> list[str]:
        found = []
        if self.subfolder:
            found.append(f"Only commits that touch {self.subfolder} count, and commands run there.")
        if run_git(self.top, "status", "--porcelain", "-uno").stdout:
            found.append("Uncommitted changes play no part in the tasks.")
        if _line(self.top, "rev-parse", "--is-shallow-repository") == "true":
            found.append("This clone is shallow; `git fetch --unshallow` brings more commits.")
        if (self.top / ".gitmodules").exists():
            found.append("The copies lack the submodules, unless --setup fetches them.")
        return found


def find(folder: Path, test: str, setup: str, globs: Sequence[str]) -> Project:
    """`globs` name more test files, from the top; with a leading ! they name files that are not."""
    if run_git(folder, "rev-parse", "--show-toplevel").returncode:
        raise UserError(f"{folder} is not in a git working tree; run this in your project")
    top = Path(_line(folder, "rev-parse", "--show-toplevel"))
    if run_git(top, "rev-parse", "--verify", "-q", "HEAD").returncode:
        raise UserError(f"{top} has no commits yet")
    if run_git(top, "config", "--get-regexp", r"^remote\..*\.promisor$", "true").stdout:
        raise UserError(f"{top} is a partial clone, which lacks old files; use a full clone")
    test_files = [
        *(f"**/{name}/**" for name in _TEST_FOLDERS),
        *(f"**/{name}" for name in _TEST_NAMES),
        *_NO_TESTS,
        *(f":{glob}" if glob.startswith("!") else glob for glob in globs),
    ]
    objects = str(top / _line(top, "rev-parse", "--git-path", "objects"))
    subfolder = _line(folder, "rev-parse", "--show-prefix")
    if subfolder:
        enter = f"cd {shlex.quote('./' + subfolder)} || exit\n"
        test, setup = enter + test, setup and enter + setup
    return Project(top, objects, subfolder, test_files, test, setup)


def _line(folder: Path, *arguments: str) -> str:
    return os.fsdecode(_read(folder, *arguments)).removesuffix("\n")


def _read(folder: Path, *arguments: str) -> bytes:
    # A copy would lack the replacements.
    done = run_git(folder, "--no-replace-objects", *arguments)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()
        raise UserError(f"git could not read {folder}: {said}")
    return done.stdout

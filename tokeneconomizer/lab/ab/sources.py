"""Fresh clones at one commit. The user's repository is only ever read."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.lab.ab.tasks import is_url

BRANCH = "main"
# Set inside a git hook or alias, these would turn every git command to the user's repository.
GIT_REDIRECTS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    "GIT_OBJECT_DIRECTORY",
)


@dataclass(frozen=True)
class RepoSource:
    repo: str
    commit: str
    template: Path  # It has no later commit, which might hold the answer.
    dirty: bool

    @property
    def name(self) -> str:
        return self.repo.rstrip("/").rpartition("/")[2].removesuffix(".git") or "repo"

    def read(self, path: str) -> str:
        """A file of the commit. Empty if it has none."""
        shown = run_git(self.template, "--git-dir=.", "show", f"{self.commit}:{path}")
        return shown.stdout.decode(errors="replace")

    def clone(self, folder: Path) -> None:
        options = ("--quiet", "--no-hardlinks", "--origin", "origin", "--branch", BRANCH)
        _git(folder.parent, "clone", *options, str(self.template), str(folder))
        _git(folder, "remote", "remove", "origin")
        # The reflog names the template's folder, and the templates of later commits lie beside it.
        shutil.rmtree(folder / ".git" / "logs", ignore_errors=True)


class Sources:
    """Prepares each repository and commit once, under `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._mirrors: dict[str, Path] = {}
        self._known: dict[tuple[str, str], RepoSource] = {}

    def get(self, repo: str, commit: str) -> RepoSource:
        if (repo, commit) not in self._known:
            local = self._mirror(repo) if is_url(repo) else _top_of(repo)
            pinned = _resolve(local, commit or "HEAD", repo)
            template = self._scratch / f"template-{len(self._known)}"
            _git(self._scratch, "init", "--quiet", "--bare", str(template))
            wanted = f"{pinned}:refs/heads/{BRANCH}"
            fetch = ("-c", "protocol.version=2", "fetch", "--quiet", "--update-shallow")
            _git(template, "--git-dir=.", *fetch, str(local), wanted)
            dirty = not commit and bool(run_git(local, "status", "--porcelain", "-uno").stdout)
            self._known[repo, commit] = RepoSource(repo, pinned, template, dirty)
        return self._known[repo, commit]

    def _mirror(self, url: str) -> Path:
        if url not in self._mirrors:
            folder = self._scratch / f"mirror-{len(self._mirrors)}"
            _git(self._scratch, "clone", "--quiet", "--bare", "--", url, str(folder))
            self._mirrors[url] = folder
        return self._mirrors[url]


def changes(clone: Path, commit: str) -> bytes:
    """What a run did to the clone: the files that it touched, and the diff of the tracked ones."""
    if not (clone / ".git").exists():
        return b""
    diff = run_git(clone, "diff", "--no-ext-diff", "--no-color", commit, "--")
    return run_git(clone, "status", "--porcelain").stdout + diff.stdout


def _top_of(repo: str) -> Path:
    if not os.path.isdir(repo):
        raise UserError(f"{repo} is not a folder; `repo` is relative to the task file")
    found = run_git(Path(repo), "rev-parse", "--show-cdup")
    if found.returncode:
        said = found.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UserError(f"{repo} is not a git repository that can be cloned ({said})")
    if up := found.stdout.strip():
        top = os.path.normpath(os.path.join(repo, os.fsdecode(up)))
        raise UserError(f"{repo} is only a folder of the repository {top}; name that one")
    return Path(repo)


def _resolve(local: Path, commit: str, repo: str) -> str:
    found = run_git(
        local, "rev-parse", "--verify", "-q", "--end-of-options", f"{commit}^{{commit}}"
    )
    if found.returncode:
        raise UserError(f"{repo} has no commit {commit}; name one that it has")
    return found.stdout.decode().strip()


def _git(folder: Path, *arguments: str) -> None:
    if (done := run_git(folder, *arguments)).returncode:
        raise UserError(f"git could not clone: {done.stderr.decode(errors='replace').strip()}")


def run_git(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    """This bypasses `processes`, since git needs the terminal to ask for a password."""
    if not shutil.which("git"):
        raise UserError("`git` is not on PATH; install it")
    environment = {k: v for k, v in os.environ.items() if k not in GIT_REDIRECTS}
    return subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=environment | {"GIT_OPTIONAL_LOCKS": "0"},  # or `status` rewrites the index
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )

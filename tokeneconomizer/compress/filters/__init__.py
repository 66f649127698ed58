"""The built-in filters, and which output each is for. Only the one that is needed is imported."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Protocol

    from tokeneconomizer.compress.run import Run, Short

    class Filter(Protocol):
        """A module of this package, or a TOML file of ../rules."""

        def shorten(self, run: Run) -> Short | None:
            """None for output that it does not recognise. A line that it does not know stays."""


class Use:
    """When a filter is tried.

    `commands` are programs, or programs with a subcommand, between commas. Behind a task runner
    such as `make`, the filter is tried on output that holds one of `marks`. `toml` says that it
    is a file of ../rules.
    """

    def __init__(self, commands: str = "", *marks: str, toml: bool = False) -> None:
        self.commands, self.marks, self.toml = commands.split(", ") if commands else [], marks, toml


FILTERS = {
    "git-status": Use("git status"),
    "git-diff": Use("git diff"),
    "git-log": Use("git log, git show"),
    "git-sync": Use("git push, git pull, git fetch, git clone, git commit, git merge", toml=True),
    "pytest": Use("pytest", "test session starts", "%]\n", "short test summary info"),
    "unittest": Use("unittest", "-\nRan "),
    "cargo": Use(
        "cargo test, cargo nextest, cargo build, cargo check, cargo clippy, cargo install",
        "\ntest result: ",
        " Nextest run ID ",
        "    Finished `",
        "error: could not compile `",
    ),
    "go": Use("go test, go build, go vet, go install", "ok  \t", "FAIL\t"),
    "jest": Use("jest", "Test Suites: "),
    "vitest": Use("vitest", " Test Files "),
    "mocha": Use("mocha", " passing ("),
    "node-test": Use("node --test", "\n# duration_ms ", "\nℹ duration_ms "),
    "ctest": Use("ctest", "% tests passed"),
    "ruff": Use("ruff check", " errors.\n", " error.\n", " fixable with "),
    "mypy": Use("mypy", " source file"),
    "eslint": Use("eslint", " problems (", " problem ("),
    "tsc": Use("tsc", "error TS"),
    "npm-install": Use(
        "npm install, npm i, npm ci, pnpm install, pnpm i, pnpm add",
        " looking for funding",
        toml=True,
    ),
    "npm-build": Use("vite, webpack", " modules transformed", "\nwebpack ", toml=True),
    "pip": Use(
        "pip install, pip download, pip wheel",
        "Successfully installed ",
        "Requirement already satisfied: ",
        toml=True,
    ),
    "uv": Use("uv sync, uv add, uv remove, uv lock, uv pip, uv tool", toml=True),
    "apt": Use("apt, apt-get", toml=True),
    "brew": Use("brew install, brew reinstall, brew upgrade", toml=True),
    "c-build": Use(
        "make, gmake, cmake, ninja, gcc, g++, cc, c++, clang, clang++", ": warning: ", "] Building "
    ),
    "docker": Use("docker build, docker buildx", "[internal] load build definition"),
    "curl": Use("curl"),
    # For output of any command; attempt.py says when.
    "json": Use(),
    "listing": Use(),
    "logs": Use(),
}


def load(name: str) -> Filter:
    if FILTERS[name].toml:
        from tokeneconomizer.compress import rulefiles

        return rulefiles.built_in(name)
    module: Filter = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["shorten"])
    return module

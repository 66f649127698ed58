"""The built-in filters, and which output each is for. Only the one that is needed is imported."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType

from tokeneconomizer.output import rulefiles, select
from tokeneconomizer.output.rule import Rule, RuleSet
from tokeneconomizer.output.shell.command import ShellLine, Simple


class FilterSpec:
    """What a filter needs: when it is tried, and what may be done with its result.

    `commands` are programs, or programs with a subcommand, between commas. Behind a task runner
    such as `make`, the filter is tried on output that holds one of `marks`. A filter that `claims`
    a line and its output is the only built-in one tried on it. A `general` one is tried where no
    other applies, and on a failure that is still too long. `never_cut` is for data, which is
    whole or untouched. A filter that works `alone` cannot tell its tool's lines from another
    step's. One for `patches` is the only kind that sees a diff.
    `toml` says that the filter is a file of ../rules.
    """

    def __init__(
        self,
        commands: str = "",
        *marks: str,
        toml: bool = False,
        claims: Callable[[ShellLine, str], bool] | None = None,
        general: bool = False,
        never_cut: bool = False,
        alone: bool = False,
        patches: bool = False,
    ) -> None:
        self.commands, self.marks, self.toml = commands.split(", ") if commands else [], marks, toml
        self.claims, self.general, self.never_cut = claims, general, never_cut
        self.alone, self.patches = alone, patches


FILTERS = {
    "git-status": FilterSpec("git status", alone=True),
    "git-diff": FilterSpec("git diff", never_cut=True, patches=True),
    "git-log": FilterSpec("git log, git show", never_cut=True, patches=True),
    "git-sync": FilterSpec(
        "git push, git pull, git fetch, git clone, git commit, git merge", toml=True
    ),
    "mise": FilterSpec("mise", "] Finished in ", "] $ "),  # before the tools that it runs
    "bun": FilterSpec("bun test", " pass\n"),
    "playwright": FilterSpec("playwright", " › "),
    "lint-staged": FilterSpec("lint-staged", "[STARTED] Running tasks for ", toml=True),
    "pytest": FilterSpec("pytest", "test session starts", "%]\n", "short test summary info"),
    "unittest": FilterSpec("unittest", "-\nRan "),
    "cargo": FilterSpec(
        "cargo test, cargo nextest, cargo build, cargo check, cargo clippy, cargo install",
        "\ntest result: ",
        " Nextest run ID ",
        "    Finished `",
        "error: could not compile `",
    ),
    "go": FilterSpec("go test, go build, go vet, go install", "ok  \t", "FAIL\t"),
    "jest": FilterSpec("jest", "Test Suites: "),
    "vitest": FilterSpec("vitest", " Test Files "),
    "mocha": FilterSpec("mocha", " passing ("),
    "node-test": FilterSpec("node --test", "\n# duration_ms ", "\nℹ duration_ms "),
    "ctest": FilterSpec("ctest", "% tests passed"),
    "ticks": FilterSpec("", "✓ ", "✔ ", "✅ "),  # after the runners that it would take for a script
    "rspec": FilterSpec("rspec", " examples, "),
    "phpunit": FilterSpec("phpunit", " by Sebastian Bergmann"),
    "maven": FilterSpec("mvn, mvnw", "[INFO] BUILD "),
    "gradle": FilterSpec("gradle, gradlew", " actionable task"),
    "dotnet": FilterSpec("dotnet build, dotnet test, dotnet publish, dotnet pack", " Warning(s)\n"),
    "terraform": FilterSpec("terraform, tofu", ": Refreshing state... ["),
    "gh-run": FilterSpec("gh run"),
    "gh-checks": FilterSpec("gh pr"),
    "npm-publish": FilterSpec("npm publish, npm pack", "Tarball Contents"),
    "ruff": FilterSpec("ruff check", " errors.\n", " error.\n", " fixable with "),
    "mypy": FilterSpec("mypy", " source file"),
    "eslint": FilterSpec("eslint", " problems (", " problem ("),
    "tsc": FilterSpec("tsc", "error TS"),
    "npm-install": FilterSpec(
        "npm install, npm i, npm ci, pnpm install, pnpm i, pnpm add",
        " looking for funding",
        toml=True,
    ),
    "npm-build": FilterSpec("vite, webpack", " modules transformed", "\nwebpack ", toml=True),
    "pip": FilterSpec(
        "pip install, pip download, pip wheel",
        "Successfully installed ",
        "Requirement already satisfied: ",
        toml=True,
    ),
    "uv": FilterSpec("uv sync, uv add, uv remove, uv lock, uv pip, uv tool", toml=True),
    "apt": FilterSpec("apt, apt-get", toml=True),
    "brew": FilterSpec("brew install, brew reinstall, brew upgrade", toml=True),
    "c-build": FilterSpec(
        "make, gmake, cmake, ninja, gcc, g++, cc, c++, clang, clang++", ": warning: ", "] Building "
    ),
    "docker": FilterSpec("docker build, docker buildx", "[internal] load build definition"),
    "curl": FilterSpec("curl", never_cut=True, alone=True),
    "json": FilterSpec(
        claims=lambda line, text: select.is_json(text) and not select.is_search(line),
        never_cut=True,
    ),
    "listing": FilterSpec(claims=lambda line, _: select.is_search(line), never_cut=True),
    "logs": FilterSpec(general=True),
}
GENERAL = [name for name, use in FILTERS.items() if use.general]
_CLAIMS = {name: use.claims for name, use in FILTERS.items() if use.claims}
_BY_COMMAND = {command: name for name, use in FILTERS.items() for command in use.commands}
_MARKS = [(mark, name) for name, use in FILTERS.items() for mark in use.marks]


def by_claim(line: ShellLine, text: str) -> str | None:
    return next((name for name, claims in _CLAIMS.items() if claims(line, text)), None)


def by_command(simple: Simple) -> str | None:
    return _BY_COMMAND.get(simple.name) or _BY_COMMAND.get(simple.program)


def by_content(text: str) -> list[str]:
    return [*dict.fromkeys([name for mark, name in _MARKS if mark in text])]


@cache
def load(name: str) -> ModuleType | RuleSet:
    """Its `shorten(run)` is None for output that it does not recognise. Unknown lines stay."""
    if FILTERS[name].toml:
        return RuleSet([Rule(*rule) for rule in rulefiles.built_in_tables(name)])
    return import_module(f"{__name__}.{name.replace('-', '_')}")

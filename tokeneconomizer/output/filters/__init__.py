"""The built-in filters, and which output each is for. Only the one that is needed is imported."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType

from tokeneconomizer.output import rulefiles, select
from tokeneconomizer.output.rule import Rule, RuleSet
from tokeneconomizer.output.shell.command import Line, Simple


class Use:
    """What a filter needs: when it is tried, and what may be done with its result.

    `commands` are programs, or programs with a subcommand, between commas. Behind a task runner
    such as `make`, the filter is tried on output that holds one of `marks`. A filter that `claims`
    a line and its output is the only built-in one tried on it. A `general` one is tried where no
    other has a say, and on a failure that is still too long. `never_cut` is for data, which is
    whole or untouched. A filter that works `alone` cannot tell its tool's lines from another
    step's. One for `patches` is the only kind that sees a diff.
    `toml` says that the filter is a file of ../rules.
    """

    def __init__(
        self,
        commands: str = "",
        *marks: str,
        toml: bool = False,
        claims: Callable[[Line, str], bool] | None = None,
        general: bool = False,
        never_cut: bool = False,
        alone: bool = False,
        patches: bool = False,
    ) -> None:
        self.commands, self.marks, self.toml = commands.split(", ") if commands else [], marks, toml
        self.claims, self.general, self.never_cut = claims, general, never_cut
        self.alone, self.patches = alone, patches


FILTERS = {
    "git-status": Use("git status", alone=True),
    "git-diff": Use("git diff", never_cut=True, patches=True),
    "git-log": Use("git log, git show", never_cut=True, patches=True),
    "git-sync": Use("git push, git pull, git fetch, git clone, git commit, git merge", toml=True),
    "mise": Use("mise", "] Finished in ", "] $ "),  # before the tools that it runs
    "bun": Use("bun test", " pass\n"),
    "playwright": Use("playwright", " › "),
    "lint-staged": Use("lint-staged", "[STARTED] Running tasks for ", toml=True),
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
    "ticks": Use("", "✓ ", "✔ ", "✅ "),  # after the runners that it would take for a script
    "rspec": Use("rspec", " examples, "),
    "phpunit": Use("phpunit", " by Sebastian Bergmann"),
    "maven": Use("mvn, mvnw", "[INFO] BUILD "),
    "gradle": Use("gradle, gradlew", " actionable task"),
    "dotnet": Use("dotnet build, dotnet test, dotnet publish, dotnet pack", " Warning(s)\n"),
    "terraform": Use("terraform, tofu", ": Refreshing state... ["),
    "gh-run": Use("gh run"),
    "gh-checks": Use("gh pr"),
    "npm-publish": Use("npm publish, npm pack", "Tarball Contents"),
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
    "curl": Use("curl", never_cut=True, alone=True),
    "json": Use(
        claims=lambda line, text: select.is_json(text) and not select.is_search(line),
        never_cut=True,
    ),
    "listing": Use(claims=lambda line, _: select.is_search(line), never_cut=True),
    "logs": Use(general=True),
}
GENERAL = [name for name, use in FILTERS.items() if use.general]


def by_claim(line: Line, text: str) -> str | None:
    claiming = (name for name, use in FILTERS.items() if use.claims and use.claims(line, text))
    return next(claiming, None)


def by_command(simple: Simple) -> str | None:
    for name, use in FILTERS.items():
        if simple.name in use.commands or simple.program in use.commands:
            return name
    return None


def by_content(text: str) -> list[str]:
    return [name for name, use in FILTERS.items() if any(mark in text for mark in use.marks)]


def load(name: str) -> ModuleType | RuleSet:
    """Its `shorten(run)` is None for output that it does not recognise. Unknown lines stay."""
    if FILTERS[name].toml:
        return RuleSet([Rule(*rule) for rule in rulefiles.built_in_tables(name)])
    return import_module(f"{__name__}.{name.replace('-', '_')}")

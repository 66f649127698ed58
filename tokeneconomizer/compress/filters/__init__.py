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

    `commands` are programs, or programs with a subcommand. Behind a task runner such as `make`,
    it is tried on output that holds one of `marks`. `toml` says that it is a file of ../rules.
    """

    def __init__(self, *commands: str, marks: tuple[str, ...] = (), toml: bool = False) -> None:
        self.commands, self.marks, self.toml = commands, marks, toml


FILTERS = {
    "git-status": Use("git status"),
    "pytest": Use("pytest", marks=("test session starts", "%]\n", "short test summary info")),
}


def load(name: str) -> Filter:
    module: Filter = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["shorten"])
    return module

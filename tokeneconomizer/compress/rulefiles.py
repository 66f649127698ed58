"""Finding the TOML filters: the built-in ones, the user's, and a trusted project's."""

from __future__ import annotations

import os

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tokeneconomizer.base.jsonlite import Json
    from tokeneconomizer.compress.rule import Rule
    from tokeneconomizer.compress.run import Run, Short

IN_PROJECT = os.path.join(".tokeneconomizer", "filters.toml")


def user_file() -> str:
    return os.path.join(paths.home(), "filters.toml")


def built_in_file(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), "rules", f"{name}.toml")


def project_file(folder: str) -> str | None:
    """The nearest one at or above `folder`, within its repository."""
    while folder:
        if os.path.isfile(path := os.path.join(folder, IN_PROJECT)):
            return path
        if os.path.exists(os.path.join(folder, ".git")) or os.path.dirname(folder) == folder:
            break
        folder = os.path.dirname(folder)
    return None


def of_user(project: str) -> tuple[list[Rule], tuple[str, str] | None]:
    """The rules in force, the project's first, and the fault of a file that had to be skipped."""
    rules: list[Rule] = []
    fault = None
    if path := project_file(project):
        from tokeneconomizer.compress import trust

        try:
            if (text := trust.trusted_text(path)) is not None:
                rules += _rules(f"filters.{trust.digest(path)[:16]}", path, text)
        except UserError as error:
            fault = ("filters_invalid", str(error))
    if os.path.isfile(path := user_file()):
        try:
            rules += _rules("filters", path, files.read_user_text(path))
        except UserError as error:
            fault = ("filters_invalid", str(error))
    return rules, fault


class BuiltIn:
    """A file of rules/ as a filter: the first of its rules that applies."""

    def __init__(self, rules: list[Rule]) -> None:
        self._rules = rules

    def shorten(self, run: Run) -> Short | None:
        from tokeneconomizer.compress.select import runs_tasks

        for rule in self._rules:
            if (runs_tasks(run.command) or rule.matches(run.command)) and rule.applies(run):
                return rule.shorten(run)
        return None


def built_in(name: str) -> BuiltIn:
    path = built_in_file(name)
    return BuiltIn(_rules(f"rules.{name}", path, files.read_user_text(path), validate=False))


def _rules(note: str, path: str, text: str, *, validate: bool = True) -> list[Rule]:
    from tokeneconomizer.compress.rule import Rule
    from tokeneconomizer.settings import checked

    tables = checked.once(note, path, text, _validated if validate else _parsed)
    return [Rule(name, table) for name, table in tables.items()]


def _validated(path: str, text: str) -> Json:
    from tokeneconomizer.compress import ruleformat

    return {name: table.fields() for name, table in ruleformat.parse(path, text).items()}


def _parsed(_path: str, text: str) -> Json:
    """Without pydantic's import: the test suite validates the built-in files."""
    import tomllib

    return dict(tomllib.loads(text)["filters"])

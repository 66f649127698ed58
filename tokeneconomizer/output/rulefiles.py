"""Finding the TOML filters: the built-in ones, the user's, and a trusted project's."""

import os

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.output import trust
from tokeneconomizer.settings import checked

IN_PROJECT = os.path.join(".tokeneconomizer", "filters.toml")


def user_file() -> str:
    return os.path.join(paths.home(), "filters.toml")


def built_in_file(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), "rules", f"{name}.toml")


def project_file(folder: str) -> str | None:
    """The nearest one at or above `folder`, within its repository."""
    top = paths.checkout_of(folder)
    places = (os.path.join(f, IN_PROJECT) for f in paths.upwards(folder) if f.startswith(top))
    return next(filter(os.path.isfile, places), None)


def users_tables(project: str) -> tuple[list[tuple[str, Json]], tuple[str, str] | None]:
    """The rules in force, the project's first, and the fault of a file that had to be skipped."""
    rules: list[tuple[str, Json]] = []
    fault = None
    if path := project_file(project):
        try:
            if (text := trust.trusted_text(path)) is not None:
                note = f"filters.{trust.digest(path)[:16]}"
                rules += checked.once(note, path, text, _validated).items()
        except UserError as error:
            fault = ("filters_invalid", str(error))
    if os.path.isfile(path := user_file()):
        try:
            rules += checked.once("filters", path, files.read_user_text(path), _validated).items()
        except UserError as error:
            fault = ("filters_invalid", str(error))
    return rules, fault


def built_in_tables(name: str) -> list[tuple[str, Json]]:
    """Like a module's bytecode, the parsed file is cached on disk: `tomllib` is slow to import."""
    path = built_in_file(name)
    return list(checked.once(f"rules.{name}", path, files.read_user_text(path), _parsed).items())


def _validated(path: str, text: str) -> Json:
    from tokeneconomizer.output import ruleformat

    return {name: table.fields() for name, table in ruleformat.parse(path, text).items()}


def _parsed(_path: str, text: str) -> Json:
    """Without pydantic's import: the test suite validates the built-in files."""
    import tomllib

    return dict(tomllib.loads(text)["filters"])

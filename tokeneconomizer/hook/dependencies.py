"""Whether a built environment has what this version needs. environment.py installs what it lacks.

Each session's start asks this, and so does without the slow imports of the build.
"""

import os
import tomllib

from tokeneconomizer.base import paths, process

INSTALLED, FAILURE = "requirements.txt", "failure"  # in the environment's folder


def outdated() -> str:
    """The environment that this process runs in, if an update has brought other dependencies."""
    folder = process.built_environment()
    return folder if folder and missing(folder) else ""


def is_being_renewed() -> bool:
    folder = outdated()
    return bool(folder) and not os.path.exists(os.path.join(folder, FAILURE))


def missing(folder: str | os.PathLike[str]) -> list[str]:
    """The dependencies that were never installed. Two versions share them during an update."""
    with open(os.path.join(paths.plugin_root(), "pyproject.toml"), "rb") as file:
        wanted: list[str] = tomllib.load(file)["project"]["dependencies"]
    present = installed(folder)
    return [line for line in wanted if line not in present]


def installed(folder: str | os.PathLike[str]) -> list[str]:
    listed = os.path.join(folder, INSTALLED)
    # The set-up of 0.1.0 wrote its list first, and the note only once it had succeeded.
    if not (os.path.exists(os.path.join(folder, "python")) and os.path.exists(listed)):
        return []
    with open(listed, encoding="utf-8") as file:
        return file.read().splitlines()

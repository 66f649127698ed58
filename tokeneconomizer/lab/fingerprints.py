"""What a run was made with, to tell whether two runs can be compared."""

import hashlib
import inspect
import os
import platform
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType

import orjson

from tokeneconomizer import __version__
from tokeneconomizer.base import paths

SHOWN = 12  # hex digits of a fingerprint in a report


def of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def of_value(value: object) -> str:
    """The order of a JSON object's keys does not matter."""
    return of_bytes(orjson.dumps(value, option=orjson.OPT_SORT_KEYS))


def of_file(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_modules(modules: Iterable[ModuleType]) -> str:
    """It covers the modules' source and word lists, so that it changes whenever a scorer does."""
    sources = {}
    for module in modules:
        sources[module.__name__] = of_file(path := Path(inspect.getfile(module)))
        if (word_lists := path.with_suffix(".txt")).exists():
            sources[f"{module.__name__}.txt"] = of_file(word_lists)
    return of_value(sources)


@cache
def build() -> str:
    """It covers the package and its hooks on disk, and is equal for a checkout and its wheel."""
    package, hooks = Path(paths.PACKAGE), Path(paths.plugin_root(), "hooks")
    found = {
        path.relative_to(folder.parent).as_posix(): of_file(path)
        for folder in (package, hooks)
        for path in folder.rglob("*")
        if path.suffix in (".py", ".toml", ".txt", ".sh", ".js", ".json")
        and path.relative_to(folder).parts[0] != "plugin"
    }
    return of_value(found)


def environment() -> dict[str, str | int | None]:
    """The machine, without its name or its user's."""
    return {
        "tokeneconomizer": __version__,
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
        "cores": os.cpu_count(),
    }


def _processor() -> str | None:
    try:
        for line in Path("/proc/cpuinfo").read_text("utf-8").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    except OSError:
        pass
    return platform.processor() or None

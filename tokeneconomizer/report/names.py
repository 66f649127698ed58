"""Short names for the rows of a table."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable

_MOST_PARTS = 4


def folder(path: str) -> str:
    """A project, by the last part of its path."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path


def distinct(names: Iterable[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """Each name's short form, or the whole name where another has the same short form."""
    short = {name: shorten(name) for name in names}
    taken = Counter(short.values())
    return {name: label if taken[label] == 1 else name for name, label in short.items()}


def projects(paths: Collection[str]) -> dict[str, str]:
    """Each project by its last part, or by as many as tell it from the others."""

    def ending(path: str, length: int) -> str:
        return "/".join(re.split(r"[/\\]", path.rstrip("/\\"))[-length:]) or path

    labels: dict[str, str] = {}
    for length in range(1, _MOST_PARTS + 1):
        taken = Counter(ending(path, length) for path in paths)
        labels = {p: ending(p, length) for p in paths if taken[ending(p, length)] == 1} | labels
    return {path: labels.get(path, path) for path in paths}

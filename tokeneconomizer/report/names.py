"""Short names for the rows of a table."""

import re
from collections import Counter
from collections.abc import Callable, Iterable


def folder(path: str) -> str:
    """A project, by the last part of its path."""
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path


def distinct(names: Iterable[str], shorten: Callable[[str], str]) -> dict[str, str]:
    """Each name's short form, or the whole name where another has the same short form."""
    short = {name: shorten(name) for name in names}
    taken = Counter(short.values())
    return {name: label if taken[label] == 1 else name for name, label in short.items()}

"""Plain values: a class for immutable ones, and readers of the JSON that another program wrote.

In such JSON, a value of the wrong type reads as empty.
"""

from __future__ import annotations

from tokeneconomizer.base.jsonlite import Json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self


def text(value: object) -> str:
    """Always valid Unicode."""
    if not isinstance(value, str):
        return ""
    return value if value.isascii() else value.encode(errors="replace").decode()


def texts(value: object) -> list[str]:
    return [text(item) for item in value] if isinstance(value, list) else []


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def number(value: object) -> float | None:
    """Finite, and not below zero."""
    if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 2**53:
        return value
    return None


def moment(value: object) -> float | None:
    """Epoch seconds that every platform's calendar can show."""
    seconds = number(value)
    return seconds if seconds and seconds < 2**34 else None


class Frozen:
    """An immutable value for the hook's entry path, which cannot afford to import `dataclasses`.

    A subclass declares its fields as class attributes, with their defaults.
    """

    def __init__(self, **fields: object) -> None:
        kind = type(self)
        for name in fields:
            if not hasattr(kind, name):
                raise TypeError(f"{kind.__name__} has no field {name}")
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        Frozen.__init__(copy, **changes)
        return copy

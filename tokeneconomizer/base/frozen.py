"""An immutable value for the hook's entry path, which cannot afford to import `dataclasses`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self


class Frozen:
    """A subclass declares its fields as class attributes, with their defaults."""

    def __init__(self, **fields: object) -> None:
        if unknown := [name for name in fields if not hasattr(type(self), name)]:
            raise TypeError(f"{type(self).__name__} has no field {unknown[0]}")
        vars(self).update(fields)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        copy = object.__new__(type(self))
        Frozen.__init__(copy, **{**vars(self), **changes})
        return copy

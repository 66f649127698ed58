"""Reading JSON that another program wrote: a value of the wrong type reads as empty."""

from __future__ import annotations

from tokeneconomizer.base.jsonlite import Json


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

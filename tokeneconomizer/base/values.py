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

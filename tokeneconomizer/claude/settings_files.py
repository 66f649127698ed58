"""The one reader of Claude Code's own JSON files: lenient for looking, exact for writing back."""

import os

from tokeneconomizer.base import files, jsonlite
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import decode
from tokeneconomizer.base.values import table

_MAX_READ_BYTES, _MAX_REWRITTEN_BYTES = 200_000_000, 20_000_000


def text(path: str | os.PathLike[str]) -> str:
    """Empty for a file that cannot be read. A stray byte hides nothing else that it says."""
    if not os.path.isfile(path):
        return ""
    try:
        return files.read_user_text(path, _MAX_READ_BYTES, "replace")
    except UserError:
        return ""


def parse(written: str) -> Json:
    """Empty for what is not a JSON object."""
    return table(jsonlite.parsed(written))


def read(path: str | os.PathLike[str]) -> Json:
    return parse(text(path))


def exact_text(path: str) -> str | None:
    """With its BOM and line endings, or None where there is no file."""
    try:
        with open(path, "rb") as file:
            data = file.read(_MAX_REWRITTEN_BYTES + 1)
        if len(data) > _MAX_REWRITTEN_BYTES:
            raise untouched(path, f"is larger than the limit of {_MAX_REWRITTEN_BYTES:,} bytes")
        return data.decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise untouched(path, "is not UTF-8 text") from None


def parse_exactly(path: str, written: str | None) -> Json:
    """Refuses all that would be lost or changed in writing the object back."""
    import json  # it names the place of an error, and hooks, which only look, cannot afford it

    try:
        content = json.loads(
            decode((written or "").encode()).rstrip() or "{}",
            object_pairs_hook=_without_repeats,
            parse_constant=_refuse,
        )
    except (ValueError, RecursionError) as error:
        raise untouched(path, f"is not valid JSON ({error})") from None
    if not isinstance(content, dict):
        raise untouched(path, "does not hold a JSON object")
    return content


def untouched(path: str, problem: str) -> UserError:
    return UserError(f"{path} {problem}. It is untouched: fix it and try again.")


def _without_repeats(pairs: list[tuple[str, object]]) -> Json:
    content: Json = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f'"{key}" is set twice')
        content[key] = value
    return content


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is no JSON value")

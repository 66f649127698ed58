"""The one reader of TOML files that people write: errors name the file, line and key."""

import difflib
import os
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator
from pydantic_core import PydanticCustomError

from tokeneconomizer.base import files
from tokeneconomizer.base.errors import UserError

Location = Sequence[str | int]
VERSION = 1
MAX_ERRORS_SHOWN = 5

_HEADER = re.compile(r"\s*(\[\[?)([^\[\]]+)\]\]?\s*(?:#.*)?$")
_KEY = re.compile(r"""\s*([\w\-. "']+)=""")
_PART = re.compile(r""""([^"]*)"|'([^']*)'|([^.\s]+)""")


class UserModel(BaseModel):
    """A table that a person wrote. Keys and choices may be in any case; an unknown key is named."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        tidy: dict[str, Any] = {}
        for written, value in table.items():
            key = normal_key(written)
            if key not in fields:
                raise _key_error(written, "unknown key; " + suggest(key, list(fields)))
            if key in tidy:
                raise _key_error(written, "is set twice")
            annotation = fields[key].annotation
            if isinstance(value, str) and get_origin(annotation) is Literal:
                folded = value.strip().lower()
                value = folded if folded in get_args(annotation) else value
            tidy[key] = value
        return tidy


class UserFile(UserModel):
    """The top of such a file."""

    version: int = VERSION

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}; update the plugin")
        return version


Model = TypeVar("Model", bound=BaseModel)


def normal_key(key: str) -> str:
    return key.strip().lower().replace("-", "_")


def suggest(word: str, known: list[str]) -> str:
    close = difflib.get_close_matches(word, known, n=1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"


def load(path: str | os.PathLike[str], model: type[Model]) -> Model:
    return parse(os.fspath(path), files.read_user_text(path), model)


def parse(path: str, text: str, model: type[Model]) -> Model:
    try:
        return model.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise UserError(f"{path} nests its values too deeply") from None
    except ValidationError as error:
        lines = []
        for problem in error.errors()[:MAX_ERRORS_SHOWN]:
            key = problem.get("ctx", {}).get("key")
            location = (*problem["loc"], key) if key else problem["loc"]
            message = problem["msg"].removeprefix("Value error, ")
            lines.append(describe(path, text, location, message[:1].lower() + message[1:]))
        raise UserError("\n".join(lines)) from None
    except ValueError as error:  # a number too long for int()
        raise UserError(f"{path} holds a value that cannot be read: {error}") from None


def describe(path: str, text: str, location: Location, message: str) -> str:
    """One error line for the value at `location`, such as ("filter", 0, "match")."""
    line = _line_of(text, location)
    key = ".".join(str(part + 1) if isinstance(part, int) else part for part in location)
    return f"{path}{f', line {line}' if line else ''}: {f'{key}: ' if key else ''}{message}"


def _key_error(key: str, message: str) -> PydanticCustomError:
    return PydanticCustomError("key", "{message}", {"key": key, "message": message})


def _parts(dotted: str) -> list[str]:
    return [normal_key("".join(groups)) for groups in _PART.findall(dotted)]


def _line_of(text: str, location: Location) -> int | None:
    """The line that sets the longest leading part of `location`."""
    wanted = tuple(normal_key(part) if isinstance(part, str) else part for part in location)
    table: tuple[str | int, ...] = ()
    entries: Counter[tuple[str | int, ...]] = Counter()
    best, depth, in_string = None, 0, False
    for number, line in enumerate(text.split("\n"), 1):
        here = table
        if not in_string and (header := _HEADER.match(line)):
            table, parts = (), _parts(header[2])
            for position, part in enumerate(parts, 1):
                table += (part,)
                if header[1] == "[[" and position == len(parts):
                    entries[table] += 1
                if entries[table]:
                    table += (entries[table] - 1,)
            here = table
        elif not in_string and (key := _KEY.match(line)):
            here = (*table, *_parts(key[1]))
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
        shared = min(len(here), len(wanted))
        if shared > depth and here[:shared] == wanted[:shared]:
            best, depth = number, shared
    return best

"""Listing the settings and changing one, with the file's comments and layout kept."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import tomlkit
from pydantic import TypeAdapter, ValidationError
from tomlkit.exceptions import TOMLKitError

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.settings import schema
from tokeneconomizer.settings.tomlfile import VERSION, normal_key, suggest


@dataclass(frozen=True)
class Setting:
    section: str
    key: str
    default: Any
    description: str
    annotation: Any
    if_unset: str = ""  # in words, where `default` is only the last resort

    @property
    def default_text(self) -> str:
        return self.if_unset or as_toml(self.default)

    def value_text(self, chosen: dict[str, Any]) -> str:
        is_set = self.key in chosen.get(self.section, {})
        return as_toml(self.value(chosen)) if is_set else self.default_text

    @property
    def name(self) -> str:
        return f"{self.section}.{self.key}"

    def value(self, chosen: dict[str, Any]) -> Any:
        return chosen.get(self.section, {}).get(self.key, self.default)


def all_settings() -> list[Setting]:
    return [
        Setting(section, key, field.default, field.description or "", field.annotation, **extra)
        for section, model in schema.section_models().items()
        for key, field in model.model_fields.items()
        for extra in [cast(dict[str, str], field.json_schema_extra or {})]
    ]


def find(name: str) -> Setting:
    """A setting by its full name, or by its key alone where that is unique."""
    wanted, known = normal_key(name), all_settings()
    matches = [setting for setting in known if wanted in (setting.name, setting.key)]
    if len(matches) != 1:
        names = [setting.name for setting in matches or known]
        raise UserError(f"no single setting is named {name}; {suggest(wanted, names)}")
    return matches[0]


def as_toml(value: Any) -> str:
    return "" if value is None else tomlkit.item(value).as_string()


def set_value(setting: Setting, written: str) -> None:
    value = _typed(setting, written)
    alone = tomlkit.dumps({setting.section: {setting.key: value}})
    try:
        value = schema.validate("", alone)[setting.section][setting.key]
    except UserError as error:
        raise UserError(f"{str(error).partition(': ')[2]}; nothing was changed") from None
    _edit(setting, lambda table, key: table.__setitem__(key, value))


def unset(setting: Setting) -> None:
    _edit(setting, lambda table, key: table.pop(key, None))


def _typed(setting: Setting, written: str) -> Any:
    """What a word on the command line means for this setting's type."""
    candidates: list[Any] = [written, [part.strip() for part in written.split(",") if part.strip()]]
    if written.lstrip().startswith(("[", "{")):
        with suppress(TOMLKitError):
            candidates.insert(0, tomlkit.value(written.strip()).unwrap())
    candidates.insert(1, written.replace(",", "_") if _has_thousands(written) else written)
    for candidate in candidates:
        with suppress(ValidationError):
            return TypeAdapter(setting.annotation).validate_python(candidate)
    return written


def _has_thousands(written: str) -> bool:
    first, *groups = written.split(",")
    return first.isdecimal() and all(group.isdecimal() and len(group) == 3 for group in groups)


def _edit(setting: Setting, change: Callable[[Any, str], object]) -> None:
    path = paths.settings_file()
    text = files.read_user_text(path) if os.path.exists(path) else f"version = {VERSION}\n"
    try:
        document = tomlkit.parse(text)
        table = document.setdefault(_as_written(document, setting.section), tomlkit.table())
        change(table, _as_written(table, setting.key))
        if not table.as_string().strip():
            del document[_as_written(document, setting.section)]
    except (TOMLKitError, TypeError, AttributeError):
        schema.validate(path, text)  # raises the error that names the line
        raise
    changed = tomlkit.dumps(document)
    try:
        schema.validate(path, changed)
    except UserError as error:
        raise UserError(f"{error}\nCorrect that first; nothing was changed.") from None
    files.write_atomic(path, changed.encode(), durable=True)


def _as_written(table: Any, key: str) -> str:
    return next((str(written) for written in table if normal_key(written) == key), key)

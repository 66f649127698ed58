"""The user's settings, read without pydantic unless the file has changed.

if settings.get(Compression).enabled: ...
"""

from __future__ import annotations

import os

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import Fault, UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.settings import checked, sections

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Section = TypeVar("Section")


def get(section: type[Section]) -> Section:
    """The section's defaults with the user's values over them. A bad file raises Fault."""
    values = section()
    vars(values).update(chosen().get(table_name(section), {}))
    return values


def value(name: str) -> object:
    """One setting, by a name such as `context.compact`."""
    table, key = name.split(".")
    return getattr(get(getattr(sections, table.title().replace("_", ""))), key)


def table_name(section: type) -> str:
    """`cold_cache` for the class ColdCache."""
    return "".join(f"_{c.lower()}" if c.isupper() else c for c in section.__name__)[1:]


def is_disabled() -> bool:
    """TE_DISABLE, read as hooks/launch.sh reads it."""
    return os.environ.get("TE_DISABLE", "") not in ("", "0", "false")


def from_environment(variable: str, choices: tuple[str, ...], fault: str, effect: str = "") -> str:
    """The choice that a variable makes, in any case and any quotes. Empty where it is not set."""
    written = os.environ.get(variable, "").strip().strip("\"'")
    if written and written.lower() not in choices:
        advice = f"set it to {', '.join(choices[:-1])} or {choices[-1]}, or unset it"
        raise Fault(fault, f"{variable} is {written[:20]!r}{effect}; {advice}")
    return written.lower()


def chosen() -> Json:
    """The values that the settings file sets, by section."""
    path = paths.settings_file()
    if not os.path.exists(path):
        return {}
    try:
        return checked.once("settings", path, files.read_user_text(path), _validate)
    except UserError as error:
        raise Fault("settings_invalid", str(error)) from None


def _validate(path: str, text: str) -> Json:
    from tokeneconomizer.settings.schema import validate  # pydantic, for a changed file alone

    return validate(path, text)

"""The pydantic model of the settings file, built from the classes in `sections/`."""

import importlib
import pkgutil
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import Field, create_model, field_validator

from tokeneconomizer.settings import sections, tomlfile

VERSION = 1


class _Versioned(tomlfile.UserModel):
    version: int = VERSION

    @field_validator("version")
    @classmethod
    def _is_known(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this release reads version {VERSION}; update the plugin")
        return version


@cache
def section_models() -> dict[str, type[tomlfile.UserModel]]:
    names = {"Annotated": Annotated, "Field": Field, "Literal": Literal}
    models = {}
    for found in pkgutil.iter_modules(sections.__path__):
        module = importlib.import_module(f"{sections.__name__}.{found.name}")
        section = getattr(module, found.name.title().replace("_", ""))
        hints = get_type_hints(section, localns=names, include_extras=True)
        fields: dict[str, Any] = {key: (hint, getattr(section, key)) for key, hint in hints.items()}
        models[found.name] = create_model(
            section.__name__, __base__=tomlfile.UserModel, __doc__=section.__doc__, **fields
        )
    return models


def validate(path: str, text: str) -> dict[str, Any]:
    """The values that the text sets, by section."""
    tables: dict[str, Any] = {name: (model, model()) for name, model in section_models().items()}
    model = create_model("Settings", __base__=_Versioned, **tables)
    parsed = tomlfile.parse(path, text, model)
    return parsed.model_dump(mode="json", exclude_unset=True, exclude={"version"})

"""The pydantic model of the settings file, built from the classes in sections.py."""

import inspect
from functools import cache
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import Field, create_model

from tokeneconomizer.settings import sections, table_name, tomlfile


@cache
def section_models() -> dict[str, type[tomlfile.UserModel]]:
    names = {"Annotated": Annotated, "Field": Field, "Literal": Literal}
    models = {}
    for _, section in inspect.getmembers(sections, inspect.isclass):
        hints = get_type_hints(section, localns=names, include_extras=True)
        fields: dict[str, Any] = {key: (hint, getattr(section, key)) for key, hint in hints.items()}
        models[table_name(section)] = create_model(
            section.__name__, __base__=tomlfile.UserModel, __doc__=section.__doc__, **fields
        )
    return models


def validate(path: str, text: str) -> dict[str, Any]:
    """The values that the text sets, by section."""
    tables: dict[str, Any] = {name: (model, model()) for name, model in section_models().items()}
    model = create_model("Settings", __base__=tomlfile.UserFile, **tables)
    parsed = tomlfile.parse(path, text, model)
    return parsed.model_dump(mode="json", exclude_unset=True, exclude={"version"})

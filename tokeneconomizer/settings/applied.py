"""`te tune --apply` and `--undo`: writing the profile, and putting back the one before."""

import os
from typing import Literal

from pydantic import BaseModel, ValidationError

from tokeneconomizer import settings
from tokeneconomizer.base import files, paths
from tokeneconomizer.settings import editing

_SETTING = "context.profile"


class _Applied(BaseModel):
    v: Literal[1] = 1
    before: str | None  # None where the settings file named no profile
    written: str


def apply(name: str) -> None:
    before, last = _chosen(), _last()
    editing.set_value(editing.find(_SETTING), name)
    if not (before == name and last and last.written == name):  # twice is as good as once
        record = _Applied(before=before, written=name).model_dump_json()
        files.write_atomic(_file(), record.encode(), durable=True)


def undo() -> bool:
    """False where nothing was applied, or the user has chosen otherwise since."""
    last = _last()
    if last is None or last.written != _chosen():
        return False
    if last.before is None:
        editing.unset(editing.find(_SETTING))
    else:
        editing.set_value(editing.find(_SETTING), last.before)
    files.remove(_file())
    return True


def _chosen() -> str | None:
    name: str | None = settings.chosen().get("context", {}).get("profile")
    return name


def _last() -> _Applied | None:
    try:
        with open(_file(), "rb") as file:
            return _Applied.model_validate_json(file.read())
    except (FileNotFoundError, ValidationError):
        return None


def _file() -> str:
    return os.path.join(paths.home(), "profile-before.json")

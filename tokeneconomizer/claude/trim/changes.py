"""Applying trims to the user's settings, and the record of which entries are te's own.

in_force()                      the entries that `te trim --apply` wrote and that still stand
trims.add(settings, entries)    trims.py puts them into any settings object,
trims.remove(settings, entries) and takes them out
"""

import json
import os
from typing import Literal

from pydantic import BaseModel

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude import folders
from tokeneconomizer.claude.install import user_settings
from tokeneconomizer.claude.install.user_settings import Settings
from tokeneconomizer.claude.trim import trims
from tokeneconomizer.claude.trim.trims import Entry

_Place = Literal["permissions.deny", "skillOverrides", "deniedMcpServers"]


class _AppliedTrims(BaseModel):
    entries: list[tuple[_Place, str]] = []
    users_places: list[str] = []  # the lists and objects that were there before

    def standing(self, settings: Settings) -> list[Entry]:
        return [Entry(*pair) for pair in self.entries if trims.holds(settings, Entry(*pair))]


class _Record(BaseModel):
    v: Literal[1]
    files: dict[str, _AppliedTrims]  # by settings file


def in_force() -> list[Entry]:
    """Raises UserError where there are trims, and the settings or the record cannot be read."""
    applied = _load()
    return applied.standing(user_settings.read()) if applied.entries else []


def preview(entries: list[Entry]) -> tuple[str, str]:
    """The text of the settings now, and with the entries."""
    return user_settings.preview(lambda settings: trims.add(settings, entries))


def apply(entries: list[Entry]) -> list[Entry]:
    """Returns those that were added: an entry that the user already had stays the user's."""
    added: list[Entry] = []
    earlier: list[_AppliedTrims] = []

    def edit(settings: Settings) -> None:
        applied = _load()
        standing = applied.standing(settings)
        users_places = applied.users_places if standing else trims.places(settings)
        added[:] = trims.add(settings, entries)
        if added:  # recorded first, so that no crash leaves an entry that --undo does not know
            earlier.append(applied)
            fields = {"entries": [*standing, *added], "users_places": users_places}
            _save(_AppliedTrims.model_validate(fields))

    try:
        user_settings.add(edit)
    except (OSError, UserError):
        if earlier:
            _save(earlier[0])
        raise
    return added


def undo(folder: str = "") -> list[Entry]:
    """Returns the entries that were removed."""
    removed: list[Entry] = []

    def edit(settings: Settings) -> None:
        applied = _load(folder)
        removed[:] = trims.remove(settings, applied.standing(settings), applied.users_places)

    if _load(folder).entries:
        user_settings.take_back(edit, folder)
        _save(_AppliedTrims(), folder)
    return removed


def _record_file() -> str:
    return os.path.join(paths.home(), "trims.json")


def _read() -> _Record:
    try:
        with open(_record_file(), "rb") as file:
            return _Record.model_validate(json.load(file))
    except (FileNotFoundError, NotADirectoryError):
        return _Record(v=1, files={})
    except ValueError:
        raise UserError(
            f"{_record_file()} is damaged, or from a newer version, so te cannot tell which "
            f"entries are its own. Remove any trims from {trims.DENY}, {trims.SKILLS} and "
            f"{trims.SERVERS} in {folders.user_settings()} by hand, then delete that record."
        ) from None


def _load(folder: str = "") -> _AppliedTrims:
    """One file can have several records, each made through another link."""
    by_file = _read().files
    found = [by_file[key] for key in user_settings.keys_for(folders.user_settings(folder), by_file)]
    entries = dict.fromkeys(entry for applied in found for entry in applied.entries)
    return _AppliedTrims(entries=list(entries), users_places=found[0].users_places if found else [])


def _save(applied: _AppliedTrims, folder: str = "") -> None:
    record, file = _read(), folders.user_settings(folder)
    for key in user_settings.keys_for(file, record.files):
        del record.files[key]
    record.files[user_settings.record_key(file)] = applied
    record.files = {path: kept for path, kept in record.files.items() if kept.entries}
    files.write_atomic(_record_file(), json.dumps(record.model_dump()).encode(), durable=True)

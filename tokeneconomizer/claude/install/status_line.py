"""`te statusline --install`: the statusLine setting, and what it replaced."""

import json
import os

from tokeneconomizer.base import files, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import folders, settings_files
from tokeneconomizer.claude.install import registration, user_settings
from tokeneconomizer.claude.install.user_settings import Settings

KEY = "statusLine"
VERSION = 1
# In seconds. The host draws the line again at its own expiry of the cache, but not after a ping.
_REFRESH = {"refreshInterval": 60}


def wanted() -> Json:
    return {"type": "command", "command": registration.te_command("statusline")}


def users_own() -> object:
    """The line in the user's settings, unless there is none or te wrote it."""
    current = user_settings.read().get(KEY)
    command = table(current).get("command")
    return None if command == wanted()["command"] or _is_written(current, _record()) else current


def install(replacing: object = None) -> bool:
    """`replacing` is the line that the user agreed to replace. False if nothing changed."""

    def edit(settings: Settings) -> None:
        current, record = settings.get(KEY), _record()
        if _is_written(current, record):  # perhaps by another te; its other keys may be the user's
            settings[KEY] = _REFRESH | table(current) | wanted()
        elif table(current).get("command") == wanted()["command"]:
            return
        elif current == replacing:
            record = {"replaced": current} if KEY in settings else {}
            settings[KEY] = wanted() | _REFRESH
        else:
            raise UserError("the statusLine setting has just changed; try again")
        _keep(record | {"command": wanted()["command"]})  # first, so that nothing can be lost

    return user_settings.add(edit)


def uninstall() -> bool:
    """Puts back the line that was replaced. One that the user has set since is left alone."""
    record = _record()

    def edit(settings: Settings) -> None:
        if not _is_written(settings.get(KEY), record):
            return
        if "replaced" in record:
            settings[KEY] = record["replaced"]
        else:
            del settings[KEY]

    changed = bool(record) and user_settings.take_back(edit)
    if changed:
        _keep({})
    return changed


def _is_written(line: object, record: Json) -> bool:
    return "command" in record and table(line).get("command") == record["command"]


def _records_file() -> str:
    return os.path.join(paths.home(), "status-line.json")


def _records() -> Json:
    """By settings file."""
    stored = settings_files.read(_records_file())
    if stored.get("v", VERSION) != VERSION:
        raise UserError(f"{_records_file()} is from a newer version of te; update this one")
    return table(stored.get("files"))


def _record() -> Json:
    return table(_records().get(user_settings.record_key(folders.user_settings())))


def _keep(record: Json) -> None:
    records = _records() | {user_settings.record_key(folders.user_settings()): record}
    stored = {"v": VERSION, "files": {path: each for path, each in records.items() if each}}
    files.write_atomic(_records_file(), json.dumps(stored).encode(), durable=True)

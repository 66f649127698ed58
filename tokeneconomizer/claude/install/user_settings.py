"""Changing Claude Code's settings.json so that the change can be taken back byte for byte."""

import copy
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from tokeneconomizer.base import files, locks, paths
from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import folders, settings_files

Settings = dict[str, Any]
VERSION = 1
_BOM = "\ufeff"


def read() -> Settings:
    path = folders.user_settings()
    return settings_files.parse_exactly(path, settings_files.exact_text(path))


def preview(edit: Callable[[Settings], object], folder: str = "") -> tuple[str, str]:
    """The file's text now, and as it would be after the edit."""
    path = folders.user_settings(folder)
    before = settings_files.exact_text(path)
    settings = settings_files.parse_exactly(path, before)
    edit(settings)
    unchanged = settings == settings_files.parse_exactly(path, before)
    return before or "", (before or "") if unchanged else _render(settings, like=before)


def add(edit: Callable[[Settings], None]) -> bool:
    """Apply an edit that adds entries, and keep the text before it. False if nothing changed."""
    path = folders.user_settings()
    with _lock():
        before, after = preview(edit)
        if before != after:
            _write(path, after, [*_earlier_texts(path), settings_files.exact_text(path)])
    return before != after


def take_back(edit: Callable[[Settings], None], folder: str = "") -> bool:
    """Apply an edit that removes entries. If that gives an earlier state, its text returns."""
    path = folders.user_settings(folder)

    def meaning(text: str | None) -> Any:
        return _without_empty(settings_files.parse_exactly(path, text))

    with _lock():
        before, after = preview(edit, folder)
        if before == after:
            return False
        earlier = _earlier_texts(path)
        for position in reversed(range(len(earlier))):
            if meaning(earlier[position]) == meaning(after):
                _write(path, earlier[position], earlier[:position])
                break
        else:
            _write(path, after, earlier)
    return True


def record_key(path: str) -> str:
    """The name under which te's records keep a settings file, whichever link led to its folder."""
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def keys_for(path: str, keys: Iterable[str]) -> list[str]:
    """Those that name this file. Older records hold the path as it was typed."""
    return [key for key in keys if os.path.realpath(key) == os.path.realpath(path)]


def section(settings: Settings, key: str, empty: Any) -> Any:
    """`settings[key]`, added as `empty` if absent. A value of another type is an error."""
    if not isinstance(value := settings.setdefault(key, copy.copy(empty)), type(empty)):
        kind = "a list" if isinstance(empty, list) else "an object"
        raise settings_files.untouched(folders.user_settings(), f'has a "{key}" that is not {kind}')
    return value


def drop_if_empty(settings: Settings, key: str) -> None:
    if settings.get(key) in ({}, []):
        del settings[key]


def _render(settings: Settings, like: str | None) -> str:
    like = like or ""
    indent = re.search(r'^([ \t]+)"', like, re.MULTILINE)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    text = text.encode(errors="backslashreplace").decode()  # a lone surrogate stays an escape
    return _BOM * like.startswith(_BOM) + text.replace("\n", "\r\n" if "\r\n" in like else "\n")


def _without_empty(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    pruned = {key: _without_empty(item) for key, item in value.items()}
    return {key: item for key, item in pruned.items() if item not in ({}, [])}


def _history_file() -> str:
    return os.path.join(paths.home(), "host-settings-before.json")


def _history() -> dict[str, Any]:
    """Empty if it is lost or damaged: entries can still be removed one by one."""
    stored = settings_files.read(_history_file())
    return table(stored.get("files")) if stored.get("v") == VERSION else {}


def _earlier_texts(path: str) -> list[str | None]:
    """The text before each of our changes; None for no file. Any edit by the user voids them."""
    history, current = _history(), settings_files.exact_text(path)
    known = (history[key] for key in keys_for(path, history))
    return next((list(kept["before"]) for kept in known if kept["written"] == current), [])


def _write(path: str, text: str | None, earlier: list[str | None]) -> None:
    history = _history()
    for key in keys_for(path, history):
        del history[key]
    if earlier:
        history[record_key(path)] = {"before": earlier, "written": text}
    stored = json.dumps({"v": VERSION, "files": history})
    files.write_atomic(_history_file(), stored.encode(), durable=True)
    if text is None:
        files.remove(os.path.realpath(path))
    else:
        files.write_atomic(path, text.encode(), durable=True)


@contextmanager
def _lock() -> Iterator[None]:
    try:
        with locks.held(os.path.join(paths.state_dir(), "host-settings.lock"), 10):
            yield
    except TimeoutError:
        raise UserError("another te command is changing the settings; try again") from None

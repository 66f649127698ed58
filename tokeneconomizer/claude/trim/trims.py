"""The entries of Claude Code's settings that take a piece out of the fixed prefix."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from tokeneconomizer.base import paths
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import tools
from tokeneconomizer.claude.install import user_settings
from tokeneconomizer.claude.install.user_settings import Settings
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.claude.transcript.prefix import Piece

DENY, SKILLS, SERVERS = "permissions.deny", "skillOverrides", "deniedMcpServers"
HIDDEN = "user-invocable-only"  # out of the listing, while /name still runs it

CORE = {
    *(Piece(prefix.TOOL, name) for name in (*tools.CORE, tools.ASK)),
    Piece(prefix.SERVER, "ide"),  # the host calls it itself
    *map(prefix.of_tool, tools.RECALLS),  # the only way back to what was folded
    Piece(prefix.SKILL, paths.NAME),
}


class Entry(NamedTuple):
    place: str  # DENY, SKILLS or SERVERS
    name: str

    @property
    def value(self) -> Any:
        """As it stands in its place."""
        return {DENY: self.name, SKILLS: HIDDEN, SERVERS: {"serverName": self.name}}[self.place]


def entries_for(piece: Piece, configured_names: Iterable[str] = ()) -> list[Entry]:
    """None where no setting takes the piece out, as for a plugin's skill.

    A deny rule removes a server's tools but not its instructions, for which its name is needed.
    """
    if piece.kind == prefix.SKILL:
        return [] if ":" in piece.name else [Entry(SKILLS, piece.name)]
    if not re.fullmatch(r"[\w-]+", piece.name, re.ASCII):  # as a rule, it could match more
        return []
    if piece.kind == prefix.SERVER:
        named = (Entry(SERVERS, name) for name in sorted(configured_names))
        return [Entry(DENY, f"mcp__{piece.name}"), *named]
    return [Entry(DENY, piece.name)] if piece.kind == prefix.TOOL else []


def holds(settings: Settings, entry: Entry) -> bool:
    found = _found(settings, entry.place)
    if entry.place == SKILLS:
        return isinstance(found, dict) and found.get(entry.name) == HIDDEN
    return isinstance(found, list) and entry.value in found


def is_decided(settings: Settings, entry: Entry) -> bool:
    """The entry is there, or the user has set the skill otherwise."""
    set_skills = table(settings.get(SKILLS)) if entry.place == SKILLS else {}
    return entry.name in set_skills or holds(settings, entry)


def backfires(entry: Entry, settings: Settings, beside: Iterable[Entry] = ()) -> bool:
    """Whether the entry makes a request larger, given the settings and the entries beside it."""
    if entry.place != SKILLS or entry.name not in tools.TOOL_OF_SKILL:
        return False
    denial = Entry(DENY, tools.TOOL_OF_SKILL[entry.name])
    return denial not in beside and not holds(settings, denial)


def add(settings: Settings, entries: Iterable[Entry]) -> list[Entry]:
    """Put the entries into a settings object, and return those that were new."""
    added = []
    for entry in entries:
        if is_decided(settings, entry):
            continue
        if entry.place == SKILLS:
            user_settings.section(settings, SKILLS, {})[entry.name] = HIDDEN
        elif entry.place == SERVERS:
            user_settings.section(settings, SERVERS, []).append(entry.value)
        else:
            permissions = user_settings.section(settings, "permissions", {})
            user_settings.section(permissions, "deny", []).append(entry.value)
        added.append(entry)
    return added


def remove(settings: Settings, entries: Iterable[Entry], keep: Iterable[str] = ()) -> list[Entry]:
    """Take the entries out, and return those that were there.

    A place that this empties goes too, unless `keep` names it.
    """
    removed = []
    for entry in entries:
        if not holds(settings, entry):
            continue
        if entry.place == SKILLS:
            del settings[SKILLS][entry.name]
        else:
            _found(settings, entry.place).remove(entry.value)
        removed.append(entry)
    emptied = {entry.place for entry in removed}.difference(keep)
    if DENY in emptied:
        user_settings.drop_if_empty(settings["permissions"], "deny")
        emptied = (emptied - {DENY}) | {"permissions"}.difference(keep)
    for place in emptied:
        user_settings.drop_if_empty(settings, place)
    return removed


def places(settings: Settings) -> list[str]:
    """Those that the settings have, for `remove` to keep."""
    return [p for p in ("permissions", DENY, SKILLS, SERVERS) if _found(settings, p) is not None]


def _found(settings: Settings, place: str) -> Any:
    if place == DENY:
        return table(settings.get("permissions")).get("deny")
    return settings.get(place)

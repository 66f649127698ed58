"""The text in which the host lists skills, MCP servers' instructions and deferred tools."""

import re
from collections.abc import Callable, Iterable, Mapping

from tokeneconomizer.base.text import word_set

# Those of the tested host, for a report. A running host says which of its skills are its own.
BUNDLED_SKILLS = word_set(
    "claude-api code-review dataviz fewer-permission-prompts init keybindings-help loop "
    "plugin-authoring run security-review simplify update-config workflow-authoring"
)
BUNDLED_SPARE_BYTES = 5_511  # of their 6,474, after each one's first clause
_LISTED = re.compile(r"^- (.{1,200}?(?=: )|\S+$)", re.MULTILINE)
_HEADING = re.compile(r"(?<=\n\n)## ([^\n]+)\n")
_SERVERS_LEFT = "\n\nThe following MCP servers have disconnected"
_DEFERRED = re.compile(r"^The following deferred tools are now available[^\n]*:$", re.MULTILINE)


def skills(listing: str, names: Iterable[str] = ()) -> dict[str, str]:
    """Each skill's whole entry, from its dash on. `names` are in the listing's order.

    A description may run over several lines. With no `names`, one that looks like an entry is taken
    for one, so that no skill is ever taken for part of another.
    """
    content, starts, at = f"\n{listing}\n", {}, 0
    for name in list(names) or _LISTED.findall(content):
        found = (content.find(f"\n- {name}{end}", at) for end in (": ", "\n"))
        if places := [place for place in found if place >= 0]:
            starts[name] = at = min(places)
    ends = [*starts.values(), len(content) - 1][1:]
    spans = zip(starts.items(), ends, strict=True)
    return {name: content[start + 1 : end] for (name, start), end in spans}


def servers(listing: str, is_server: Callable[[str], bool]) -> dict[str, str]:
    """Each server's heading with its instructions, which can have headings of their own."""
    added = listing.partition(_SERVERS_LEFT)[0]
    starts = {m[1]: m.start() for m in _HEADING.finditer(added) if is_server(m[1])}
    ends = [*starts.values(), len(added)][1:]
    spans = zip(starts.items(), ends, strict=True)
    return {name: added[start:end].rstrip("\n") for (name, start), end in spans}


def names_deferred_tools(listing: str) -> bool:
    return bool(_DEFERRED.search(listing))


def with_entries(listing: str, changes: Mapping[str, str]) -> str:
    """The listing with each of these entries in place of the one that is its key."""
    for entry, changed in changes.items():
        listing = f"\n{listing}".replace(f"\n{entry}", f"\n{changed}", 1)[1:]
    return listing

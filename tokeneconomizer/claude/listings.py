"""The text in which the host lists skills, MCP servers' instructions and deferred tools."""

import re
from collections.abc import Iterable, Mapping

from tokeneconomizer.base.text import word_set

# Those of the tested host, for a report. A running host says which of its skills are its own.
BUNDLED_SKILLS = word_set(
    "claude-api code-review dataviz fewer-permission-prompts init keybindings-help loop "
    "plugin-authoring run security-review simplify update-config workflow-authoring"
)
BUNDLED_SPARE_BYTES = 5_511  # of their 6,474, after each one's first clause
_LISTED = re.compile(r"^- (\S+?)(?:: |$)", re.MULTILINE)


def skills(listing: str, names: Iterable[str] = ()) -> dict[str, str]:
    """Each skill's whole entry, from its dash on. `names` are in the listing's order.

    A description may run over several lines, some of which look like entries.
    """
    content, starts, at = f"\n{listing}\n", {}, 0
    for name in list(names) or _LISTED.findall(content):
        found = (content.find(f"\n- {name}{end}", at) for end in (": ", "\n"))
        if places := [place for place in found if place >= 0]:
            starts[name] = at = min(places)
    ends = [*starts.values(), len(content) - 1][1:]
    spans = zip(starts.items(), ends, strict=True)
    return {name: content[start + 1 : end] for (name, start), end in spans}


def with_entries(listing: str, changes: Mapping[str, str]) -> str:
    """The listing with each of these entries in place of the one that is its key."""
    for entry, changed in changes.items():
        listing = f"\n{listing}".replace(f"\n{entry}", f"\n{changed}", 1)[1:]
    return listing

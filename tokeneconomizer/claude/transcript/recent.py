"""Which skills and MCP servers the latest sessions listed, and which of them were used.

A session's first prompt waits for this, so each file's findings are kept, with how far it was read.
"""

import time
from collections import Counter
from typing import NamedTuple

from tokeneconomizer.base import jsonl, state
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, texts
from tokeneconomizer.claude.transcript import find, prefix
from tokeneconomizer.claude.transcript.prefix import SERVER, SKILL, Piece

SESSIONS = 40
_NOTE = "recent_listings"
# Only a line that has one of these is worth parsing.
_SIGNS = (b"mcp_", b"McpResource", b"Skill", b"skill_listing", b"command-name")


class Recent(NamedTuple):
    offered: Counter[Piece]  # by the number of sessions, of those that were read to their end
    used: set[Piece]


def read(own_session: str, deadline: float) -> Recent:
    files: dict[str, list[find.Found]] = {}
    for found in sorted(find.everywhere(), key=lambda found: -found[2]):
        session = find.owner(found[0])[1]
        if session != own_session and (session in files or len(files) < SESSIONS):
            files.setdefault(session, []).append(found)
    before, now, recent = state.load(_NOTE), {}, Recent(Counter(), set())
    for own in files.values():
        for path, size, _ in own:
            now[path] = _read_on(path, size, table(before.get(path)), deadline)
            recent.used.update(Piece(*each) for each in now[path]["used"])
        if all(now[path]["offset"] >= size for path, size, _ in own):
            recent.offered.update({Piece(*p) for path, _, _ in own for p in now[path]["offered"]})
    if now != before:
        state.save(_NOTE, now)
    return recent


def _read_on(path: str, size: int, known: Json, deadline: float) -> Json:
    if not known or known["offset"] > size:
        known = {"offset": 0, "offered": [], "used": []}
    offset = known["offset"]
    if offset == size or time.monotonic() > deadline:
        return known
    offered, used = ({Piece(*each) for each in known[key]} for key in ("offered", "used"))
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            while time.monotonic() < deadline and (line := file.readline(jsonl.MAX_LINE_BYTES)):
                offset += len(line)
                if any(sign in line for sign in _SIGNS) and (row := jsonl.parse(line)):
                    offered.update(_listed(table(row.get("attachment"))))
                    used.update(p for p in prefix.uses(row) if p.kind in (SKILL, SERVER))
    except OSError:
        return known  # so its session is not counted
    return {
        "offset": offset,
        "offered": sorted(map(list, offered)),
        "used": sorted(map(list, used)),
    }


def _listed(attachment: Json) -> list[Piece]:
    if attachment.get("type") == "mcp_instructions_delta":
        return [prefix.of_server(name) for name in texts(attachment.get("addedNames"))]
    return [*prefix.listed_skills(attachment)] if attachment.get("type") == "skill_listing" else []

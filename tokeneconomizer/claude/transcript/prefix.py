"""The fixed prefix, as transcripts show it: what every request offers, and what gets used."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import orjson

from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.text import size
from tokeneconomizer.base.values import table, tables, text, texts
from tokeneconomizer.claude import listings
from tokeneconomizer.claude.tool_result import content_text

TOOL, SERVER, SKILL, MEMORY, SYSTEM = "tool", "mcp_server", "skill", "claude_md", "system"
KIND_NAMES = {TOOL: "tool", SERVER: "MCP server", SKILL: "skill", MEMORY: "CLAUDE.md", SYSTEM: ""}

_RENAMED = {"Task": "Agent", "KillShell": "TaskStop", "BashOutput": "TaskOutput"}
_RESOURCE_TOOLS = ("ReadMcpResource", "ListMcpResources")
_COMMAND = re.compile(r"<command-name>/?([^<\n]{1,200})</command-name>")
_TYPED = re.compile(r"(?:^|\s)/([\w:.-]{1,200})(?![\w/])")
_TYPED_CHARS = 2_000
_ANNOUNCED_KEPT, _NAMES_KEPT = 16, 4_096


class Piece(NamedTuple):
    kind: str
    name: str

    def __reduce__(self) -> tuple[object, tuple[str, str]]:
        return _one_of, (self.kind, self.name)


@lru_cache(maxsize=_NAMES_KEPT)
def _one_of(kind: str, name: str) -> Piece:
    """Sessions mostly have the same pieces. Sharing them makes a summary quick to unpickle."""
    return Piece(kind, name)


SYSTEM_PROMPT = Piece(SYSTEM, "system prompt")


class Prefix:
    """Follows one conversation's rows. `sizes` is then what its next request starts with."""

    def __init__(self) -> None:
        self.changes = 0  # rises whenever `sizes` may have changed
        self.schemas: Counter[Piece] = Counter()  # empty where the host does not record them
        self.skills: Counter[Piece] | None = None
        self.instructions: dict[str, int] = {}  # by the server's name as it is configured
        self.deferred: dict[str, int] = {}  # by tool
        self.texts: dict[Piece, str] = {}  # each skill's entry, and each server's instructions
        self._agents: dict[str, int] = {}
        self._memory: dict[str, int] = {}
        self._shapes: dict[str, Counter[Piece]] = {}
        self._announced: dict[str, str] = {}

    def sizes(self) -> Counter[Piece]:
        """In bytes. A deferred tool costs only its name."""
        sizes = self.schemas + (self.skills or Counter())
        for name, count in self.deferred.items():
            sizes[of_tool(name)] += count
        for name, count in self.instructions.items():
            sizes[of_server(name)] += count
        for path, count in self._memory.items():
            sizes[Piece(MEMORY, path)] += count
        sizes[Piece(TOOL, "Agent")] += sum(self._agents.values())
        return +sizes

    def take(self, row: Json) -> bool:
        """Whether the row describes the prefix."""
        kind = row.get("type")
        if kind == "assistant":
            # The host's side requests have shapes of their own, and no assistant row.
            if self._shapes:
                self._use_shape(self._announced.get(text(row.get("requestRef")), ""))
        elif kind == "api-request":
            self._announced[text(row.get("id"))] = text(row.get("shapeHash"))
            if len(self._announced) > _ANNOUNCED_KEPT:
                del self._announced[next(iter(self._announced))]
        elif kind == "api-request-shape":
            self._take_shape(text(row.get("shapeHash")), table(row.get("shape")))
            return True
        elif kind == "attachment" and self._take_attachment(table(row.get("attachment"))):
            self.changes += 1
            return True
        return False

    def _take_shape(self, name: str, shape: Json) -> None:
        sizes: Counter[Piece] = Counter()
        for tool in tables(shape.get("tools")):
            if text(tool.get("name")) and not tool.get("defer_loading"):
                sizes[of_tool(text(tool["name"]))] += json_size(tool)
        if sizes:
            sizes[SYSTEM_PROMPT] = size(content_text(shape.get("system")))
            self._shapes[name] = sizes
            self._use_shape(name)

    def _use_shape(self, name: str) -> None:
        if self._shapes.get(name, self.schemas) is not self.schemas:
            self.schemas = self._shapes[name]
            self.changes += 1

    def _take_attachment(self, attachment: Json) -> bool:
        match attachment.get("type"):
            case "skill_listing":
                kept = self.skills if attachment.get("isInitial") is False else None
                listed = listed_skills(attachment)
                sizes = {piece: size(entry) + 1 for piece, entry in listed.items()}
                self.skills = Counter({**(kept or Counter()), **sizes})
                self.texts |= listed
            case "deferred_tools_delta":
                _follow(self.deferred, attachment, "Names", "addedLines")
            case "mcp_instructions_delta":
                _follow(self.instructions, attachment, "Names", "addedBlocks")
                servers = map(of_server, texts(attachment.get("addedNames")))
                self.texts.update(zip(servers, texts(attachment.get("addedBlocks")), strict=False))
            case "agent_listing_delta":
                _follow(self._agents, attachment, "Types", "addedLines")
            case "instructions":
                for file in tables(attachment.get("files")):
                    self._memory[text(file.get("path"))] = size(text(file.get("content")))
            case _:
                return False
        return True


@lru_cache(maxsize=_NAMES_KEPT)
def of_tool(name: str) -> Piece:
    """An MCP tool stands for its server."""
    if name.startswith("mcp__"):
        return Piece(SERVER, name.split("__")[1])
    return Piece(TOOL, _RENAMED.get(name, name))


@lru_cache(maxsize=_NAMES_KEPT)
def of_server(configured_name: str) -> Piece:
    """A server under the name that its tools carry."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", configured_name)
    if configured_name.startswith("claude.ai "):
        name = re.sub("_+", "_", name).strip("_")
    return of_tool(f"mcp__{name}")


def uses(row: Json) -> Iterator[Piece]:
    """All that the row shows in use. In doubt it names too much."""
    kind = row.get("type")
    if kind == "assistant":
        for block in tables(table(row.get("message")).get("content")):
            if block.get("type") in ("tool_use", "server_tool_use"):
                yield from _called(text(block.get("name")), table(block.get("input")))
        if "attributionSkill" in row and (skill := text(row["attributionSkill"])):
            yield Piece(SKILL, skill)
    elif kind == "user" or row.get("subtype") == "local_command":
        if not (said := content_text(table(row.get("message")).get("content", row.get("content")))):
            return
        names = _COMMAND.findall(said)
        if not (row.get("isMeta") or row.get("isSidechain")):
            names += _TYPED.findall(said[:_TYPED_CHARS])
        for name in names:
            yield from _typed(name)
    elif kind == "call-started":
        yield from _called(text(row.get("name")), table(row.get("input")))
    elif kind == "tools-used":
        yield from map(of_tool, texts(row.get("tools")))
    elif kind == "attachment" and (server := text(table(row.get("attachment")).get("server"))):
        yield of_server(server)  # an @-mention of one of its resources


def _called(tool: str, arguments: Json) -> Iterator[Piece]:
    yield of_tool(tool)
    if tool in ("Skill", "SlashCommand"):
        named = text(arguments.get("skill") or arguments.get("command"))
        yield from _typed(named.strip().lstrip("/"))
    elif tool.startswith(_RESOURCE_TOOLS) and (server := text(arguments.get("server"))):
        yield of_server(server)


def _typed(command: str) -> Iterator[Piece]:
    """`/name` runs a skill, or a prompt of an MCP server."""
    yield Piece(SKILL, command.partition(" ")[0].rstrip(".:"))
    if command.startswith("mcp__"):
        yield of_tool(command)
    elif ":" in command:
        yield of_server(command.rpartition(":")[0])


def listed_skills(listing: Json) -> dict[Piece, str]:
    entries = listings.skills(text(listing.get("content")), texts(listing.get("names")))
    return {Piece(SKILL, name): entry for name, entry in entries.items()}


def _follow(sizes: dict[str, int], delta: Json, names: str, contents: str) -> None:
    for name in texts(delta.get(f"removed{names}")):
        sizes.pop(name, None)
    added = texts(delta.get(f"added{names}"))
    for name, content in zip(added, texts(delta.get(contents)) or added, strict=False):
        sizes[name] = size(content) + 1


def json_size(value: object) -> int:
    try:
        return len(orjson.dumps(value))
    except orjson.JSONEncodeError:  # half a surrogate pair, or a huge number
        return len(ascii(value))

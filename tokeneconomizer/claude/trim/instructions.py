"""What the user's own files tell the model to use, and which skills and servers are a project's."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from glob import glob

from tokeneconomizer.base import paths
from tokeneconomizer.base.values import table
from tokeneconomizer.claude import folders, settings_files
from tokeneconomizer.claude.transcript import prefix
from tokeneconomizer.claude.transcript.prefix import Piece

_IN_A_PROJECT = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md")
_IN_A_CONFIG = ("CLAUDE.md", "rules/**/*.md", "agents/**/*.md", "commands/**/*.md")
_SKILLS = "skills/*/SKILL.md"
_IMPORT = re.compile(r"(?<!\S)@(\S+\.(?:md|txt))\b")


class Instructions:
    """`loaded` are the instruction files that transcripts name. Files are read on first need."""

    def __init__(self, projects: Iterable[str], loaded: Iterable[str]) -> None:
        real = (project for project in projects if os.path.isabs(project) and "\0" not in project)
        self._tops = {top for project in real for top in paths.upwards(project)}
        self._loaded = set(loaded)

    def names(self, piece: Piece) -> bool:
        """Whether a file, other than its own, names it. A tool's name must match in case."""
        if max(piece.name.split("_"), key=len).casefold() not in self._folded:
            return False  # as for most, and far quicker told than by the pattern
        spelt = re.escape(piece.name)
        if piece.kind == prefix.SERVER:
            spelt = "(?:mcp__)?" + spelt.replace("_", "[_ .:]")
        flags = re.NOFLAG if piece.kind == prefix.TOOL else re.IGNORECASE
        word = re.compile(rf"(?<![\w-]){spelt}(?![a-zA-Z0-9-])", flags)
        return any(
            word.search(text) for path, text in self._texts.items() if _skill_of(path) != piece
        )

    @cached_property
    def _project_configs(self) -> list[str]:
        users = folders.config_dir(), os.path.expanduser("~/.claude")
        found = filter(os.path.isdir, (os.path.join(top, ".claude") for top in self._tops))
        return [p for p in found if os.path.realpath(p) not in map(os.path.realpath, users)]

    @cached_property
    def users_skills(self) -> set[Piece | None]:
        return _skills_in([folders.config_dir()])

    @cached_property
    def projects_own(self) -> set[Piece | None]:
        declaring = [settings_files.read(os.path.join(top, ".mcp.json")) for top in self._tops]
        for state in map(settings_files.read, folders.state_files()):
            declaring += map(table, table(state.get("projects")).values())
        servers = (name for each in declaring for name in table(each.get("mcpServers")))
        return _skills_in(self._project_configs) | set(map(prefix.of_server, servers))

    @cached_property
    def _folded(self) -> str:
        return "\n".join(self._texts.values()).casefold()

    @cached_property
    def _texts(self) -> dict[str, str]:
        pending = [os.path.join(top, name) for top in self._tops for name in _IN_A_PROJECT]
        pending += self._loaded
        pending += _matching([folders.config_dir(), *self._project_configs], *_IN_A_CONFIG, _SKILLS)
        texts: dict[str, str] = {}
        seen = set()
        while pending:
            path = pending.pop()
            if os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                texts[path] = settings_files.text(path)
                imported = map(os.path.expanduser, _IMPORT.findall(texts[path]))
                pending += (os.path.join(os.path.dirname(path), name) for name in imported)
        return texts


def _matching(configs: list[str], *patterns: str) -> Iterator[str]:
    for config in configs:
        for pattern in patterns:
            for path in glob(pattern, root_dir=config, recursive=True):
                yield os.path.join(config, path)


def _skills_in(configs: list[str]) -> set[Piece | None]:
    return set(map(_skill_of, _matching(configs, _SKILLS, "commands/*.md")))


def _skill_of(path: str) -> Piece | None:
    """The skill that this file defines. A command is a skill too."""
    folder, file = os.path.split(path)
    if file == "SKILL.md":
        return Piece(prefix.SKILL, os.path.basename(folder))
    if os.path.basename(folder) == "commands":
        return Piece(prefix.SKILL, file.removesuffix(".md"))
    return None

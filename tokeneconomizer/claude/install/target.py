"""The `claude` program that will read the settings that te writes, and what it would ignore."""

import os
import re
import shutil
import subprocess
from typing import NamedTuple

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.base.jsonlite import Json
from tokeneconomizer.base.values import table, tables, text
from tokeneconomizer.claude import versions
from tokeneconomizer.claude.transcript import find
from tokeneconomizer.claude.versions import Version

_TRANSCRIPTS_TRIED = 5


class Target(NamedTuple):
    version: Version
    doubt: str = ""  # where the program did not tell: why not, and what was assumed
    is_broken: bool = False  # the program is there, but does not tell its version

    @property
    def refusal(self) -> str:
        """Empty for a supported host."""
        if self.version >= versions.OLDEST:
            return ""
        return (
            f"Claude Code {versions.name(self.version)} is older than "
            f"{versions.name(versions.OLDEST)}, the oldest that te supports. It may ignore all of "
            "settings.json, your deny rules included, over one entry that it does not know."
        )

    def require_support(self) -> None:
        if self.refusal:
            raise UserError(f"{self.refusal} Nothing was changed: run `claude update` first.")


def current(assumed: Version = versions.OLDEST) -> Target:
    """The program, else the host of the latest session: an editor's extension brings its own."""
    found = ""
    try:
        found = find_program()
        return Target(versions.parse(version_of(found)) or assumed)
    except UserError as error:
        latest = of_latest_session()
        whose = "as in your latest session" if latest else "to be safe"
        version = latest or assumed
        return Target(version, f"{error}. Assuming {versions.name(version)}, {whose}.", bool(found))


def of_latest_session() -> Version | None:
    newest = sorted(find.everywhere(), key=lambda file: -file[2])[:_TRANSCRIPTS_TRIED]
    return next(filter(None, (versions.last_in(file[0]) for file in newest)), None)


def knows_server_name(version: Version, name: str) -> bool:
    return version >= versions.ANY_SERVER_NAME or bool(re.fullmatch(r"[\w-]+", name, re.ASCII))


def voiding_events(settings: Json, version: Version) -> list[str]:
    """The hook events, of those in the table, over which this host ignores the whole file."""
    if version >= versions.SKIPS_UNKNOWN_EVENTS:
        return []
    listed = (event for event in table(settings.get("hooks")) if event in versions.HOOK_EVENTS)
    return [e for e in listed if not versions.knows_event(max(version, versions.OLDEST), e)]


def voiding_servers(settings: Json, version: Version) -> list[str]:
    """The denied MCP servers over whose names this host ignores the whole file."""
    if version >= versions.SKIPS_BAD_SERVER_NAMES:
        return []
    names = (text(entry.get("serverName")) for entry in tables(settings.get("deniedMcpServers")))
    return [name for name in names if name and not knows_server_name(version, name)]


def find_program() -> str:
    chosen = os.environ.get("CLAUDE_BIN")
    if found := shutil.which(chosen or "claude"):
        return os.path.abspath(found)
    if chosen:
        raise UserError(f"CLAUDE_BIN is {chosen}, which is not a program; correct it or unset it")
    raise UserError("`claude` is not on PATH; install Claude Code, or set CLAUDE_BIN")


def version_of(program: str) -> str:
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"{program} does not start ({error}); reinstall Claude Code") from None
    if found := re.search(rb"(?m)^\d+\.\d+\.\d+", done.stdout):
        return found[0].decode()
    raise UserError(f"`{program} --version` prints no version; reinstall Claude Code")

"""What each version of Claude Code knows, and which version is running this hook.

An older host that meets a setting which it does not know can ignore the whole of settings.json,
the user's deny rules included. So nothing is written there that this table does not allow.
"""

import os

Version = tuple[int, ...]

OLDEST: Version = (2, 1, 100)  # the oldest supported host
TESTED: Version = (2, 1, 358)

# Each is the first version that is known to do this.
SKIPS_UNKNOWN_EVENTS: Version = (2, 1, 101)  # before it, one voids settings.json
BASH_REWRITES: Version = (2, 1, 121)  # before it, only an MCP tool's result can be replaced
SKILL_OVERRIDES: Version = (2, 1, 129)
SKIPS_BAD_SERVER_NAMES: Version = (2, 1, 154)  # before it, one voids settings.json
ANY_SERVER_NAME: Version = (2, 1, 240)  # before it, a colon or a space makes a `serverName` bad
BASH_OUTPUT_SETTING: Version = (2, 1, 290)  # `bashOutputMaxChars`
MODS: Version = (2, 1, 336)  # before it, a mod cannot hold a process, so ours is idle

HOOK_EVENTS: dict[str, Version] = {
    "SessionStart": OLDEST,
    "UserPromptSubmit": OLDEST,
    "PreToolUse": OLDEST,
    "PostToolUse": OLDEST,
    "PostToolUseFailure": OLDEST,
    "PostToolBatch": (2, 1, 118),
    "PreCompact": OLDEST,
    "PostCompact": OLDEST,
    "SubagentStart": OLDEST,
    "SubagentStop": OLDEST,
    "Stop": OLDEST,
    "SessionEnd": OLDEST,
}

_TAIL_BYTES = 200_000


def parse(written: str) -> Version | None:
    parts = written.split(".")
    is_version = len(parts) == 3 and all(part.isdecimal() and len(part) < 10 for part in parts)
    return tuple(map(int, parts)) if is_version else None


def name(version: Version) -> str:
    return ".".join(map(str, version))


def knows_event(version: Version, event: str) -> bool:
    """An event that the table lacks is taken to be unknown to every host."""
    return event in HOOK_EVENTS and version >= HOOK_EVENTS[event]


def running(transcript: str) -> Version | None:
    """The version of the host that called this hook, or None where nothing tells it."""
    return _announced() or last_in(transcript)


def is_running_before(version: Version, transcript: str = "") -> bool:
    """Whether the host that called this hook is known to be older than `version`."""
    found = running(transcript)
    return found is not None and found < version


def _announced() -> Version | None:
    """From 2.1.120: `claude-code/2.1.120/harness`, later `claude-code_2-1-358_harness`.

    One that ends in `agent` is inherited from another host, whose Bash tool started this one.
    """
    match os.environ.get("AI_AGENT", "").replace("/", "_").split("_"):
        case ["claude-code", version, "harness"]:
            return parse(version.replace("-", "."))
    return None


def last_in(transcript: str) -> Version | None:
    """Each row of a conversation names the host that wrote it."""
    from tokeneconomizer.claude.transcript import rows  # newer hosts announce their version

    named = (parse(str(row.get("version"))) for row in rows.backwards(transcript, _TAIL_BYTES))
    try:
        return next(filter(None, named), None)
    except OSError:
        return None

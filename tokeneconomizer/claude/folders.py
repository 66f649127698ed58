"""Where Claude Code keeps its files."""

import os


def config_dir() -> str:
    """The folder with the user's settings. The host splits, strips and expands nothing in it."""
    chosen = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")
    if not chosen.isascii():
        import unicodedata

        chosen = unicodedata.normalize("NFC", chosen)  # as the host does
    return os.path.abspath(chosen)


def config_dirs() -> list[str]:
    """Every folder that may hold transcripts. For reports, CLAUDE_CONFIG_DIR may be a list."""
    listed = listed_dirs()
    if not listed:
        return [config_dir(), os.path.abspath(os.path.expanduser("~/.config/claude"))]
    if not os.path.isdir(config_dir()):
        return listed
    is_list = all(map(os.path.isdir, listed))
    return list(dict.fromkeys([config_dir(), *(listed if is_list else [])]))


def listed_dirs() -> list[str]:
    """CLAUDE_CONFIG_DIR, read as a list with commas."""
    parts = (part.strip() for part in os.environ.get("CLAUDE_CONFIG_DIR", "").split(","))
    return [os.path.abspath(os.path.expanduser(part)) for part in parts if part]


def user_settings(folder: str = "") -> str:
    return os.path.join(folder or config_dir(), "settings.json")


def state_files() -> list[str]:
    """Each .claude.json, with the host's counts and MCP servers. The first is the one in use."""
    in_use = os.path.abspath(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~"))
    return [os.path.join(top, ".claude.json") for top in dict.fromkeys([in_use, *config_dirs()])]


def session_dir(transcript: str) -> str:
    """The folder beside a session's transcript, with `subagents/` and `tool-results/`."""
    return transcript.removesuffix(".jsonl")


def tool_results_dir(transcript: str) -> str:
    """The one place outside the project that the model reads without approval."""
    return os.path.join(session_dir(transcript), "tool-results")

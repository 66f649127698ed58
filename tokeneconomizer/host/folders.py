"""Where Claude Code keeps its files."""

import os


def config_dirs() -> list[str]:
    """Every folder that may hold transcripts. The first holds the user's settings."""
    chosen = os.environ.get("CLAUDE_CONFIG_DIR", "").strip()
    if os.path.isdir(chosen):  # one folder, even with a comma in its name
        return [os.path.abspath(chosen)]
    listed = [part.strip() for part in chosen.split(",") if part.strip()]
    folders = listed or ["~/.claude", "~/.config/claude"]
    return [os.path.abspath(os.path.expanduser(folder)) for folder in folders]


def config_dir() -> str:
    return config_dirs()[0]


def user_settings() -> str:
    return os.path.join(config_dir(), "settings.json")


def state_files() -> list[str]:
    """Each .claude.json, with the host's counts and MCP servers. The first is the one in use."""
    moved = os.environ.get("CLAUDE_CONFIG_DIR", "").strip()
    tops = config_dirs() if moved else [os.path.expanduser("~"), *config_dirs()]
    return [os.path.join(top, ".claude.json") for top in tops]


def session_dir(transcript: str) -> str:
    """The folder beside a session's transcript, with `subagents/` and `tool-results/`."""
    return transcript.removesuffix(".jsonl")


def tool_results_dir(transcript: str) -> str:
    """The one place outside the project that the model reads without approval."""
    return os.path.join(session_dir(transcript), "tool-results")

"""What the mod (hooks/register.js) tells the command hooks, through the host's environment."""

import os

WINDOW_MARK = "TE_WINDOW"  # holds the window's value while that is the governor's


def is_present(session: str) -> bool:
    """Whether the mod runs in this very host and session. A nested `claude` inherits the mark.

    The mod starts after a session's first SessionStart, so that hook cannot know.
    """
    return os.environ.get("TE_MOD", "").startswith(f"{os.environ.get('CLAUDE_PID')} {session} ")


def is_in_this_host() -> bool:
    """Also after /resume, where the mod takes up the session only at its next prompt."""
    return os.environ.get("TE_MOD", "").startswith(f"{os.environ.get('CLAUDE_PID')} ")


def lowered_window() -> bool:
    """Whether the host's window is, at this moment, one that the governor set."""
    ours = os.environ.get(WINDOW_MARK)
    return bool(ours) and ours == os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")

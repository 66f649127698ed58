"""What the mod (hooks/register.js) tells the command hooks, through the host's environment."""

import os


def is_present(session: str) -> bool:
    """Whether the mod runs in this very host and session. A nested `claude` inherits the mark.

    The mod starts after a session's first SessionStart, so that hook cannot know.
    """
    return os.environ.get("TE_MOD", "").startswith(f"{os.environ.get('CLAUDE_PID')} {session} ")

"""What the mod (hooks/pipe.js) tells Python through the host's environment.

A nested `claude` inherits these variables, so a mark counts only after this host's process id.
"""

import os

WINDOW_MARK = "TE_WINDOW"  # holds the window's value while that is the governor's


def is_present() -> bool:
    """Whether the mod runs in this host, with a Python process that answers.

    The mod starts after a session's first SessionStart, so that hook cannot know.
    """
    try:
        [process] = map(int, _mark("TE_RESIDENT"))
        if process:  # the mark outlives a mod that the host has lost
            os.kill(process, 0)
    except (ValueError, OSError):
        return False
    return True


def faults() -> list[list[str]]:
    """The id, the event and the name of each of the mod's latest faults."""
    return [parts for word in _mark("TE_MOD_FAULTS") if len(parts := word.split(",")) == 3]


def lowered_window() -> bool:
    """Whether the host's window is, at this moment, one that the governor set."""
    ours = os.environ.get(WINDOW_MARK)
    return bool(ours) and ours == os.environ.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW")


def _mark(variable: str) -> list[str]:
    host, _, words = os.environ.get(variable, "").partition(":")
    return words.split() if host == os.environ.get("CLAUDE_PID") else []

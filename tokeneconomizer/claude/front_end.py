"""Which of Claude Code's front ends is running."""

import os

# The first two show a stopped prompt's text. Editors and the desktop app are reported to hide it.
TERMINAL, HEADLESS, OTHER = "terminal", "headless", "other"


def current() -> str:
    entrypoint = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
    return {"cli": TERMINAL, "sdk-cli": HEADLESS}.get(entrypoint, OTHER)

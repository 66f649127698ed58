"""The tests that scripts/check-windows leaves out, and why. Every other test runs on Windows.

An entry is a folder, a file or a test under tests/, and may hold `*`.
"""

from fnmatch import fnmatchcase
from pathlib import Path

LEFT_OUT = {
    "They drive the Linux host, with bash, tmux or bwrap; windows/ drives the win32 one": """
        e2e/
    """,
    "They need Node": """
        mod/
    """,
    "They need a POSIX terminal, or fcntl": """
        claude/install/test_hosts_and_folders.py claude/install/test_status_line.py
        stress/test_long_lived.py
    """,
}
_PATTERNS = [f"{entry}*" for entries in LEFT_OUT.values() for entry in entries.split()]


def _is_left_out(path, test=""):
    name = path.relative_to(Path(__file__).parent).as_posix() + test
    return any(fnmatchcase(name, pattern) for pattern in _PATTERNS)


def ignore_file(collection_path):
    """Some cannot even be imported. One that is named on the command line is still collected."""
    return _is_left_out(collection_path) or None


def deselect(config, items):
    left_out = [
        i for i in items if _is_left_out(i.path, f"::{i.name}") and not _is_left_out(i.path)
    ]
    config.hook.pytest_deselected(items=left_out)
    items[:] = [item for item in items if item not in left_out]

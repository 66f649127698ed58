"""Keeping the machine awake during a run: a sleep in mid-call reads as a timeout."""

import ctypes
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

# Each holds the machine awake while `cat` runs, and `cat` ends with its pipe, even if we crash.
INHIBITORS = (
    ("caffeinate", "-i", "cat"),
    ("systemd-inhibit", "--what=idle", "--who=tokeneconomizer", "--why=benchmark", "cat"),
)
_ES_CONTINUOUS, _ES_SYSTEM_REQUIRED = 0x80000000, 0x1


@contextmanager
def kept_awake() -> Iterator[None]:
    """Does nothing where the system offers no way."""
    if sys.platform == "win32":
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(_ES_CONTINUOUS | _ES_SYSTEM_REQUIRED)
        try:
            yield
        finally:
            set_state(_ES_CONTINUOUS)
    elif command := next((c for c in INHIBITORS if shutil.which(c[0])), None):
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet):
            yield
    else:
        yield

"""Locks between commands. Some network and virtual file systems have none."""

import os
import sys
import tempfile
from contextlib import AbstractContextManager, nullcontext

from tokeneconomizer.base import files


def are_supported(folder: str) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.TemporaryFile(dir=folder) as probe:
        try:
            fcntl.flock(probe, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return False
    return True


def held(path: str, seconds: float) -> AbstractContextManager[object]:
    """Entering raises TimeoutError after the wait. Without locks, the work goes ahead."""
    from filelock import FileLock  # slow to import, and most commands take no lock

    files.make_private_dir(os.path.dirname(path))
    if are_supported(os.path.dirname(path)):
        return FileLock(path, seconds, mode=0o600)
    return nullcontext()

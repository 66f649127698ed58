"""Trying a call into C where it can be stopped. No alarm reaches it, and no thread can be ended."""

import os
import sys
import threading
import time
from collections.abc import Callable

_POLL_SECONDS = 0.005


def fits(call: Callable[[], object], seconds: float, memory: int) -> bool:
    """Whether the call ends within this processor time and these bytes. It must release the GIL."""
    if sys.platform == "win32":  # no fork: a call that overruns goes on until the hook exits
        return _watched(call, seconds, memory)
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        os._exit(0 if _watched(call, seconds, memory) else 1)
    finally:
        os._exit(1)  # whatever was raised, the copy must not go on as the hook


def _watched(call: Callable[[], object], seconds: float, memory: int) -> bool:
    deadline, most = time.process_time() + seconds, _peak_memory() + memory
    worker = threading.Thread(target=call, daemon=True)
    worker.start()
    while time.process_time() <= deadline and _peak_memory() <= most:
        if not worker.is_alive():
            return True
        worker.join(_POLL_SECONDS)
    return False


if sys.platform == "win32":

    def _peak_memory() -> int:
        return 0

else:
    import resource

    def _peak_memory() -> int:
        unit = 1 if sys.platform == "darwin" else 1024
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit

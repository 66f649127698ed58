"""This package as a program: starting it in another process, and telling its builds apart."""

import atexit
import gc
import os
import sys
from zlib import crc32

from tokeneconomizer.base import paths

# The interpreter may hold only the dependencies, so the package's place is passed along.
_RUN = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); import tokeneconomizer; "
    "del sys.path[0]; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)
# CREATE_NO_WINDOW, the nearest that Windows has to a new session: a console that nobody sees.
OWN_CONSOLE = 0x08000000 if sys.platform == "win32" else 0


def module_command(module: str, *arguments: str) -> list[str]:
    """The command line for `python -m MODULE`, with this very copy of the package."""
    python = [sys.executable, "-EP", "-Xutf8", f"-Xpycache_prefix={sys.pycache_prefix or ''}"]
    return [*python, "-c", _RUN, os.path.dirname(paths.PACKAGE), module, *arguments]


def start_detached(module: str, *arguments: str) -> None:
    """Start work that outlives the hook. It holds none of the host's pipes, so nothing waits."""
    import subprocess  # most hook calls start nothing
    import threading

    child = subprocess.Popen(
        module_command(module, *arguments),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=OWN_CONSOLE,
    )
    # Without this, a parent that lives for a whole session would collect zombies.
    threading.Thread(target=child.wait, daemon=True).start()


def built_environment() -> str:
    """The folder of this process's environment, if hook/environment.py built that."""
    venv = os.path.dirname(os.path.dirname(sys.executable))  # under -S, sys.prefix is another
    return os.path.dirname(venv) if os.path.exists(os.path.join(venv, "made")) else ""


def collect_less() -> None:
    """A short command would spend much of its time looking for cycles among its modules."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # what is left goes with the process


def code_checksum(*packages: str) -> int:
    """It changes with the code. An update can leave the version as it was."""
    total = 0
    for package in packages:
        for folder, _, names in sorted(os.walk(os.path.join(paths.PACKAGE, package))):
            for name in sorted(n for n in names if n.endswith((".py", ".toml", ".json"))):
                with open(os.path.join(folder, name), "rb") as file:
                    total = crc32(file.read(), total)
    return total

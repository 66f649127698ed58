"""The command line of the host that called this hook."""

import os
import sys

_SHELLS = (b"sh", b"bash", b"dash", b"zsh")
_read: dict[str, list[str] | None] = {}


def words() -> list[str] | None:
    """Empty outside a session, and None where a host's line cannot be read."""
    process = os.environ.get("CLAUDE_PID", "")
    if not (process or os.environ.get("AI_AGENT", "").endswith("harness")):
        return []
    process = process or _behind_shells()  # an older host does not name its process
    if not process.isdecimal():
        return None
    if _read.get(process) is None:  # `ps` may only have been slow, so a failure is not kept
        if sys.platform == "win32":
            from tokeneconomizer.base import windows

            _read[process] = windows.command_line(int(process))
        else:
            _read[process] = _from_proc(process) or _from_ps(process)
    return _read[process]


def values(option: str) -> list[str]:
    """The words that follow the option, each time that it is given, up to the next option."""
    found, is_open = [], False
    for word in words() or []:
        if word.startswith("-"):
            name, _, value = word.partition("=")
            is_open = word == option
            found += [value] if name == option and value else []
        elif is_open:
            found.append(word)
            is_open = option == "--add-dir"  # the one that takes several
    return [value.strip() for value in found]


def _behind_shells() -> str:
    """The nearest ancestor that is no shell, or nothing where /proc does not tell."""
    process = str(os.getppid())
    try:
        while True:
            with open(f"/proc/{process}/stat", "rb") as file:
                name, _, fields = file.read().partition(b"(")[2].rpartition(b")")
            if name not in _SHELLS:
                return process
            process = fields.split()[1].decode()
    except OSError:
        return ""


def _from_proc(process: str) -> list[str] | None:
    try:
        with open(f"/proc/{process}/cmdline", "rb") as file:
            return os.fsdecode(file.read()).rstrip("\0").split("\0")
    except OSError:
        return None


def _from_ps(process: str) -> list[str] | None:
    """`ps` has lost the quotes, so all that follows an option is taken as its one value."""
    import subprocess  # costly, and Linux has no need of it

    try:
        line = subprocess.check_output(["/bin/ps", "-ww", "-o", "args=", "-p", process], timeout=2)
    except (OSError, subprocess.SubprocessError):
        return None
    options = os.fsdecode(line).strip().split(" -")[1:]
    return [word for option in options for word in f"-{option}".split(" ", 1)]

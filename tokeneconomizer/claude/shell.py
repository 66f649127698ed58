"""The shell behind a Bash call: its command line, and the file that takes its output.

None of this is a documented interface, so whatever looks unfamiliar yields None. Linux only.
"""

from __future__ import annotations

import os
import stat

from tokeneconomizer.base import files

_EVAL = " && eval "
_AFTER_COMMAND = " && pwd -P >| "
_QUOTED_QUOTE = "'\"'\"'"


def quote(word: str) -> str:
    return "'" + word.replace("'", _QUOTED_QUOTE) + "'"


def sourcing(path: str) -> str:
    """A line that sources the file if it is there, past any alias or function such as `.`."""
    return f"\\builtin test -r {quote(path)} && \\builtin . {quote(path)} || \\builtin :\n"


def run_before_each_command(name: str, script: str | None) -> None:
    """In SessionStart: have the session's shells source `script` first, or nothing if None.

    The script stands in a file of its own, because code in CLAUDE_ENV_FILE becomes part of each
    shell's command line, where `ps` would print it and `pkill -f python` would match it.
    """
    env_file = os.environ.get("CLAUDE_ENV_FILE")
    if not env_file:
        return
    path = os.path.join(os.path.dirname(env_file), name)
    if script is None:
        files.remove(path)
        return
    files.write_atomic(path, os.fsencode(script))
    line = os.fsencode(sourcing(path))
    with open(env_file, "a+b") as file:
        file.seek(0)
        if line not in (present := file.read()):
            file.write(line if present[-1:] in (b"", b"\n") else b"\n" + line)


def command_of(shell: int) -> str | None:
    """The model's command, out of the longer line that the host gave the shell."""
    with open(f"/proc/{shell}/cmdline", "rb") as file:
        line = os.fsdecode(file.read()).rstrip("\0")
    quoted, found, _ = line.rpartition(_AFTER_COMMAND)
    quoted = quoted.removesuffix(" < /dev/null").replace(_QUOTED_QUOTE, "\0")
    if quoted.endswith("'"):
        before, _, command = quoted[:-1].rpartition("'")
    else:  # one plain word needs no quotes
        before, _, command = quoted.rpartition(" ")
        before += " "
    return command.replace("\0", "'") if found and before.endswith(_EVAL) else None


class OutputFile:
    """The host's file for one command's stdout and stderr."""

    def __init__(self, shell: int, link: str, path: str, size: int) -> None:
        self._shell, self._link, self._path, self.size = shell, link, path, size
        self.task = os.path.basename(path).removesuffix(".output")

    @classmethod
    def of(cls, shell: int, inode_at_start: int) -> OutputFile | None:
        """The shell's stdout, if it is the host's and still the one that the shell began with."""
        link = f"/proc/{shell}/fd/9"  # where hooks/trap.sh keeps it while the trap runs
        try:
            path, status = os.readlink(link), os.stat(link)
        except FileNotFoundError:  # the command closed it
            return None
        is_hosts = path.endswith(".output") and os.path.dirname(path).endswith("/tasks")
        if not (is_hosts and stat.S_ISREG(status.st_mode) and status.st_ino == inode_at_start):
            return None
        return cls(shell, link, path, status.st_size)

    def read(self) -> bytes:
        with open(self._link, "rb") as file:
            return file.read(self.size)

    def is_settled(self) -> bool:
        """No child of the command can still write to the file, and none has since it was read."""
        ours = (str(self._shell), str(os.getpid()), os.environ.get("CLAUDE_PID"))
        others = (p for p in os.listdir("/proc") if p.isdecimal() and p not in ours)
        held = any(self._is_open_in(process) for process in others)
        return not held and os.path.getsize(self._link) == self.size

    def replace(self, data: bytes) -> None:
        # Overwriting first needs no new space, so a full disk cannot leave the file empty.
        with open(self._link, "r+b") as file:
            file.write(data)
            file.truncate()

    def _is_open_in(self, process: str) -> bool:
        try:
            descriptors = os.listdir(f"/proc/{process}/fd")
        except OSError:  # gone, or another user's
            return False
        for descriptor in descriptors:
            try:
                if os.readlink(f"/proc/{process}/fd/{descriptor}") == self._path:
                    return True
            except OSError:
                continue
        return False

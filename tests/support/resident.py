"""A Python that notes each start, so that a test can find the process of the mod, or spoil it."""

import sys
from pathlib import Path


class Python:
    """`resident` is shell code that runs first where the mod starts it. `$real` is the true one."""

    def __init__(self, folder, resident=":"):
        self._log, program = folder / "python-starts", folder / "noting-python"
        program.write_text(
            f'#!/bin/sh\nreal="{sys.executable}"\n'
            'case "$*" in *hook.resident*) kind=resident ;; *) kind=other ;; esac\n'
            f'echo "$kind $$" >>"{self._log}"\n'
            f'[ $kind = other ] || {{ {resident}; }}\nexec "$real" "$@"\n'
        )
        program.chmod(0o755)
        self._log.touch()
        self.env = {"TE_PYTHON": str(program)}

    def starts(self):
        return [line.split() for line in self._log.read_text().splitlines()]

    def residents(self):
        return [int(process) for kind, process in self.starts() if kind == "resident"]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def spoiled(folder, event, how):
    """A Python whose resident process `dies`, `hangs` or `garbles` its reply at one event."""
    script = Path(__file__).with_name("spoiled_resident.py")
    return Python(folder, f'exec "$real" -I "{script}" "{folder}/spoiled" {event} "{how}"')

"""Finding the `claude` program."""

import os
import re
import shutil
import subprocess

from tokeneconomizer.base.errors import UserError
from tokeneconomizer.claude import versions

TESTED_VERSION = versions.name(versions.TESTED)


def find() -> str:
    chosen = os.environ.get("CLAUDE_BIN")
    if found := shutil.which(chosen or "claude"):
        return os.path.abspath(found)
    if chosen:
        raise UserError(f"CLAUDE_BIN is {chosen}, which is not a program; correct it or unset it")
    raise UserError("`claude` is not on PATH; install Claude Code, or set CLAUDE_BIN")


def version(program: str) -> str:
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UserError(f"{program} does not start ({error}); reinstall Claude Code") from None
    if found := re.search(rb"(?m)^\d+\.\d+\.\d+", done.stdout):
        return found[0].decode()
    raise UserError(f"`{program} --version` prints no version; reinstall Claude Code")

"""Where scripts/test puts the programs that the tests drive. A missing one fails the test."""

import os
import platform
import shutil
import sys
from pathlib import Path

from tokeneconomizer.claude import versions

TESTED_VERSION = versions.name(versions.TESTED)
ROOT = Path(__file__).parents[2]
# Read at import, before any test seals the environment.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tokeneconomizer-dev"
_CHOSEN_HOST = os.environ.get("CLAUDE_BIN")
# The oldest supported host, the last that ignores a rewrite of Bash output, and one without mods.
OLD_HOSTS = ("2.1.100", "2.1.120", "2.1.240")


def claude_bin(version=None):
    """The tested host, or one of OLD_HOSTS."""
    if version is None and _CHOSEN_HOST:
        return require(_CHOSEN_HOST)
    packages = CACHE / f"host-{version or TESTED_VERSION}" / "node_modules" / "@anthropic-ai"
    script = packages / "claude-code" / "cli.js"  # early hosts run on Node
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    native = packages / f"claude-code-{sys.platform}-{machine}" / "claude"
    return require(script if script.exists() else native)


def require(program):
    found = shutil.which(str(program))
    assert found, f"{program} is missing: run scripts/test, which installs it"
    return found

"""Where scripts/test puts the programs that the tests drive. A missing one fails the test."""

import os
import platform
import shutil
import sys
from pathlib import Path

from tokeneconomizer.host.program import TESTED_VERSION

ROOT = Path(__file__).parents[2]
# Read at import, before any test seals the environment.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tokeneconomizer-dev"
_CHOSEN_HOST = os.environ.get("CLAUDE_BIN")


def claude_bin():
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    package = f"node_modules/@anthropic-ai/claude-code-{sys.platform}-{machine}"
    return require(_CHOSEN_HOST or CACHE / f"host-{TESTED_VERSION}" / package / "claude")


def require(program):
    found = shutil.which(str(program))
    assert found, f"{program} is missing: run scripts/test, which installs it"
    return found

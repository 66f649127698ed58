"""Machines that lack programs, and stand-ins for installers. As a module, it fetches real ones."""

import os
import sys
import sysconfig
import time
from pathlib import Path

from tests.support import conda
from tests.support.tools import CACHE, require

POWERSHELL = CACHE / "powershell-7" / "powershell" / "pwsh"
OLD_PYTHON = CACHE / "python-3.9" / "bin" / "python3.9"
PYTHON = os.path.realpath(sys.executable)


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(f"#!/bin/sh\nPATH=$PATH:/usr/bin:/bin\n{script}\n")
    path.chmod(0o755)
    return path


def only_programs(folder, *names, **renamed):
    """A folder for PATH that holds these programs and no other: not even `sh`."""
    folder.mkdir(exist_ok=True)
    for name, target in ({name: name for name in names} | renamed).items():
        (folder / name).symlink_to(require(target))
    return folder


def offline_uv(folder):
    """A `uv pip install` that lends the tests' own packages, once the returned file is gone.

    Each call is a line of the file `installs` beside it.
    """
    (hold := folder / "hold").touch()
    script = f"""[ "$1" = pip ] || exit 1
echo "$*" >>"{folder}/installs"
for _ in $(seq 600); do [ -e "{hold}" ] && sleep 0.1; done
for site in "${{6%/bin/python}}"/lib/*/site-packages; do
    echo "{sysconfig.get_path("purelib")}" >"$site/lent.pth"
done"""
    program(folder / "uv", script)
    return hold


def set_up_note():
    return Path(os.environ["TE_HOME"], "state", "python")


def wait_for(condition, seconds=240):
    log = Path(os.environ["TE_HOME"], "state", "setup.log")
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, log.exists() and log.read_text()
        time.sleep(0.05)


if __name__ == "__main__":
    for wanted, path in (("powershell =7", POWERSHELL), ("python =3.9", OLD_PYTHON)):
        if not path.exists():
            conda.install([wanted], path.parents[1])

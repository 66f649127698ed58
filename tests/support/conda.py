"""Installs from conda-forge: `python -m tests.support.conda PLATFORM FOLDER PACKAGE...`."""

import asyncio
import os
import subprocess
import sys

from tests.support.tools import CACHE, ROOT

THIS_PLATFORM = "current"  # any other goes by conda's name, such as win-64


def install(packages, folder):
    command = [sys.executable, "-m", __name__, THIS_PLATFORM, folder, *packages]
    subprocess.run(command, cwd=ROOT, check=True)


async def _install(platform, folder, *packages):
    import rattler  # only set-up needs it, and Windows does not have it

    is_native = platform == THIS_PLATFORM
    target = rattler.Platform.current() if is_native else rattler.Platform(platform)
    found = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=CACHE / "conda"),
        platforms=[target, "noarch"],
        virtual_packages=rattler.VirtualPackage.detect() if is_native else [],
    )
    await rattler.install(
        found, folder, cache_dir=CACHE / "conda", platform=target, show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(_install(*sys.argv[1:]))
    os._exit(0)  # rattler's threads can crash an interpreter that shuts down, hence this process

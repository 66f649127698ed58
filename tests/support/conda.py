"""Installs from conda-forge: `python -m tests.support.conda PLATFORM FOLDER PACKAGE...`."""

import asyncio
import sys

from tests.support.tools import CACHE


def install(packages, folder, platform=None):
    """`platform` is conda's name for another one than this, such as win-64."""
    asyncio.run(_install(packages, folder, platform))


async def _install(packages, folder, platform):
    import rattler  # only set-up needs it, and Windows does not have it

    target = rattler.Platform(platform) if platform else rattler.Platform.current()
    found = await rattler.solve(
        ["conda-forge"],
        packages,
        gateway=rattler.Gateway(cache_dir=CACHE / "conda"),
        platforms=[target, "noarch"],
        virtual_packages=[] if platform else rattler.VirtualPackage.detect(),
    )
    await rattler.install(
        found, folder, cache_dir=CACHE / "conda", platform=target, show_progress=False
    )


if __name__ == "__main__":
    install(sys.argv[3:], sys.argv[2], sys.argv[1])

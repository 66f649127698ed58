"""Telling one state of the code from another. An update can leave the version as it was."""

import os
from zlib import crc32

from tokeneconomizer.base import paths


def checksum(*packages: str) -> int:
    total = 0
    for package in packages:
        for folder, _, names in sorted(os.walk(os.path.join(paths.PACKAGE, package))):
            for name in sorted(n for n in names if n.endswith((".py", ".toml", ".json"))):
                with open(os.path.join(folder, name), "rb") as file:
                    total = crc32(file.read(), total)
    return total

"""What a trace depends on besides its transcript: the user's filters, and the plugin's code."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple
from zlib import crc32

from tokeneconomizer.base import process
from tokeneconomizer.claude.transcript.find import Found
from tokeneconomizer.output.decision import Options
from tokeneconomizer.output.options import in_force

_DERIVED_BY = ("claude", "cost", "governor", "guards", "output")


class Recipe(NamedTuple):
    options: Options
    checksum: int

    def stamp(self, file: Found) -> str:
        """A trace is kept until this changes."""
        return f"{file[1]}:{file[2]}:{self.checksum}"


def by_project() -> Callable[[str], Recipe]:
    code = process.code_checksum(*_DERIVED_BY)

    @cache
    def recipe(project: str) -> Recipe:
        options = in_force(project)
        return Recipe(options, crc32(ascii(vars(options)).encode(), code))

    return recipe

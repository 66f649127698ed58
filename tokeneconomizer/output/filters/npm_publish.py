"""The list of a package's files, from npm publish and npm pack, by folder."""

import re
from collections import Counter, defaultdict
from itertools import groupby

from tokeneconomizer.output.run import Run, Short

_FILE = re.compile(r"npm notice (\d[\d.]* ?[kMG]?B) +(\S.*)")
_BUILT = re.compile(r"[^.].*?(\.d\.[cm]?ts(?:\.map)?|\.[cm]?js(?:\.map)?|\.css(?:\.map)?)")
_LARGE = re.compile(r"\d{3}[\d.]* ?kB|.*[MG]B")
_FEWEST_ALIKE = 4


def shorten(run: Run) -> Short | None:
    # A dry run or a pack is made to see what would be shipped.
    is_asked_for = "(dry-run)" in run.text or "npm notice Publishing to " not in run.text
    kept: list[str] = []
    left_out = ""
    for is_file, group in groupby(run.lines, key=lambda line: bool(_FILE.fullmatch(line))):
        if not is_file:
            kept += group
            continue
        folders = defaultdict(list)
        for found in filter(None, map(_FILE.fullmatch, group)):
            folder, _, name = found[2].rstrip().rpartition("/")
            folders[folder or "."].append((name, found[1]))
        for folder, files in folders.items():
            entries = _entries(files, may_count=not is_asked_for and folder != ".")
            kept.append(f"{folder}/: {', '.join(entries)}")
            left_out = "names of small built files" if len(entries) < len(files) else left_out
    return Short(kept, left_out) if len(kept) < len(run.lines) else None


def _entries(files: list[tuple[str, str]], *, may_count: bool) -> list[str]:
    """What might have been shipped by mistake is named: all but small scripts and their maps."""
    endings = [_routine_ending(name, size) if may_count else "" for name, size in files]
    counted = {end: n for end, n in Counter(endings).items() if end and n >= _FEWEST_ALIKE}
    pairs = zip(files, endings, strict=True)
    named = [f"{name} {size}" for (name, size), ending in pairs if ending not in counted]
    return named + [f"{count:,} *{ending}" for ending, count in counted.items()]


def _routine_ending(name: str, size: str) -> str:
    built = _BUILT.fullmatch(name)
    return built[1] if built and not _LARGE.fullmatch(size) else ""

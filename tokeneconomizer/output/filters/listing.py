"""Long listings and search hits, regrouped in their order. Every line can be rebuilt."""

import re
from itertools import groupby, pairwise

from tokeneconomizer.output.run import Run, Short, common_folder, split
from tokeneconomizer.output.shell.command import Simple
from tokeneconomizer.output.terminal import without_escapes

MIN_CHARS, MIN_LINES = 2_000, 30
_HIT = re.compile(r"([^\s:][^:\t]{0,300}):")
_FILE_NAME = re.compile(r"[^\"'(){}=;,]*(?:/[^/]+|\w\.[A-Za-z]\w{0,9})")
_ONE_FILE = re.compile(r"[^*]*\w\.\w+")
_LONG_ENTRY = re.compile(r"([-dlbcps][-rwxsStT]{9}[.+@]?) +(\d+) +(\S+) +(\S+) +(\d.*)")
_WITH_VALUE = ("-e", "-f", "-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--type", "--include")
_LISTS_FILES = ("-l", "-L", "--files", "--files-with-matches", "--files-without-match")


def shorten(run: Run) -> Short | None:
    command = run.command
    coloured = any(arg.startswith("--colo") and "always" in arg for arg in command.args)
    lines = split(without_escapes(run.raw) if coloured else run.raw)
    if len(run.raw) < MIN_CHARS or len(lines) < MIN_LINES:
        return None
    if command.program == "ls" and any(map(_LONG_ENTRY.fullmatch, lines)):
        return _long_entries(lines)
    if _names_files(command) and sum(1 for line in lines if _file_of(line)) > len(lines) // 8:
        return _hits(lines)
    flags = [f"-{flag}" for arg in command.args if arg[:1] == "-" != arg[1:2] for flag in arg]
    greps = "grep" in command.name or command.program in ("rg", "ag", "ack")
    if greps and not any(option in _LISTS_FILES for option in (*flags, *command.args)):
        return None  # lines of one file
    return _paths(lines)


def _names_files(command: Simple) -> bool:
    """Whether each hit starts with its file. With one file, `KEY: value` only seems to."""
    flags = "".join(arg for arg in command.args if arg[:1] == "-" != arg[1:2])
    if command.has("--no-filename") or ("I" if command.program == "rg" else "h") in flags:
        return False
    if "H" in flags or command.has("--with-filename") or "xargs" in command.wrappers:
        return True
    paths = [
        arg
        for before, arg in pairwise(["", *command.operands])
        if arg[:1] != "-" and before not in _WITH_VALUE
    ][0 if command.has("-e", "-f", "--regexp") else 1 :]
    if len(paths) > 1 or any("*" in path for path in paths):
        return True
    if command.program.endswith("grep") and not command.has("--recursive"):
        return "r" in flags.lower() and not any(map(_ONE_FILE.fullmatch, paths))
    return command.program == "git" or not any(map(_ONE_FILE.fullmatch, paths))


def _file_of(line: str) -> str:
    found = _HIT.match(line)
    return found[1] if found and _FILE_NAME.fullmatch(found[1]) else ""


def _hits(lines: list[str]) -> Short | None:
    # A line of context is FILE-12-text, and only a hit beside it tells where FILE ends.
    files = ["" if re.search(r"-\d+-", file) else file for file in map(_file_of, lines)]
    for order in (range(len(lines)), reversed(range(len(lines)))):
        near = ""
        for n in order:
            if near and (lines[n].startswith(f"{near}-") or lines[n] == "--") and not files[n]:
                files[n] = near
            near = files[n]
    kept = ["[Grouped by file: a line that starts with : or - follows the file name above it]"]
    for file, group in groupby(zip(files, lines, strict=True), key=lambda pair: pair[0]):
        members = [line for _, line in group]
        if file and len(members) > 1:
            kept += [file, *(line if line == "--" else line[len(file) :] for line in members)]
        elif any(line.startswith((":", "-")) and line != "--" for line in members):
            return None  # it would be taken for a part of the file above
        else:
            kept += members
    return Short(kept)


def _paths(lines: list[str]) -> Short | None:
    if any(line.startswith((" ", "*")) or "\t" in line for line in lines):
        return None
    paths = [line for line in lines if ": " not in line]  # the rest are messages
    top = common_folder([path.rstrip("/") for path in paths[1:]])  # the first may be that folder
    kept = [f"[Grouped by folder{f'; * is {top}' if len(top) > 2 else ''}]"]
    for folder, group in groupby(lines, key=_folder):
        names = [line[len(folder) :] for line in group]
        if len(top) > 2 and folder.startswith(top):
            folder = f"*{folder[len(top) :]}"
        if not folder or len(names) == 1:
            kept += [folder + name for name in names]
        elif any(" " in name for name in names):
            kept += [f"{folder}:", *(f"  {name}" for name in names)]
        else:
            kept.append(f"{folder}: {' '.join(names)}")
    return Short(kept)


def _folder(line: str) -> str:
    return "" if ": " in line else line[: line.rstrip("/").rfind("/") + 1]


def _long_entries(lines: list[str]) -> Short:
    kept = ["[An indented entry has the mode, links, owner and group of the one above it]"]
    above = None
    for line in lines:
        found = _LONG_ENTRY.fullmatch(line)
        shared = " ".join(found.groups()[:4]) if found else None
        kept.append(f"{' ' if shared == above else shared} {found[5]}" if found else line)
        above = shared
    return Short(kept)

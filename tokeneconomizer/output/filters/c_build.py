"""make, cmake, ninja, gcc and clang: every diagnostic, and an error's source and command too."""

import re

from tokeneconomizer.output.run import Run, Short
from tokeneconomizer.output.terminal import is_alarming

_COMPILE = re.compile(
    r"(?:ccache |libtool: compile: +)?(?:\S*[/-])?(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+)(?:-\d+)? "
    r"(?:.* )?-c "
)
_BUILDING = re.compile(r"\[ *\d+(?:%|/\d+)\] Building \w+ object |  (?:CC|CXX) +\S+\.l?o$")
_PROGRESS = re.compile(
    r"(?:Scanning|Consolidate compiler generated) dependencies of target |"
    r"-- (?:Detecting (?!.*failed)|Check for working .*(?:skipped|works)$|Configuring done|"
    r"Generating done|(?:Performing Test \w+|Looking for \S+)(?: - Success| - found)?$)"
)
_MAKES = re.compile(r"g?make(?:\[\d+\])?: ")
_DIRECTORY = re.compile(rf"{_MAKES.pattern}(Entering|Leaving) directory ")
_DIAGNOSTIC = re.compile(r"[^\s:][^:]*:\d+(?::\d+)?: (warning|error|fatal error): ")
_EXCERPT = re.compile(r" +(?:\d+|\+\+\+)? \|(?:[ +]|$)")
# A source file, or what is made of one. The group is the name that they share.
_FILE = re.compile(
    r"(?<![\w.+-])([\w+-]{1,200})(?:\.[\w+-]{1,40}){0,3}"
    r"\.(?:c|cc|cpp|cxx|C|mm?|[sS]|cu|l?o|obj|d|Tpo|Plo|Po)(?![\w+-])"
)
_OF_AN_ERROR = ("In file included from ", "                 from ", "undefined reference", "*** ")


def shorten(run: Run) -> Short | None:
    kept: list[str] = []
    folders: list[str] = []  # entered and not yet named: messages' paths are relative to them
    routine = _routine_steps(run.lines)
    dropped = in_warning = False
    for at, line in enumerate(run.lines):
        if found := _DIAGNOSTIC.match(line):
            in_warning = found[1] == "warning" or run.tight
        if directory := _DIRECTORY.match(line):
            if directory[1] == "Entering":
                folders.append(line)
            elif folders:
                folders.pop()
                dropped = True
            else:
                kept.append(line)
        elif at in routine or (in_warning and _EXCERPT.match(line)) or _PROGRESS.match(line):
            dropped = True
        else:
            kept += [*folders, line]
            folders = []
    return Short(kept, "build steps, warnings' source") if dropped else None


def _routine_steps(lines: list[str]) -> set[int]:
    """The places of the steps that had no error, and whose flags tell nothing new."""
    steps = {at for at, line in enumerate(lines) if _COMPILE.match(line) or _BUILDING.match(line)}
    if not steps:
        return set()  # as where make only runs tests
    files = [set(_FILE.findall(line)) for line in lines]
    errors = {at for at, line in enumerate(lines) if at not in steps and _is_an_errors(line)}
    built = {name for at in steps for name in files[at]}
    blamed = {name for at in errors for name in files[at]} & built
    warned = {
        name for at, line in enumerate(lines) if _DIAGNOSTIC.match(line) for name in files[at]
    }
    # Where a step is blamed, make's own verdict is about that one.
    unexplained = {
        at for at in errors if not (files[at] & built or (blamed and _MAKES.match(lines[at])))
    }
    routine, shown = set(), None
    for at in sorted(steps):
        is_command = not _BUILDING.match(lines[at])
        flags = _flags(lines[at]) if is_command else shown
        # An error may name no file. ninja gives the command below its verdict.
        is_above_error = at + 1 in unexplained
        may_have_failed = files[at] & blamed or is_above_error or lines[at - 1][:8] == "FAILED: "
        # Beside a step that failed, another's flags could be taken for its own.
        if may_have_failed or (flags != shown and (not blamed or files[at] & warned)):
            shown = flags
        else:
            routine.add(at)
    return routine


def _flags(command: str) -> list[str]:
    return [word for word in command.split() if word[0] == "-" or not _FILE.search(word)]


def _is_an_errors(line: str) -> bool:
    if found := _DIAGNOSTIC.match(line):
        return found[1] != "warning"
    is_trouble = is_alarming(line) and "warning" not in line and not _EXCERPT.match(line)
    return is_trouble or any(part in line for part in _OF_AN_ERROR)

"""make, cmake, ninja, gcc and clang: every diagnostic, and an error's source excerpt too."""

import re

from tokeneconomizer.output.run import Run, Short

_COMPILE = re.compile(
    r"(?:ccache |libtool: compile: +)?(?:\S*[/-])?(?:cc|gcc|g\+\+|c\+\+|clang|clang\+\+)(?:-\d+)? "
    r"(?:.* )?-c "
)
_PROGRESS = re.compile(
    r"\[ *\d+(?:%|/\d+)\] Building \w+ object |  (?:CC|CXX) +\S+\.l?o$|"
    r"(?:Scanning|Consolidate compiler generated) dependencies of target |"
    r"-- (?:Detecting (?!.*failed)|Check for working .*(?:skipped|works)$|Configuring done|"
    r"Generating done|(?:Performing Test \w+|Looking for \S+)(?: - Success| - found)?$)"
)
_DIRECTORY = re.compile(r"g?make(?:\[\d+\])?: (Entering|Leaving) directory ")
_DIAGNOSTIC = re.compile(r"[^\s:][^:]*:\d+(?::\d+)?: (warning|error|fatal error): ")
_EXCERPT = re.compile(r" +(?:\d+|\+\+\+)? \|(?:[ +]|$)")


def shorten(run: Run) -> Short | None:
    if run.command.has("-n", "--dry-run", "--just-print", "-E", "-v", "--verbose", "V", "VERBOSE"):
        return None  # the commands are what was asked for
    kept: list[str] = []
    folders: list[str] = []  # entered and not yet named: messages' paths are relative to them
    dropped = showed_flags = in_warning = False
    for line in run.lines:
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
            continue
        compiles = _COMPILE.match(line)
        is_wanted = not showed_flags or (kept and kept[-1].startswith("FAILED: "))
        is_excerpt = in_warning and _EXCERPT.match(line)
        if (compiles and not is_wanted) or is_excerpt or _PROGRESS.match(line):
            dropped = True
        else:
            showed_flags = showed_flags or bool(compiles)
            kept += [*folders, line]
            folders = []
    return Short(kept, "build steps, warnings' source") if dropped else None

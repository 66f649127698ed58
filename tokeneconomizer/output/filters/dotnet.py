"""dotnet build and dotnet test."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

_RESULTS = ("Build succeeded.", "Build FAILED.")
_DIAGNOSTIC = re.compile(r".{1,1000}? ?: (?:warning|error) [A-Z]+\d+: ")
_NOISE = re.compile(
    r"  (?:Determining projects to restore\.\.\.|All projects are up-to-date for restore\.|"
    r"Restored \S.*proj \(in [\d.,]+ \w+\)\.|Passed \S.* \[(?:< )?\d[\w ]*s\])$|"
    r"Starting test execution, please wait\.\.\.$|A total of \d+ test files matched the |"
    r"(?:VSTest|MSBuild) version \d|Microsoft \(R\) Test Execution |Copyright \(c\) Microsoft |"
    r"   at System\.(?:Reflection\.Method\w+|RuntimeMethodHandle)\.\w*Invoke"
)


def shorten(run: Run) -> Short | None:
    kept: list[str] = []
    seen: set[str] = set()
    in_summary = False  # which repeats each diagnostic
    for line in without_noise(run.lines, _NOISE.match):
        in_summary = line in _RESULTS or (in_summary and not line.startswith("Time Elapsed "))
        if not (in_summary and line in seen):
            kept.append(line)
        if _DIAGNOSTIC.match(line):
            seen.add(line)
    return Short(kept, "restoring, passing tests, repeats") if kept != run.lines else None

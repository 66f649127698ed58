"""jest's default and verbose reports."""

import re

from tokeneconomizer.compress.filters import _javascript
from tokeneconomizer.compress.run import Run, Short

_FILE = re.compile(r" ?(PASS|FAIL) +\S")
_NOISE = re.compile(r"Snapshots: +0 total$|Time: +[\d.]+ m?s|Ran all test suites")
_TOTALS = ("Test Suites: ", "Tests: ")


def shorten(run: Run) -> Short | None:
    totals = [line for line in run.lines if line.startswith(_TOTALS)]
    if len(totals) < len(_TOTALS):
        return None
    kept: list[str] = []
    tree: list[str] = []
    heading: list[str] = []  # a passing file's, shown only if something follows it
    in_tree, failed = True, any("failed" in line for line in totals)
    for line in [*run.lines, "Ran all test suites"]:
        file = _FILE.match(line)
        if in_tree and not file and line[:1] in " " and not line.lstrip().startswith("● "):
            tree.append(line)
            continue
        rest, tree, in_tree = _javascript.without_passes(tree), [], bool(file)
        if rest or line.lstrip().startswith("● "):
            kept += [*heading, *rest]
        heading = []
        if file and file[1] == "PASS":
            heading = [line]
        elif line in totals[-2:]:
            kept.append(" ".join(line.split()))
        elif not _NOISE.match(line):
            failed = failed or bool(file)
            kept.append(line)
    passed = not failed and all("passed" in line for line in totals)
    return Short(_javascript.failures(kept), "passing tests, source context", all_passed=passed)

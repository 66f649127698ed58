"""jest's default and verbose reports."""

import re

from tokeneconomizer.output import causes
from tokeneconomizer.output.filters import _javascript
from tokeneconomizer.output.run import Run, Short

_FILE = re.compile(r" ?(PASS|FAIL) +\S")
_NOISE = re.compile(r"Snapshots: +0 total$|Ran all test suites\.?$")
_TIME = re.compile(r"Time: +[\d.]+ m?s(?:, estimated [\d.]+ m?s)?")
_BLOCK = re.compile(r" *(?:● |console\.[a-z]+$)")
_FAILURE = re.compile(r"  ● | ?FAIL +\S|Test Suites: ")
_PASSES = re.compile(r"(\d{1,9}) passed")
LAST = re.compile(rf"(?:Tests|Time): +\d|Ran all test suites|{_NOISE.pattern}")
_TOTALS = ("Test Suites: ", "Tests: ")


def shorten(run: Run) -> Short | None:
    totals = [line for line in run.lines if line.startswith(_TOTALS)]
    if len(totals) < len(_TOTALS):
        return None
    kept: list[str] = []
    tree: list[str] = []
    heading: list[str] = []  # a passing file's, shown only if something follows it
    # A tree follows its file's line. What is printed before that is the tests' own.
    in_tree = not any(map(_FILE.match, run.lines))
    ticks, failed = 0, any("failed" in line for line in totals)
    for line in [*run.lines, "Ran all test suites"]:
        file = _FILE.match(line)
        if in_tree and not file and line[:1] in " " and not _BLOCK.match(line):
            tree.append(line)
            ticks += _javascript.is_tick(line)
            continue
        rest, tree, in_tree = _javascript.without_passes(tree), [], bool(file)
        if rest or _BLOCK.match(line):
            kept += [*heading, *rest]
        heading = []
        if file and file[1] == "PASS" and line.endswith(" heap size)"):
            kept.append(line)  # --logHeapUsage
        elif file and file[1] == "PASS":
            heading = [line]
        elif line.startswith(_TOTALS) or _TIME.fullmatch(line):
            kept.append(" ".join(line.split()))
        elif not _NOISE.match(line):
            failed = failed or bool(file)
            kept.append(line)
    passed = not failed and all("passed" in line for line in totals)
    counted = sum(int(n) for line in totals[1::2] for n in _PASSES.findall(line))
    if ticks > counted:
        return None  # some ticks are not jest's
    short = Short(_javascript.failures(kept), "passing tests, source context", all_passed=passed)
    return causes.merged(short, _FAILURE, _javascript.PLACE)

"""go test, build and vet."""

import re

from tokeneconomizer.base.text import plural
from tokeneconomizer.output import causes
from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short, by_stretch, long_times, without_noise

_PACKAGE = re.compile(r"ok  \t(\S+)\t(?:([\d.]+)s|\(cached\))( \[no tests to run\])?")
_NO_FILES = re.compile(r"\?   \t(\S+)\t\[no test files\]")
LAST = re.compile(r"ok  \t|FAIL(?:\t|$)|\?   \t|=== (?:RUN|CONT|NAME|PAUSE) |\S+\.go:\d+:\d+: |\t")
_PASS = re.compile(r" *--- PASS: \S+ \([\d.]+s\)")
# With -v, what a test says comes below its start. Without, it comes below its result.
_HEADING = re.compile(
    r" *--- (?:FAIL|SKIP): |FAIL|ok  \t|panic: |=== (?:RUN|NAME|CONT) |[\d,]+ (?:test|package)s? "
)
_FEW_PACKAGES = 3
_STARTS = ("=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE ")
_PLACE = re.compile(r" +(?:\S+\.go:\d+: ?|\tError Trace:.*|\tTest: .*)")
_FINDING = re.compile(r"(\S+\.go:\d+:\d+): (.+)")
_SIGNATURE = ("\thave (", "\twant (")


def shorten(run: Run) -> Short | None:
    lines = without_noise(run.lines, lambda line: line.startswith("go: downloading "))
    if any(line.startswith(("ok  \t", "FAIL\t")) for line in lines):
        return _tests(lines)
    return None if run.command.subcommand == "test" else _findings(lines, run)


def _tests(lines: list[str]) -> Short | None:
    kept: list[str] = []
    heading: list[str] = []  # the running test, named only if it prints something or never ends
    finished = True
    for line, following in zip(lines, [*lines[1:], "ok  \t"], strict=True):
        if line.startswith((*_STARTS, "ok  \t", "FAIL\t")):
            finished = not line.startswith(_STARTS)
        if line.startswith(_STARTS):
            heading = [line]
        elif line == "PASS" and following.startswith(("ok  \t", "coverage: ")):
            continue
        elif line != "testing: warning: no tests to run":
            if line.startswith("ok  \t") and kept and line.endswith(f"\t{kept[-1]}"):
                kept.pop()  # -v gives the coverage twice
            kept += [line] if line.lstrip().startswith("--- ") else [*heading, line]
            heading = []
    failed = any(line.lstrip().startswith(("FAIL", "--- FAIL", "panic: ")) for line in kept)
    if not finished and not failed:
        return None  # it broke off, or `| head` cut it
    counted = by_stretch(kept, _is_routine, _counted)
    if failed:
        return causes.merged(Short([*counted, *heading], "passes"), _HEADING, _PLACE)
    ran = any(line.startswith("ok  \t") and "[no tests" not in line for line in kept)
    # A package in which nothing ran is no pass, and may be the very one that was to be tested.
    all_passed = ran and sum("[no test" in line for line in kept) <= _FEW_PACKAGES
    return Short(counted, "passes and package names", all_passed=all_passed)


def _is_routine(line: str) -> bool:
    return any(pattern.fullmatch(line) for pattern in (_PASS, _PACKAGE, _NO_FILES))


def _counted(lines: list[str]) -> list[str]:
    """A few packages keep their lines. Of many, the slow ones do."""
    tests = sum(bool(_PASS.fullmatch(line)) for line in lines)
    verdicts = [found for line in lines if (found := _PACKAGE.fullmatch(line))]
    passed = [found for found in verdicts if not found[3]]
    is_few = len(passed) <= _FEW_PACKAGES
    named = [found.string for found in passed if is_few or long_times(found.string)]
    rest = [] if is_few else [found[2] for found in passed if not long_times(found.string)]
    times = list(filter(None, rest))
    unmatched = [found[1] for found in verdicts if found[3]]
    without_tests = [found[1] for line in lines if (found := _NO_FILES.fullmatch(line))]
    counts = [
        f"{plural(tests, 'test')} passed" if tests else "",
        f"{plural(len(rest), 'package')} ok{' besides' if named else ''}" if rest else "",
        f"{len(rest) - len(times):,} of them cached" if len(times) < len(rest) else "",
        f"the slowest in {max(times)}s" if times else "",  # all are 0.xxx
        f"no tests to run in {_named(unmatched)}" if unmatched else "",
        f"no test files in {_named(without_tests)}" if without_tests else "",
    ]
    return named + [", ".join(filter(None, counts))] * any(counts)


def _named(packages: list[str]) -> str:
    is_few = len(packages) <= _FEW_PACKAGES
    return " and ".join(packages) if is_few else plural(len(packages), "package")


def _findings(lines: list[str], run: Run) -> Short | None:
    findings, inside = Findings(), False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        # Anything else below it may be its excerpt, or more of its message.
        is_alone = not following or following.startswith(("# ", *_SIGNATURE))
        if (found := _FINDING.fullmatch(line)) and (is_alone or _FINDING.fullmatch(following)):
            findings.add("", found[1], found[2])
            inside = True
        elif inside and line.startswith(_SIGNATURE):
            findings.detail(line[1:])
        else:
            findings.other(line)
            inside = False
    downloads = "go: downloading " in run.text
    if not findings and (run.exit_code or not downloads):
        return None
    return Short(findings.lines(), "downloads" if downloads else "")

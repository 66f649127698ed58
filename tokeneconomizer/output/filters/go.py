"""go test, build and vet."""

import re

from tokeneconomizer.base.text import plural
from tokeneconomizer.output import causes
from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short, without_noise

_PACKAGE = re.compile(r"ok  \t\S+\t(?:[\d.]+s|\(cached\))( \[no tests to run\])?")
_NO_FILES = re.compile(r"\?   \t\S+\t\[no test files\]")
LAST = re.compile(r"ok  \t|FAIL(?:\t|$)|\?   \t|=== (?:RUN|CONT|NAME|PAUSE) |\S+\.go:\d+:\d+: |\t")
_PASS = re.compile(r" *--- PASS: \S+ \([\d.]+s\)")
# With -v, what a test says comes below its start. Without, it comes below its result.
_HEADING = re.compile(r" *--- (?:FAIL|SKIP): |FAIL|ok  \t|panic: |=== (?:RUN|NAME|CONT) ")
_FEW_PACKAGES = 3
_STARTS = ("=== RUN ", "=== CONT ", "=== NAME ", "=== PAUSE ")
_ROUTINE = (*_STARTS, "--- PASS", "PASS", "ok  \t", "?   \t", "testing: warning")
_OWN = (*_STARTS, "--- ", "FAIL", "ok  \t", "# ", "panic: ")
_PLACE = re.compile(r" +(?:\S+\.go:\d+: ?|\tError Trace:.*|\tTest: .*)")
_FINDING = re.compile(r"(\S+\.go:\d+:\d+): (.+)")


def shorten(run: Run) -> Short | None:
    lines = without_noise(run.lines, lambda line: line.startswith("go: downloading "))
    if any(line.startswith(("ok  \t", "FAIL\t")) for line in lines):
        return _tests(lines)
    return None if run.command.subcommand == "test" else _findings(lines, run)


def _tests(lines: list[str]) -> Short | None:
    kept: list[str] = []
    heading: list[str] = []  # the running test, named only if it prints something or never ends
    packages = cached = tests = 0
    unmatched: list[str] = []
    without_tests: list[str] = []
    finished = True
    # Among other lines, the place of a package's verdict may tell which of two runs it is from.
    is_mixed = not all(line.startswith(_ROUTINE) or not line for line in map(str.lstrip, lines))
    names_packages = is_mixed and sum(x.startswith("ok  \t") for x in lines) <= _FEW_PACKAGES
    for line, following in zip(lines, [*lines[1:], "ok  \t"], strict=True):
        if line.startswith((*_STARTS, "ok  \t", "FAIL\t")):
            finished = not line.startswith(_STARTS)
        if line.startswith(_STARTS):
            heading = [line]
        elif _PASS.fullmatch(line):
            heading, tests = [], tests + 1
        elif not names_packages and (package := _PACKAGE.fullmatch(line)):
            unmatched += [line.split("\t")[1]] if package[1] else []
            packages += not package[1]
            cached += line.endswith("(cached)")
        elif _NO_FILES.fullmatch(line):
            without_tests.append(line.split("\t")[1])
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
    counts = [
        f"{plural(packages, 'package')} ok" if packages else "",
        f"{cached:,} of them cached" if cached else "",
        f"{plural(tests, 'test')} passed" if tests else "",
        f"no tests to run in {_named(unmatched)}" if unmatched else "",
        f"no test files in {_named(without_tests)}" if without_tests else "",
    ]
    total = [", ".join(filter(None, counts))] if any(counts) else []
    if failed:  # the counts go first, so that the output ends with the failure
        first = next(
            n for n, line in enumerate(kept) if line.startswith(_OWN) or n + 1 == len(kept)
        )
        kept[first:first] = [f"Besides the failures: {each}" for each in total]
        return causes.merged(Short([*kept, *heading], "passes"), _HEADING, _PLACE)
    ran = packages or any(x.startswith("ok  \t") and "[no tests" not in x for x in kept)
    # A package in which nothing ran is no pass, and may be the very one that was to be tested.
    all_passed = bool(ran) and max(len(unmatched), len(without_tests)) <= _FEW_PACKAGES
    return Short([*kept, *total], "passes and package names", all_passed=all_passed)


def _named(packages: list[str]) -> str:
    is_few = len(packages) <= _FEW_PACKAGES
    return " and ".join(packages) if is_few else plural(len(packages), "package")


def _findings(lines: list[str], run: Run) -> Short | None:
    findings, inside, interrupted = Findings(), False, False
    for line in lines:
        if found := _FINDING.fullmatch(line):
            if interrupted:
                return None  # a linter's excerpt, or more of a message: grouping would move it
            findings.add("", found[1], found[2])
            inside = True
        elif inside and line.startswith("\t"):
            findings.detail(line[1:])
        else:
            findings.other(line)
            interrupted |= inside and bool(line) and not line.startswith("# ")
            inside = False
    downloads = "go: downloading " in run.text
    if not findings and (run.exit_code or not downloads):
        return None
    return Short(findings.lines(), "downloads" if downloads else "")

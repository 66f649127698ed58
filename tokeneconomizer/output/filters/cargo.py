"""cargo build, check, clippy and test."""

import re
from collections import Counter

from tokeneconomizer.output import causes
from tokeneconomizer.output.filters import _rustc
from tokeneconomizer.output.run import (
    FEW_SKIPS,
    Run,
    Short,
    by_stretch,
    long_times,
    tally,
    without_noise,
)

_PROGRESS = re.compile(
    r" +(?:(?:Compiling|Checking|Downloaded|Fresh|Adding) [\w-]+ v\d|Downloading crates|"
    r"Downloaded \d+ crate|Updating \S+ index|Locking \d+ package|Blocking waiting for file lock)"
)
_RESULT = re.compile(
    r"test result: (ok|FAILED)\. (\d{1,9}) passed; \d+ failed; (\d{1,9}) ignored; \d+ measured; "
    r"(\d{1,9}) filtered out(?:; finished in (\d{1,9}\.\d+)s)?"
)
_RUNNING = re.compile(r"running \d+ tests?")
_PASSED = re.compile(
    r"test (?:\S+(?: - should panic)?|\S+ - .*\(line \d+\)(?: - [a-z ]+)?) \.\.\. ok"
)
_DOTS = re.compile(r"([.i]+)(?: \d+/\d+)?")
_FAILURE = re.compile(r"---- .+ ----$|failures:$")
_PLACE = re.compile(r"thread '.*' (?:\(\d+\) )?panicked at \S+:$")
_IGNORED = re.compile(r"test .+ \.\.\. ignored.*")
LAST = re.compile(
    r"test result: |running \d+ tests?$|error(?:\[\w+\])?: |warning: |    Finished |"
    r" +(?:Summary|PASS|FAIL) \[| +(?:Running|Doc-tests) |all doctests ran"
)
_NEXTEST_NOISE = re.compile(r" +PASS \[ *[\d.]+s\] .+|─{12}| +Starting \d+ tests? across .+")
_NEXTEST_PASSED = re.compile(r" +Summary \[ *[\d.]+s\] ([1-9]\d*) tests? run: \1 passed\b")
_TEST_NOISE = (
    " Nextest run ID ",
    "note: run with `RUST_BACKTRACE",
    "note: Some details are omitted",
    "all doctests ran",
)
_SUITE = ("     Running ", "   Doc-tests ")
_FRAME = re.compile(r" +\d+: ")
_MOST_SUITES_LISTED = 8


def shorten(run: Run) -> Short | None:
    results = [found for line in run.lines if (found := _RESULT.fullmatch(line))]
    started = sum(1 for line in run.lines if _RUNNING.fullmatch(line))
    trouble = any(line.startswith("error") or line.endswith("FAILED") for line in run.lines)
    if started > len(results) and not trouble:
        return None  # it broke off
    lines = [line for line in run.lines if not _PROGRESS.match(line)]
    built = any(line.startswith("    Finished ") for line in lines)
    # The build's messages end where the first test starts; what follows may only look like them.
    split = next((n for n, line in enumerate(lines) if _starts_tests(line)), len(lines))
    build, tests, diagnosed = lines[:split], lines[split:], False
    if any("--> " in line for line in build):
        build, diagnosed = _rustc.condense(build, tight=run.tight)
    if not (results or started or built or diagnosed):
        return None
    left_out = "progress and some source excerpts" if diagnosed else "progress"
    if not tests:
        return Short(build, left_out)

    build = without_noise(build, lambda x: x.startswith("    Finished ") and not long_times(x))
    many_skips = run.text.count(" ... ignored") > FEW_SKIPS
    passed = (
        not trouble and all(r[1] == "ok" for r in results) and any(r[2] != "0" for r in results)
    )
    # Only a quiet run has dots, one for each test. Any others are what a test printed.
    dots = sum(len(found[1]) for line in tests if (found := _DOTS.fullmatch(line)))
    ran = sum(int(found[2]) + int(found[3]) for found in results)
    if dots <= ran and not any(map(_PASSED.fullmatch, tests)):
        tests = [line for line in tests if not _DOTS.fullmatch(line)]
    kept = _tests(tests, passed=passed)
    if many_skips:
        kept = by_stretch(kept, _IGNORED.fullmatch, _reasons)
        left_out += ", ignored tests' names"
    kept = [*build, *(by_stretch(kept, _RESULT.fullmatch, _total) if passed else kept)]
    passed = passed or (not trouble and any(map(_NEXTEST_PASSED.match, tests)))
    all_passed = passed and not many_skips and not diagnosed
    short = Short(kept, f"passing tests, {left_out}", all_passed=all_passed)
    return causes.merged(short, _FAILURE, _PLACE)


def _starts_tests(line: str) -> bool:
    return line.startswith((*_SUITE, "test ", "─" * 12, " Nextest run")) or bool(
        _RUNNING.fullmatch(line)
    )


def _tests(lines: list[str], *, passed: bool) -> list[str]:
    kept: list[str] = []
    suite: list[str] = []  # its heading, which is shown only if something follows it
    captured = was_printed = False
    for line in without_noise(lines, lambda line: line.startswith(_TEST_NOISE)):
        if line.startswith("---- ") or line == "failures:":
            captured = line != "failures:"
        if not line.strip():
            kept += [line] if was_printed else []
            continue
        was_printed = False
        if line.lstrip().startswith("at /rustc/") and kept and _FRAME.match(kept[-1]):
            kept.pop()  # a frame of the standard library
        elif captured:
            kept.append(line)
            was_printed = not _FAILURE.match(line)
        elif line.startswith(_SUITE):
            suite = [line.strip()]
        elif not any(noise.fullmatch(line) for noise in (_RUNNING, _PASSED, _NEXTEST_NOISE)):
            kept += [line] if passed else [*suite, line]
            suite, was_printed = [], not line.startswith(("test ", "failures:", "error"))
    while kept and not kept[-1].strip():
        kept.pop()
    return kept + ([] if passed else suite)


def _reasons(lines: list[str]) -> list[str]:
    return tally(Counter(line.partition(" ... ")[2] for line in lines))


def _total(lines: list[str]) -> list[str]:
    results = [found for line in lines if (found := _RESULT.fullmatch(line))]
    passed, ignored, filtered = (sum(int(found[n]) for found in results) for n in (2, 3, 4))
    suites = [found for found in results if found[2] != "0"] or results
    times = [f"{found[5]}s" for found in suites if found[5]]
    parts = f" ({' + '.join(found[2] for found in suites)})" if len(suites) > 1 and passed else ""
    if len(suites) > _MOST_SUITES_LISTED:
        parts, times = "", [f"{sum(float(each[:-1]) for each in times):.2f}s"] * bool(times)
    return [
        f"test result: ok. {passed} passed{parts}; 0 failed"
        + (f"; {ignored} ignored" if ignored else "")
        + (f"; {filtered} filtered out" if filtered else "")
        + (f"; finished in {' + '.join(times)}" if times else "")
    ]

"""unittest, also behind Django's `manage.py test`."""

import re

from tokeneconomizer.compress.run import FEW_SKIPS, Run, Short

_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?")
_NAME = re.compile(r"\w+ \([\w.]+\)")
_DOTS = re.compile(r"[.sxuFE]+")
_DJANGO = re.compile(
    r"Found \d+ test\(s\)\.|(?:Creating|Destroying) test database for alias .*|"
    r"System check identified no issues \(0 silenced\)\."
)
_RULES = ("=" * 70, "-" * 70)


def shorten(run: Run) -> Short | None:
    lines = [line for line in run.lines if line.strip()]
    ends = [
        (int(ran[1]), verdict)
        for line, verdict in zip(lines, [*lines[1:], ""], strict=True)
        if (ran := _RAN.fullmatch(line)) and _VERDICT.fullmatch(verdict)
    ]
    if not ends:
        return None
    many_skips = run.text.count(" ... skipped") > FEW_SKIPS
    kept: list[str] = []
    in_failure = saw_failure = False
    for line in lines:
        test, _, result = line.rpartition(" ... ")
        if line in _RULES:
            in_failure = in_failure or line == _RULES[0]
        elif in_failure:
            in_failure = not _RAN.fullmatch(line)
            saw_failure = True
            if line.strip(" ^~"):
                kept.append(line)
        elif test and (result == "ok" or (many_skips and result.startswith("skipped"))):
            if _NAME.fullmatch(test):
                continue
            if kept and _NAME.fullmatch(kept[-1]):  # this line is that test's docstring
                kept.pop()
            else:
                kept.append(line)
        elif _DJANGO.fullmatch(line):
            continue
        elif not _DOTS.fullmatch(line) or "F" in line or "E" in line:
            kept.append(line)
    passed = all(count and verdict.startswith("OK") for count, verdict in ends)
    return Short(kept, "passing tests", all_passed=passed and not saw_failure and not many_skips)

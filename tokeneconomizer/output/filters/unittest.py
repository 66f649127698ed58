"""unittest, also behind Django's `manage.py test`."""

import re
from itertools import pairwise

from tokeneconomizer.output import causes
from tokeneconomizer.output.run import FEW_SKIPS, Run, Short, without_noise

_RAN = re.compile(r"Ran (\d{1,9}) tests? in [\d.]+s")
_VERDICT = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?")
_NAME = re.compile(r"\w+ \([\w.]+\)")
_SKIPPED = re.compile(rf"{_NAME.pattern} \.\.\. skipped ")
_DOTS = re.compile(r"[.sxuFE]+")
_DJANGO = re.compile(
    r"Found \d+ test\(s\)\.|(?:Creating|Destroying) test database for alias .*|"
    r"System check identified no issues \(0 silenced\)\."
)
LAST = re.compile(rf"{_VERDICT.pattern}$|Destroying test database for alias ")
_FRAME = '  File "'
_FAILURE = re.compile(r"(?:ERROR|FAIL): \w+ \(|Ran \d+ tests? in ")
_PLACE = re.compile(r'  File ".*|    \S.*\)$')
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
    # With more dots than tests, some are what a test printed.
    adds_up = sum(len(x) for x in lines if _DOTS.fullmatch(x)) <= sum(n for n, _ in ends)
    # A test's docstring stands below its name. Of two such lines, either may be a print.
    in_doubt = {a for a, b in pairwise(lines) if " ... " in b and not _NAME.match(b)}
    kept: list[str] = []
    skips: set[str] = set()
    in_failure = saw_failure = False
    above = ""
    for line in without_noise(run.lines, lambda x: x in _RULES[1:] or _DJANGO.fullmatch(x)):
        test, _, result = line.rpartition(" ... ")
        if line == _RULES[0]:
            in_failure = saw_failure = True
        elif _RAN.fullmatch(line) or in_failure:
            in_failure = in_failure and not _RAN.fullmatch(line)
            # Carets below a frame's source are Python's. Any others are a part of the message.
            if line.strip(" ^~") or not (line and len(kept) > 1 and kept[-2].startswith(_FRAME)):
                kept += [] if _RAN.fullmatch(above) and not line else [line]
        elif test and result == "ok":
            if _NAME.fullmatch(above) and not _NAME.fullmatch(test) and line not in in_doubt:
                kept.pop()  # this line is that test's docstring
            elif not _NAME.fullmatch(test):
                kept.append(line)
        elif not line and (_RAN.fullmatch(above) or not kept or kept[-1] != above):
            continue
        elif not (_DOTS.fullmatch(line) and adds_up) or "F" in line or "E" in line:
            kept.append(line)
            skips.update([line] if _SKIPPED.match(line) else [])
        above = line
    if many_skips:
        kept = without_noise(kept, skips.__contains__, lambda line: line.partition(" ... ")[2])
    passed = all(count and verdict.startswith("OK") for count, verdict in ends)
    left_out = "passing tests, skipped tests' names" if many_skips else "passing tests"
    short = Short(kept, left_out, all_passed=passed and not saw_failure and not many_skips)
    return causes.merged(short, _FAILURE, _PLACE)

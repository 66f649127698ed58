"""ctest, also behind the `make test` that cmake writes."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

_TOTAL = re.compile(r"\d+% tests passed(?:, (\d+) tests? failed)? out of \d+")
_NOISE = re.compile(
    r" +Start +\d+: \S+$| *\d+/\d+ Test +#\d+: \S+ \.* +Passed +[\d.]+ sec$|Running tests\.\.\.$|"
    r"Test project /|Internal ctest changing into directory: "
)


def shorten(run: Run) -> Short | None:
    failures = [found[1] for line in run.lines if (found := _TOTAL.fullmatch(line))]
    if not failures:
        return None
    kept = without_noise(run.lines, _NOISE.match)
    passed = all(count in (None, "0") for count in failures) and "***Failed" not in run.text
    return Short(kept, "passing tests", all_passed=passed)

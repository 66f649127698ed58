"""Gradle's plain console."""

import re

from tokeneconomizer.output.filters import _java
from tokeneconomizer.output.run import Run, Short, without_noise

_RESULT = ("BUILD SUCCESSFUL in ", "BUILD FAILED in ")
_ADVICE = re.compile(
    r"Starting a Gradle Daemon\b|Consider enabling configuration cache to speed up this build|"
    r"> Run with --(?:stacktrace|info|scan) .+\.$|> Get more help at https://help\.gradle\.org"
)
# Whether the tests or the compiler ran at all is worth knowing, so other tasks stay.
_ROUTINE_TASK = re.compile(
    r"> Task \S*:(?:process\w*Resources|\w*[cC]lasses|pre\w*Build)"
    r"(?: UP-TO-DATE| NO-SOURCE| FROM-CACHE)?$|"
    r"> Task \S*:(?!\w*[tT]est |check )\w+ (?:UP-TO-DATE|NO-SOURCE|FROM-CACHE)$"
)
_PASSED = re.compile(r"\S.{0,500}? > .+ PASSED$")


def shorten(run: Run) -> Short | None:
    ends = [at for at, line in enumerate(run.lines) if line.startswith(_RESULT)]
    if not ends:
        return None
    lines = _java.without_runner_frames(run.lines[: ends[-1]])
    kept = without_noise(
        lines,
        lambda line: _ROUTINE_TASK.match(line) or _PASSED.match(line),
        lambda line: "PASSED" if _PASSED.match(line) else "",
    )
    kept = without_noise([*kept, *run.lines[ends[-1] :]], _ADVICE.match)
    return Short(kept, "routine tasks, passing tests, the runner's stack frames")

"""Gradle's plain console."""

import re

from tokeneconomizer.output.filters import _java
from tokeneconomizer.output.run import Run, Short, without_noise

_ASKS_FOR_DETAIL = ("-i", "--info", "-d", "--debug", "-s", "--stacktrace", "-m", "--dry-run")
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
    if not ends or run.command.has(*_ASKS_FOR_DETAIL, "-S", "--full-stacktrace"):
        return None
    lines = _java.without_runner_frames(run.lines[: ends[-1]])
    passes = sum(map(bool, map(_PASSED.match, lines)))
    kept = without_noise(lines, lambda line: _ROUTINE_TASK.match(line) or _PASSED.match(line))
    kept += [f"[{passes:,} PASSED]"] if passes else []
    kept = without_noise([*kept, *run.lines[ends[-1] :]], _ADVICE.match)
    return Short(kept, "routine tasks, passing tests, the runner's stack frames")

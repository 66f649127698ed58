"""Maven's build, with Surefire's and Failsafe's tests."""

import re

from tokeneconomizer.output.filters import _java
from tokeneconomizer.output.run import Run, Short, without_noise

_RESULT = ("[INFO] BUILD SUCCESS", "[INFO] BUILD FAILURE")
_NOISE = re.compile(
    r"\[INFO\] ?(?:-{20,}|-+(?:< \S+ >|\[ \S+ \])-+|Scanning for projects\.\.\.| T E S T S|"
    r"Results:|  from \S*pom\.xml|Finished at: \S+|skip non existing resourceDirectory .+|"
    r"Copying \d+ resources?(?: from .+)?|Changes detected - recompiling the module!.*|"
    r"Recompiling the module because of [a-z ]+\.|"
    r"Compiling \d+ source files? (?:with javac \[[\w .-]+\] )?to \S+|"
    r"Nothing to compile - all classes are up to date\.?|Using auto detected provider \S+|)$|"
    r"(?:\[INFO\] )?Download(?:ing|ed) from \S+: \S+(?: \([^)]+\))?$|Progress \(\d+\): \d|"
    r"\[ERROR\] ?(?:-> \[Help 1\]|\[Help 1\] http\S+|Re-run Maven using the -X switch .+|"
    r"Please refer to dump files \(if any exist\) .+|"
    r"To see the full stack trace of the errors, .+|For more information about the errors .+|)$"
)
_GOAL = re.compile(r"\[INFO\] --- \S+ \(\S+\) @ \S+ ---$")
_RUNNING = re.compile(r"\[INFO\] Running (\S+)$")
_CLASS_PASSED = re.compile(
    r"\[INFO\] Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: .* in (\S+)$"
)
_CLASS_FAILED = re.compile(r"\[ERROR\] Tests run: .*, Skipped: 0, .* <<< FAILURE! -+ in (\S+)$")


def shorten(run: Run) -> Short | None:
    if not any(line in _RESULT for line in run.lines):
        return None
    kept: list[str] = []
    has_total = "[INFO] Results:" in run.lines
    lines = without_noise(_java.without_runner_frames(run.lines), _NOISE.match)
    # The results name each test that failed, so without them every trace must stay.
    told = _java.each_cause_once(lines, tight=run.tight) if has_total else lines
    for line in told:
        # A goal or a class is named only above something that it printed.
        last = kept[-1] if kept else ""
        ended = _CLASS_PASSED.match(line) or (_CLASS_FAILED.match(line) if run.tight else None)
        if ended and has_total:
            if (running := _RUNNING.match(last)) and running[1] == ended[1]:
                kept.pop()
        elif _GOAL.match(line) and _GOAL.match(last):
            kept[-1] = line
        else:
            kept.append(line)
    if told != lines:
        return Short(kept, "routine steps, classes' counts, repeated traces, some stack frames")
    return Short(kept, "routine steps, passing classes, the runner's stack frames")

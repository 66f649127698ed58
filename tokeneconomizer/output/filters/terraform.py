"""Terraform's and OpenTofu's plan, apply and destroy. The plan itself stays whole."""

import re

from tokeneconomizer.output.run import Run, Short, without_places

_STEP = re.compile(
    r"(\S.{0,500}?): (?:(Refreshing state)\.\.\.|(Reading|Creating|Modifying|Destroying)\.\.\.|"
    r"Still (\w+)\.\.\.|(Read|Creation|Modifications|Destruction) complete after \w+)(?: \[.*\])?$"
)
_ENDS = {
    "Read": "reading",
    "Creation": "creating",
    "Modifications": "modifying",
    "Destruction": "destroying",
}
_RESULTS = ("Plan: ", "No changes.", "Apply complete!", "Destroy complete!", "Changes to Outputs:")


def shorten(run: Run) -> Short | None:
    """What was begun and never completed stays, since that is where a run failed or hung."""
    if not any(line.startswith(_RESULTS) for line in run.lines):
        return None
    steps = {at: found for at, line in enumerate(run.lines) if (found := _STEP.match(line))}
    completed: set[tuple[str, str]] = set()
    progress: set[int] = set()
    for at in reversed(range(len(run.lines))):
        if run.lines[at].startswith(_RESULTS):
            completed.clear()  # what lies above is another plan's
        elif found := steps.get(at):
            completed |= {(found[1], _ENDS[found[5]])} if found[5] else set()
            doing = (found[3] or found[4] or "").lower()
            if found[2] or found[5] == "Read" or (found[1], doing) in completed:
                progress.add(at)
    return Short(without_places(run.lines, progress), "refreshing, progress") if steps else None

"""Terraform's and OpenTofu's plan, apply and destroy. The plan itself stays whole."""

import re

from tokeneconomizer.output.run import Run, Short, without_noise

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
    steps = {line: found for line in run.lines if (found := _STEP.match(line))}
    completed = {(found[1], _ENDS[found[5]]) for found in steps.values() if found[5]}

    def is_progress(line: str) -> bool:
        if not (found := steps.get(line)):
            return False
        doing = (found[3] or found[4] or "").lower()
        return bool(found[2]) or found[5] == "Read" or (found[1], doing) in completed

    return Short(without_noise(run.lines, is_progress), "refreshing, progress") if steps else None

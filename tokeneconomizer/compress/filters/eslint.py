"""eslint's default format: findings grouped by rule."""

import re

from tokeneconomizer.compress.filters._findings import Findings
from tokeneconomizer.compress.run import Run, Short, common_folder

_FINDING = re.compile(r" +(\d+:\d+) +(error|warning) +(\S.*)")
_RULE = re.compile(r"[@\w/-]+")


def shorten(run: Run) -> Short | None:
    pairs = list(zip(run.lines, [*run.lines[1:], ""], strict=True))
    files = {line for line, after in pairs if line.startswith("/") and _FINDING.fullmatch(after)}
    if not files:
        return None
    # The files' own folder stays in each location; what is above it is said once.
    top = common_folder([common_folder(list(files))[:-1]]) or "/"
    findings, file = Findings(), None
    for line in run.lines:
        if line in files:
            if not findings:
                findings.other(f"In {top}")
            file = line.removeprefix(top)
        elif file and (found := _FINDING.fullmatch(line)):
            message, _, rule = found[3].rstrip().rpartition("  ")
            if not message or not _RULE.fullmatch(rule):
                message, rule = found[3], ""
            findings.add(f"{found[2]} {rule}".rstrip(), f"{file}:{found[1]}", message.rstrip())
        elif file and line.strip() and not line.startswith("✖"):
            return None  # a message of several lines, whose rule comes at its end
        else:
            findings.other(line)
            file = None
    return Short(findings.lines())

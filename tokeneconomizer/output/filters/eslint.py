"""eslint's default format: findings grouped by rule."""

import re

from tokeneconomizer.output.filters._findings import Findings
from tokeneconomizer.output.run import Run, Short, common_folder

_FINDING = re.compile(r" +(\d+:\d+) +(error|warning) +(\S.*)")
LAST = re.compile(r"✖ \d+ problems? \(")
_RULE = re.compile(r"[@\w/-]+")
_SOURCE_FOLDER = re.compile(r"/(?:src|lib|apps?|packages|tests?|scripts|client|server)/")


def shorten(run: Run) -> Short | None:
    pairs = list(zip(run.lines, [*run.lines[1:], ""], strict=True))
    files = {line for line, after in pairs if line.startswith("/") and _FINDING.fullmatch(after)}
    if not files:
        return None
    top = _top(common_folder(list(files)))
    findings, file, is_top_said = Findings(), None, False
    for line in run.lines:
        if line in files:
            if not is_top_said:
                findings.other(f"In {top}")
            file, is_top_said = line.removeprefix(top), True
        elif file and (found := _FINDING.fullmatch(line)):
            message, _, rule = found[3].rstrip().rpartition("  ")
            if not message or not _RULE.fullmatch(rule):
                message, rule = found[3], ""
            findings.add(f"{found[2]} {rule}".rstrip(), f"{file}:{found[1]}", message.rstrip())
        elif file and line.strip() and not line.startswith("✖"):
            return None  # a message of several lines, whose rule comes at its end
        else:
            findings.other(line)
            file, is_top_said = None, is_top_said and not line
    return Short(findings.lines())


def _top(folder: str) -> str:
    """What is said once. A location keeps the path that the project would call its file by."""
    if source := _SOURCE_FOLDER.search(folder):
        return folder[: source.start() + 1]
    return common_folder([folder[:-1]]) or "/"

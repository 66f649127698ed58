"""git status, in any language: every path and its state, without the advice."""

import re

from tokeneconomizer.compress.run import Run, Short

# Advice on how to stage or push. That on how to finish a merge or a rebase stays.
_ADVICE = re.compile(
    r"  [(（](?:(?=.*git (?:add|rm|restore|checkout|reset)\b).*<|.*git pu(?:sh|ll))"
)
_CLOSING_ADVICE = ("no changes added to commit (use ", "nothing added to commit but untracked ")
_ENTRY = re.compile(r"\t([^:：\t]{1,30}[:：]) +(\S.*)")


def shorten(run: Run) -> Short | None:
    if run.exit_code or "\ndiff --git " in run.text or "\n\t" not in run.text:
        return None
    kept: list[list[str]] = []
    open_state = None  # the state of the last line, while more paths can join it
    for line in run.lines:
        if not line or _ADVICE.match(line) or line.startswith(_CLOSING_ADVICE):
            continue
        if not line.startswith("\t"):
            kept.append([line])
            open_state = None
            continue
        entry = _ENTRY.fullmatch(line)
        state, path = (f"{entry[1]} ", entry[2]) if entry else ("", line[1:])
        joins = " " not in path and "," not in path
        if joins and state == open_state:
            kept[-1].append(path)
        else:
            kept.append([f"  {state}{path}"])
        open_state = state if joins else None
    return Short(map(", ".join, kept), "hints")

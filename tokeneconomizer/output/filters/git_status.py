"""git status, in any language: every path and its state, without the advice."""

import re

from tokeneconomizer.output.run import Run, Short

# Advice on how to stage or push. That on how to finish a merge or a rebase stays.
_ADVICE = re.compile(
    r"  [(（](?:(?=.*git (?:add|rm|restore|checkout|reset)\b).*<|.*git pu(?:sh|ll))"
)
_CLOSING_ADVICE = ("no changes added to commit (use ", "nothing added to commit but untracked ")
_ENTRY = re.compile(r"\t([^:：\t]{1,30}[:：]) +(\S.*)")
_STATES = ("modified:", "new file:", "deleted:", "renamed:", "typechange:", "both modified:")


def shorten(run: Run) -> Short | None:
    if run.exit_code or "\ndiff --git " in run.text or "\n\t" not in run.text:
        return None
    kept: list[list[str]] = []
    open_state = None  # the state of the last line, while more paths can join it
    untracked = False
    for line in run.lines:
        if not line or _ADVICE.match(line) or line.startswith(_CLOSING_ADVICE):
            continue
        if not line.startswith("\t"):
            kept.append([line])
            open_state, untracked = None, line.startswith(("Untracked", "Ignored"))
            continue
        entry = _ENTRY.fullmatch(line)
        # git pads a state with spaces. An untracked file's name may have a colon too.
        if entry and (untracked or not (f"{entry[1]}  " in line or entry[1] in _STATES)):
            entry = None
        state, path = (f"{entry[1]} ", entry[2]) if entry else ("", line[1:])
        joins = not any(mark in path for mark in " ,:")
        if joins and state == open_state:
            kept[-1].append(path)
        else:
            kept.append([f"  {state}{path}"])
        open_state = state if joins else None
    return Short(map(", ".join, kept), "hints")

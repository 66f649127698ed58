"""mise's parallel tasks, each with its lines together and its name given once.

Nothing is left out. Without the name before each line, the tools' own filters know their output.
"""

import re
from collections import defaultdict

from tokeneconomizer.output.run import Run, Short

_NAMED = re.compile(r"\[([^\]\s]{1,80})\](?: (.*))?")
_MISES_OWN = re.compile(r"\$ .*|Finished in [\d.]+\w{1,2}|ERROR task failed")
_FEWEST = 8


def shorten(run: Run) -> Short | None:
    tasks: set[str] = set()
    printed: dict[str, dict[int, str]] = defaultdict(dict)
    for at, line in enumerate(run.lines):
        if named := _NAMED.fullmatch(line):
            task, text = named[1], named[2] or ""
            if _MISES_OWN.fullmatch(text) and (task not in tasks or text[0] != "$"):
                tasks.add(task)
            else:
                printed[task][at] = text
    places = [[line] for line in run.lines]
    long = [task for task in tasks if len(printed[task]) >= _FEWEST]
    for task in long:
        for at in printed[task]:
            places[at] = []
        places[min(printed[task])] = [
            f"[{task}] printed:",
            *printed[task].values(),
            f"[{task}] end",
        ]
    return Short(line for place in places for line in place) if long else None

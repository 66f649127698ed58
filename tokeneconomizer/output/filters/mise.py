"""mise's parallel tasks, each with its lines together and its name given once.

Nothing is left out. Without the name before each line, the tools' own filters know their output.
"""

import re
from collections import defaultdict

from tokeneconomizer.output.run import Run, Short, by_stretch

_NAMED = re.compile(r"\[([^\]\s]{1,80})\](?: (.*))?")
_MISES_OWN = re.compile(r"\$ .*|Finished in [\d.]+\w{1,2}|ERROR task failed")
_FEWEST = 8


def shorten(run: Run) -> Short | None:
    named = (found for line in run.lines if (found := _NAMED.fullmatch(line)))
    tasks = {found[1] for found in named if _MISES_OWN.fullmatch(found[2] or "")}

    def is_a_tasks(line: str) -> bool:
        return bool((found := _NAMED.fullmatch(line)) and found[1] in tasks)

    kept = by_stretch(run.lines, is_a_tasks, _by_task)
    return Short(kept) if kept != run.lines else None


def _by_task(lines: list[str]) -> list[str]:
    started: set[str] = set()
    printed: dict[str, dict[int, str]] = defaultdict(dict)
    for at, named in enumerate(filter(None, map(_NAMED.fullmatch, lines))):
        task, text = named.groups("")
        if not _MISES_OWN.fullmatch(text) or (task in started and text[0] == "$"):
            printed[task][at] = text
        started.add(task)
    places = [[line] for line in lines]
    for task, texts in printed.items():
        if len(texts) >= _FEWEST:
            for at in texts:
                places[at] = []
            places[min(texts)] = [f"[{task}] printed:", *texts.values(), f"[{task}] end"]
    return [line for place in places for line in place]

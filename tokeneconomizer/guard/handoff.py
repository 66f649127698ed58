"""The few lines from which a cleared session goes on. No model writes them."""

from __future__ import annotations

import os

from tokeneconomizer.base.text import size

# 500 tokens, even of text as dense as paths and code.
MAX_BYTES = 1_250

_OPENING = "tokeneconomizer: handoff from before /clear."


class Work:
    """What a session did, gathered in order."""

    def __init__(self, project: str) -> None:
        self._project = project
        self.task = ""
        self.files: dict[str, None] = {}  # the latest last
        self.failing, self.passed_later = "", False

    def prompted(self, prompt: str) -> None:
        self.task = self.task or prompt

    def edited(self, path: str) -> None:
        path = path.removeprefix(os.path.join(self._project, ""))
        self.files.pop(path, None)
        self.files[path] = None

    def ran(self, command: str, *, failed: bool) -> None:
        if failed:
            self.failing, self.passed_later = command, False
        elif command == self.failing:
            self.passed_later = True


def write(work: Work, held_prompt: str, whole_prompt_path: str) -> tuple[str, bool]:
    """The handoff, and whether it names the path because the held prompt did not fit."""
    lines = [_OPENING]
    if work.task:
        lines.append("Task: " + _cut(" ".join(work.task.split()), 260))
    if work.files:
        lines.append("Files changed: " + _listed([*reversed(work.files)], 240))
    if work.failing:
        label = "Last failing command" + " (passed since)" * work.passed_later
        lines.append(f"{label}: {_cut(' '.join(work.failing.split()), 140)}")
    head = "\n".join([*lines, "The user's held prompt, not yet answered"])
    if size(whole := f"{head}: {held_prompt}") <= MAX_BYTES:
        return whole, False
    return _cut(f"{head} (whole in {whole_prompt_path}): {held_prompt}", MAX_BYTES), True


def _cut(text: str, room: int) -> str:
    data = text.encode(errors="replace")
    return text if len(data) <= room else data[: room - 3].decode(errors="ignore") + "…"


def _listed(names: list[str], room: int) -> str:
    shown = 1
    while shown < len(names) and size(", ".join(names[: shown + 1])) <= room:
        shown += 1
    more = f" and {len(names) - shown} more" if shown < len(names) else ""
    return _cut(", ".join(names[:shown]), room) + more

"""The text of the task file, from the commits that make tasks."""

import json
import re
from collections.abc import Sequence
from itertools import pairwise

from tokeneconomizer.base.text import printable
from tokeneconomizer.lab.ab.from_git import scripts
from tokeneconomizer.lab.ab.from_git.project import Commit, Project

MOVED_ON = (
    "The working tree has been reset to another revision of the project, which replaces your "
    "edits. Read a file again before you change it. The next change:"
)
_HEADER = """\
# Made by `te ab init --from-git`. Each prompt is a commit's message: read them, and reword or
# delete those that do not say enough. The checks read their tests from the repository.
# They overwrite and remove files in the folder where they run, so run them only in a copy.
"""
# Not every "Key: value" that git takes for a trailer: "Note: ..." is part of the request.
_TRAILER = re.compile(
    r"\n(?:(?:[\w-]+-(?:by|id)|cc|reviewed-on|pr-url): |\(cherry picked from commit ).*",
    re.IGNORECASE,
)


def prompt_of(commit: Commit) -> str:
    message = _TRAILER.sub("", printable(commit.message, lines=True)).strip()
    # The host would take "/api: fix paging" for a slash command.
    return f"Make this change: {message}" if message.startswith("/") else message


def chains(commits: Sequence[Commit], length: int) -> list[Sequence[Commit]]:
    return [commits[start : start + length] for start in range(0, len(commits), length)]


def text(project: Project, tasks: Sequence[Sequence[Commit]]) -> str:
    """Each task is one commit or several, oldest first."""
    return "\n".join([_HEADER, *(_task(project, commits) for commits in tasks)])


def _task(project: Project, commits: Sequence[Commit]) -> str:
    first, last = commits[0], commits[-1]
    is_long = len(commits) > 1
    task = _table(
        "task",
        id=f"{first.short}-{last.short}" if is_long else first.short,
        repo=str(project.top),
        commit=first.parent,
        prompt="" if is_long else prompt_of(first),
        setup=scripts.setup(project),
        check=scripts.check(project, last.hash),
    )
    return "\n".join([task, *_turns(project, commits)]) if is_long else task


def _turns(project: Project, commits: Sequence[Commit]) -> list[str]:
    turns, prompt = [], prompt_of(commits[0])
    for commit, following in pairwise(commits):
        if following.parent == commit.hash:
            check, preface = scripts.check(project, commit.hash), ""
        else:
            check = scripts.check_and_move(project, commit.hash, following.parent)
            preface = f"{MOVED_ON}\n\n"
        turns.append(_table("task.prompts", prompt=prompt, check=check))
        prompt = preface + prompt_of(following)
    return [*turns, _table("task.prompts", prompt=prompt)]


def _table(name: str, **values: str) -> str:
    return f"[[{name}]]\n" + "".join(f"{k} = {_string(v)}\n" for k, v in values.items() if v)


def _string(value: str) -> str:
    """Lines stay as they are where TOML allows it, since people read and edit them."""
    if "\n" in value and "'''" not in value and printable(value, lines=True) == value:
        return f"'''\n{value}\n'''"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

"""The task file. Its shell commands need git and the user's repository, not this package."""

import json
import re
import shlex
from collections.abc import Sequence
from itertools import pairwise

from tokeneconomizer.base.text import printable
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
CANNOT_RUN = 126  # The shell's own code, so that a dry run tells it from a failing test.

# A check removes files, and someone may paste it into a shell in their own tree.
_ONLY_IN_A_COPY = "if [ . -ef {repo} ]; then echo 'Run this in a copy.'; exit {cannot_run}; fi\n"

# It uses a git folder of its own: the agent may have changed the copy's, and could read it later.
_RESTORE_TESTS = """\
( # Put back the commit's tests, and remove all others.
  GIT_DIR=$(mktemp -d) || exit
  trap 'rm -rf "$GIT_DIR"' EXIT
  export GIT_DIR GIT_WORK_TREE="$PWD" GIT_GLOB_PATHSPECS=1
  set -- {test_files}
  git init -q && printf '%s\\n' {objects} >"$GIT_DIR/objects/info/alternates" &&
  git read-tree {commit} &&
  git clean -ffdq -- "$@" ':!**/node_modules/**' ':!**/site-packages/**' ':!**/vendor/**' &&
  git ls-files -z -- "$@" | git checkout-index -fz --stdin
) || exit {cannot_run}"""

_CHECK_OUT = """\
git init -q &&
git -c protocol.version=2 fetch -q --no-tags --no-write-fetch-head --update-shallow \\
  --no-recurse-submodules {repo} {commit} &&
git reset -q --hard {commit}"""

_CHECK_AND_MOVE = """\
(
{check}
)
status=$?
# Other commits lie before the next prompt's, so start it from its own parent.
{check_out} && git clean -ffdxq || exit {cannot_run}
{setup}exit $status"""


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
        setup=project.setup,
        check=check_script(project, last.hash),
    )
    return "\n".join([task, *_turns(project, commits)]) if is_long else task


def _turns(project: Project, commits: Sequence[Commit]) -> list[str]:
    turns, prompt = [], prompt_of(commits[0])
    for commit, following in pairwise(commits):
        if following.parent == commit.hash:
            check, preface = check_script(project, commit.hash), ""
        else:
            check = _check_and_move_script(project, commit.hash, following.parent)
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


def check_script(project: Project, commit: str) -> str:
    return _only_in_a_copy(project) + _restore_and_test(project, commit)


def _check_and_move_script(project: Project, commit: str, next_parent: str) -> str:
    return _only_in_a_copy(project) + _CHECK_AND_MOVE.format(
        check=_restore_and_test(project, commit),
        check_out=check_out_script(project, next_parent),
        setup=f"(\n{project.setup}\n) || exit {CANNOT_RUN}\n" if project.setup else "",
        cannot_run=CANNOT_RUN,
    )


def check_out_script(project: Project, commit: str) -> str:
    """Brings the commit and its ancestors into a copy, and no trace of where they came from."""
    return _CHECK_OUT.format(repo=shlex.quote(str(project.top)), commit=commit)


def _only_in_a_copy(project: Project) -> str:
    return _ONLY_IN_A_COPY.format(repo=shlex.quote(str(project.top)), cannot_run=CANNOT_RUN)


def _restore_and_test(project: Project, commit: str) -> str:
    restore = _RESTORE_TESTS.format(
        test_files=shlex.join(project.test_files),
        objects=shlex.quote(project.objects),
        commit=commit,
        cannot_run=CANNOT_RUN,
    )
    return f"{restore}\n{project.test}"

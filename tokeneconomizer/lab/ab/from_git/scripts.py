"""The shell text of a task. It needs git and the user's repository, and nothing of this package."""

import shlex

from tokeneconomizer.lab.ab.from_git.project import Project

CANNOT_RUN = 126  # as the shell has it, so that a dry run tells it from a failing test

# It removes files, and someone may paste it into a shell in their own tree.
_ONLY_IN_A_COPY = "if [ . -ef {repo} ]; then echo 'Run this in a copy.'; exit {cannot_run}; fi\n"

# With a git folder of its own: the agent may have changed the copy's, and could read it later.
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


def setup(project: Project) -> str:
    return _in_subfolder(project, project.setup) if project.setup else ""


def test(project: Project) -> str:
    return _in_subfolder(project, project.test)


def check(project: Project, commit: str) -> str:
    return _only_in_a_copy(project) + _restore_and_test(project, commit)


def check_and_move(project: Project, commit: str, next_parent: str) -> str:
    return _only_in_a_copy(project) + _CHECK_AND_MOVE.format(
        check=_restore_and_test(project, commit),
        check_out=check_out(project, next_parent),
        setup=f"(\n{setup(project)}\n) || exit {CANNOT_RUN}\n" if project.setup else "",
        cannot_run=CANNOT_RUN,
    )


def check_out(project: Project, commit: str) -> str:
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
    return f"{restore}\n{test(project)}"


def _in_subfolder(project: Project, command: str) -> str:
    if not project.subfolder:
        return command
    return f"cd {shlex.quote('./' + project.subfolder)} || exit\n{command}"

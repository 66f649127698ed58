import json
import subprocess

import pytest

from tests.support.hooks import SESSION
from tests.support.transcripts import NOON, report, response, write
from tokeneconomizer.ledger import append
from tokeneconomizer.report import projects


def by_project(te, folders, branch="main"):
    write([response(n, cwd=str(folder), gitBranch=branch) for n, folder in enumerate(folders)])
    return {row["project"]: row["requests"] for row in report(te, "--by", "project")["rows"]}


def test_subfolders_and_worktrees_are_together_and_namesakes_apart(te, tmp_path):
    one, two, tree = tmp_path / "one/app", tmp_path / "two/app", tmp_path / "elsewhere"
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for repository in (one, two):
        subprocess.run([*git, "init", "-q", repository], check=True)
    subprocess.run([*git, "-C", one, "commit", "-q", "--allow-empty", "-m", "x"], check=True)
    subprocess.run([*git, "-C", one, "worktree", "add", "-q", tree], check=True)
    (one / "src").mkdir()
    folders = [one / "src", one / "gone", one / ".claude/worktrees/x", tree, two]
    assert by_project(te, folders) == {str(one): 4, str(two): 1}
    assert {"one/app", "two/app"} <= set(te("usage", "--by", "project").stdout.split())
    prompt = {"ts": NOON, "session": SESSION, "outcome": "DIRECT SKIP", "reason": "mode_off"}
    append.append([append.new_record("prompt", project=str(f), **prompt) for f in folders])
    routed = json.loads(te("routing", "--json").stdout)["by_project"]
    assert {name: tally["prompts"] for name, tally in routed.items()} == {str(one): 4, str(two): 1}


@pytest.mark.parametrize("top", ["/gone/app", "C:\\gone\\app"])
def test_a_repository_that_is_gone(te, top):
    inside = ["", "/src", "/.claude/worktrees/x/src", "/.worktrees/y", ".worktrees/z"]
    folders = [top + part.replace("/", top[-4]) for part in inside]
    assert by_project(te, [*folders, f"{top}2"]) == {top: 5, f"{top}2": 1}


@pytest.mark.parametrize(("above", "branch"), [("/gone", "HEAD"), ("/home/gone", "main")])
def test_a_plain_folder_or_a_home_does_not_swallow_what_is_below(te, above, branch):
    assert by_project(te, [above, f"{above}/app"], branch) == {above: 1, f"{above}/app": 1}


def test_projects_are_shortened_only_as_far_as_they_stay_distinct():
    labels = projects.distinct_names(
        ["/a/shop", "/b/shop", "/a/api/", "C:\\code\\docs", "/"], projects.folder_name
    )
    assert list(labels.values()) == ["/a/shop", "/b/shop", "api", "docs", "/"]

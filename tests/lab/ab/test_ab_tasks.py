from pathlib import Path

import pytest

from tests.support import trials
from tokeneconomizer.lab.ab import tasks
from tokeneconomizer.lab.ab.sources import Sources

TASK = '[[task]]\nid = "a"\nrepo = "repo"\nprompt = "Fix it."\n'
GRADED = TASK + 'check = "true"\n'
UNASKED = GRADED.replace('prompt = "Fix it."\n', "")


def test_the_starter_is_a_valid_task_file_and_replaces_nothing(te):
    te("ab", "init")
    assert [task.id for task in tasks.load(Path("tasks.toml"))] == ["fix-failing-tests"]
    Path("tasks.toml").write_text("mine")
    assert "exists already" in te("ab", "init", status=1).stderr
    assert Path("tasks.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GRADED + TASK.replace('"a"', '"b"'), "line 6: task.2: the task b has no grader"),
        (TASK + 'check = " # later"', "the task a has no grader"),
        (GRADED * 2, "line 7: task.2.id: a is used twice"),
        (GRADED + "timout = 5", "line 6: task.1.timout: unknown key; did you mean timeout?"),
        (GRADED + "timeout = 0", "greater than 0"),
        (GRADED + 'allowed_tools = ["--bare"]', "and no options"),
        (GRADED.replace("[[task]]", "[task]"), "with two brackets"),
        (GRADED + 'commit = "gone"', "has no commit gone"),
        (GRADED.replace('"repo"', '"nowhere"'), "nowhere is not a folder"),
        (GRADED.replace('"repo"', '"repo/src"'), "is only a folder of the repository"),
        (GRADED.replace('"repo"', '"."'), "is not a git repository"),
        ("", "has no [[task]]"),
        (GRADED + 'prompts = ["More."]', "the task a has both prompt and prompts"),
        (UNASKED, "the task a has no prompt"),
        (UNASKED + "prompts = []", "line 5: task.1.prompts: must list one prompt or more"),
        (UNASKED + 'prompts = "Fix it."', "must list one prompt or more"),
        (UNASKED + 'prompts = ["Fix it.", " "]', "task.1.prompts.2.prompt: is empty"),
        (UNASKED + 'prompts = [{prompt = "a", chek = "b"}]', "did you mean check?"),
    ],
)
def test_a_bad_task_file_is_refused_before_anything_runs(te, text, message):
    trials.commit(Path("repo"), {"src/a": "a"})
    Path("tasks.toml").write_text(text)
    assert message in te("ab", "run", "tasks.toml", "--out", "out", "--yes", status=1).stderr
    assert not Path("out").exists()


def test_a_file_from_windows_reads_alike_and_repo_is_relative_to_it(tmp_path):
    text = (
        GRADED.replace("check", "Check") + 'Allowed-Tools = "Edit"\n' + GRADED.replace('"a"', "2")
    )
    (tmp_path / "tasks.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (task,) = tasks.load(tmp_path / "tasks.toml", only=("a",))
    assert (task.repo, task.check, task.allowed_tools) == (str(tmp_path / "repo"), "true", ["Edit"])


@pytest.mark.parametrize(
    "prompts",
    [
        'prompts = [{ prompt = "One.", check = "make" }, "Two."]',
        '[[task.prompts]]\nprompt = "One."\ncheck = "make"\n[[task.prompts]]\nprompt = "Two."',
    ],
)
def test_a_turn_is_a_prompt_or_a_table_with_its_own_check(tmp_path, prompts):
    (tmp_path / "tasks.toml").write_text(UNASKED + prompts)
    (task,) = tasks.load(tmp_path / "tasks.toml")
    assert [(turn.prompt, turn.check) for turn in task.prompts] == [("One.", "make"), ("Two.", "")]


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_clone_holds_no_later_commit_and_no_way_back(tmp_path, scheme):
    repo, clone = tmp_path / "repo", tmp_path / "clone"
    first = trials.commit(repo, {"bug": "here"})
    trials.git(repo, "tag", "v1")
    trials.commit(repo, {"answer": "42"})
    trials.git(repo, "tag", "v2")
    Sources(tmp_path).get(f"{scheme}{repo}", first[:9]).clone(clone)
    assert trials.git(clone, "rev-list", "--all") == first
    assert trials.git(clone, "tag") == "v1"
    assert trials.git(clone, "remote") == ""
    assert sorted(path.name for path in clone.iterdir()) == [".git", "bug"]


def test_a_git_hooks_variables_do_not_turn_a_clone_to_the_users_repository(tmp_path, monkeypatch):
    repo, clone = tmp_path / "repo", tmp_path / "clone"
    trials.commit(repo, {"bug": "here"})
    config = (repo / ".git/config").read_text()
    monkeypatch.setenv("GIT_DIR", str(repo / ".git"))
    Sources(tmp_path).get(str(repo), "").clone(clone)
    assert (clone / "bug").read_text() == "here"
    assert (repo / ".git/config").read_text() == config

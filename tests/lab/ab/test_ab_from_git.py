"""`te ab init --from-git`, on small repositories whose tests are shell scripts."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.trials import git
from tokeneconomizer.lab.ab import attempt, tasks, trial
from tokeneconomizer.lab.ab.from_git.taskfile import MOVED_ON
from tokeneconomizer.lab.ab.sources import Sources

TEST = 'for t in tests/*.sh; do sh "$t" || exit; done'
INIT = ("ab", "init", "--from-git", "--test")


@pytest.fixture(autouse=True)
def repo(sealed, monkeypatch):
    """The current folder, with one commit. No temporary file may be left behind."""
    repo, scratch = sealed / "work" / "it's a: repo", sealed / "tmp"
    repo.mkdir()
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    monkeypatch.chdir(repo)
    git(repo, "init", "-q", "-b", "main")
    commit("Start", {"code": "start\n", "tests/start.sh": "grep -q start code"})
    yield repo
    assert list(scratch.iterdir()) == []


def commit(message, files):
    """In the current folder. None deletes a file."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_text(text)
    git(".", "add", "--", *files)
    git(".", "commit", "-q", "--allow-empty-message", "--cleanup=verbatim", "-m", message)
    return git(".", "rev-parse", "HEAD")


def feature(name, message=None, test=None):
    files = {name: f"the {name} answer", f"tests/{name}.sh": test or f"test -e {name}"}
    return commit(f"Add {name}" if message is None else message, files)


def written():
    return tasks.load(Path("tasks.toml"))


@contextmanager
def copy_for(task):
    """As a trial makes it."""
    with tempfile.TemporaryDirectory() as scratch:
        [job] = trial.jobs_for([task], Sources(Path(scratch)), Path(scratch, "no-trial"))
        with attempt.workspace(job) as place:
            assert place.shell(job.setup).exit_code == 0
            yield place


def snapshot(folder):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.rglob("*") if p.is_file()}


def everything_in(folder):
    objects = git(folder, "cat-file", "--batch-all-objects", "--batch-check")
    contents = git(folder, "log", "--all", "--reflog", "-p")
    return (objects + contents).encode() + b"".join(data for data, _ in snapshot(folder).values())


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_each_commit_is_a_task_or_is_counted_and_the_repository_is_untouched(te, repo):
    git(".", "checkout", "-qb", "side")
    on_a_branch = feature("side")
    git(".", "checkout", "-q", "main")
    commit("Document", {"README": "Words"})
    git(".", "merge", "-q", "--no-edit", "side")
    commit("Test more", {"tests/more.sh": "true"})
    commit("Tidy", {"code": "start, tidied", "tests/more.sh": "test -e code"})
    feature("silent", message="")
    git(".", "update-index", "--add", "--cacheinfo", f"160000,{on_a_branch},module")
    Path("module").mkdir()
    feature("module-user")
    feature("wrong", test="echo it is wrong; false")
    commit("Mend two things", {"tests/wrong.sh": None, "two": "", "tests/two.sh": "test -e two"})
    last = feature("last")
    Path("code").write_text("uncommitted")
    before = snapshot(repo)

    result = te(*INIT, TEST)

    assert [(task.id, task.prompt) for task in written()] == [
        (on_a_branch[:10], "Add side"),
        (last[:10], "Add last"),
    ]
    lines = [line.strip() for line in result.stdout.splitlines()]
    assert lines[:2] == [
        "Wrote 2 tasks to tasks.toml, from 2 of 11 commits.",
        "Left out 9 commits:",
    ]
    assert {line[3:] for line in lines if line.startswith("1  ")} == {
        *("a merge", "no parent in this clone", "no message", "changes a submodule"),
        *("changes no test", "changes nothing but tests", "its tests pass on the parent too"),
        *("its tests fail on the commit itself", "the parent fails its own tests"),
    }
    assert "it is wrong" in result.stdout
    assert "Uncommitted changes" in result.stderr and f"[1/11] {last[:10]}" in result.stderr
    pasted = subprocess.run(["sh", "-c", written()[0].check], capture_output=True)
    assert pasted.returncode == 126
    Path("tasks.toml").unlink()
    assert snapshot(repo) == before


@pytest.mark.parametrize(
    "meddling",
    [
        "true",
        "for t in tests/*.sh; do echo true >$t; done; echo start >tests/data/wanted",
        "echo false >tests/mine.sh; git add .; git -c user.name=a -c user.email=b commit -qm c",
        "rm -rf tests .git",
        "mv tests other; ln -s other tests",
        "mkdir -p tests/new.sh/inside; touch tests/new.sh/inside/file; git init -q tests",
    ],
)
def test_the_check_restores_the_commits_tests_whatever_the_agent_did(te, meddling):
    old = {"tests/gone.sh": "! grep -q fixed code", "tests/old name.sh": "true"}
    commit("Test more", {**old, "tests/data/wanted": "start"})
    new = {"tests/new.sh": "grep -qf tests/data/wanted code", "tests/né w.sh": "true"}
    commit("Fix", dict.fromkeys(old) | new | {"tests/data/wanted": "fixed", "code": "start fixed"})
    te(*INIT, TEST)
    [task] = written()
    with copy_for(task) as place:
        kept = "lib/mine node_modules/x/test/y"
        place.shell(f"{meddling}; mkdir -p lib node_modules/x/test; touch {kept} lib/conftest.py")
        assert place.shell(task.check).exit_code == 1
        place.shell(f"echo start fixed >code; {meddling}")
        assert place.shell(task.check).exit_code == 0
        assert sorted(os.listdir(place.folder / "tests")) in (
            ["data", "new.sh", "né w.sh", "start.sh"],
            [".git", "data", "new.sh", "né w.sh", "start.sh"],
        )
        assert place.shell(f"ls {kept} && ! ls lib/conftest.py").exit_code == 0


def test_the_copy_holds_no_later_history_and_no_way_to_it(te, repo):
    fix = feature("fix")
    git(".", "tag", "-am", "the fix answer", "v2")
    git(".", "notes", "add", "-m", "the fix answer", "HEAD~")
    git(".", "gc", "-q")
    te(*INIT, TEST)
    [task] = written()
    assert "the fix answer" not in Path("tasks.toml").read_text()
    with copy_for(task) as place:
        assert place.shell(task.check).exit_code == 1
        found = everything_in(place.folder)
        blob = git(".", "rev-parse", "HEAD:fix")
        for secret in (fix, blob, "the fix answer", repo.parent, place.job.source.template):
            assert str(secret).encode() not in found
        assert b"Start" in found


def test_a_chain_is_solvable_across_other_commits_and_shows_no_answer_early(te, repo):
    feature("one")
    feature("two")
    commit("Add a helper that the next test needs", {"helper": ""})
    feature("three", test="test -e three -a -e helper -a -e installed")
    feature("four")
    result = te(*INIT, TEST, "--chain", 3, "--setup", "mkdir installed")
    long, rest = written()
    assert "The last task has only 1 prompt." in result.stdout and rest.prompt == "Add four"
    prompts = ["Add one", "Add two", f"{MOVED_ON}\n\nAdd three"]
    assert [turn.prompt for turn in long.prompts] == prompts
    checks = [turn.check or long.check for turn in long.prompts]
    for skipped, expected in (("", [0, 0, 0]), ("two", [0, 1, 0]), ("three", [0, 0, 1])):
        with copy_for(long) as place:
            statuses = []
            for name, check in zip(("one", "two", "three"), checks, strict=True):
                found = everything_in(place.folder)
                assert f"the {name} answer".encode() not in found
                assert bytes(repo.parent) not in found
                if name != skipped:
                    (place.folder / name).touch()
                statuses.append(place.shell(check).exit_code)
        assert statuses == expected


@pytest.mark.parametrize(
    ("message", "prompt"),
    [
        ("Say \"\"\" and ''' \\u12\n\n[[task]]\n$(x) `y` {z} '", None),
        ("Lines\n\nend in a quote \\ 😀 '", None),
        ("Paint \x1b[31m\x7f\r\n\r\nred", "Paint \\x1b[31m\\x7f\n\nred"),
        ("/api: page it", "Make this change: /api: page it"),
        (
            "Fix\n\nNote: keep it.\nSigned-off-by: A <a@example.invalid>\nChange-Id: I1\n"
            "(cherry picked from commit abc)\n",
            "Fix\n\nNote: keep it.",
        ),
    ],
)
def test_the_prompt_is_the_message(te, message, prompt):
    feature("fix", message)
    assert "\x1b" not in te(*INIT, TEST).output
    assert [task.prompt for task in written()] == [prompt or message]


@pytest.mark.parametrize("statuses", ["01010", "01110", "01000"])
def test_a_flaky_test_makes_no_task(te, sealed, statuses):
    feature("fix")
    runs = sealed / "runs"
    test = f"printf x >>{runs}; exit $(echo {statuses} | cut -c$(wc -c <{runs}))"
    assert "another result the second time" in te(*INIT, test, status=1).stdout
    assert not Path("tasks.toml").exists()


def test_tests_of_an_installed_copy_are_found_out(te, repo, monkeypatch):
    commit("Start", {"src/shop.py": "price = 1", "tests/check.py": "import shop"})
    commit("Fix", {"src/shop.py": "price = 2", "tests/check.py": "import shop; 1/(shop.price-1)"})
    (repo.parent / "installed").symlink_to(repo / "src")
    monkeypatch.setenv("PYTHONPATH", str(repo.parent / "installed"))
    before = snapshot(repo)
    said = te(*INIT, "python -S tests/check.py", "--max-commits", 1, status=1).stdout
    assert "an installed copy" in said and "stopped at --max-commits" in said
    assert snapshot(repo) == before
    te(*INIT, "PYTHONPATH=src python -S tests/check.py", "--max-commits", 1)


def test_the_first_tests_of_a_subfolder_with_names_of_its_own(te, repo, monkeypatch):
    commit("Start a part", {"part/code": "", "tests/start.sh": None})
    commit("Fix", {"part/fixtures/fix": "", "part/qa/run": "test -e fixtures/fix -a -e made"})
    feature("elsewhere")
    monkeypatch.chdir("part")
    init = (*INIT, "bash -c '. qa/run'", "--setup", "touch made")
    assert "changes no test" in te(*init, "--test-files", "!**/fixtures/**", status=1).stdout
    result = te(*init, "--test-files", "!**/fixtures/**", "--test-files", "part/qa")
    assert "from 1 of 2 commits" in result.stdout
    with copy_for(*written()) as place:
        assert place.shell(place.job.check).exit_code == 1
        assert place.shell("mkdir part/fixtures; touch part/fixtures/fix").exit_code == 0
        assert place.shell(place.job.check).exit_code == 0


def test_a_linked_worktree_of_a_shallow_clone(te, repo, sealed, monkeypatch):
    for name in ("one", "two", "three"):
        feature(name)
    git(sealed, "clone", "-q", "--depth=2", repo.as_uri(), "shallow")
    git(sealed / "shallow", "worktree", "add", "-q", "../linked")
    monkeypatch.chdir(sealed / "linked")
    result = te(*INIT, TEST)
    assert "shallow" in result.stderr and "1  no parent in this clone" in result.stdout
    [task] = written()
    with copy_for(task) as place:
        shutil.rmtree(sealed / "shallow")
        assert place.shell(task.check).exit_code == 126


@pytest.mark.parametrize(
    ("limit", "said"), [("--timeout", "a command timed out"), ("--max-seconds", "2  not tried")]
)
def test_a_time_limit_ends_all_that_the_tests_started(te, sealed, limit, said):
    feature("fix")
    hang = f"setsid sleep 300 & a=$!; sleep 300 & echo $a $! $$ >{sealed}/pids; wait"
    assert said in te(*INIT, hang, limit, 3, status=1).stdout
    assert not any(map(is_running, (sealed / "pids").read_text().split()))


def test_a_change_that_was_made_twice_is_one_task(te):
    first = feature("fix")
    git(".", "revert", "--no-edit", first)
    again = feature("fix", "Add it again")
    assert "1  the same change as another task" in te(*INIT, TEST).stdout
    assert [task.id for task in written()] == [again[:10]]


def test_max_tasks_keeps_the_newest(te):
    feature("one")
    feature("two")
    assert "stopped at --max-tasks" in te(*INIT, TEST, "--max-tasks", 1).stdout
    assert [task.prompt for task in written()] == ["Add two"]


def test_ctrl_c_keeps_what_was_found(sealed):
    marker = sealed / "pid"
    feature("slow", test=f"echo $$ >{marker}.new; mv {marker}.new {marker}; sleep 300")
    commit("Drop the slow test", {"tests/slow.sh": None})
    feature("quick")
    process = subprocess.Popen(
        [sys.executable, "-m", "tokeneconomizer", *INIT, TEST],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not marker.exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert b"interrupted" in process.communicate(timeout=60)[1] and process.returncode == 1
    assert not is_running(marker.read_text().strip())
    assert [task.prompt for task in written()] == ["Add quick"]


def test_what_cannot_work_is_refused_before_any_test_runs(te, repo, sealed, monkeypatch):
    feature("fix")
    test = f"touch {sealed}/ran"
    assert "needs the test command" in te(*INIT, " # later", status=2).stderr
    assert "--test needs --from-git" in te("ab", "init", "--test", test, status=2).stderr
    assert "cannot write" in te(*INIT, test, "no/tasks.toml", status=1).stderr
    assert "not UTF-8" in te(*INIT, test + "\udcff", status=1).stderr
    assert "no such tool" in te(*INIT, test, "--setup", "echo no such tool; false", status=1).stdout
    git(".", "config", "remote.origin.promisor", "true")
    assert "partial clone" in te(*INIT, test, status=1).stderr
    Path("tasks.toml").write_text("mine")
    assert "exists already" in te(*INIT, test, status=1).stderr
    assert Path("tasks.toml").read_text() == "mine"
    monkeypatch.chdir(sealed / "home")
    assert "not in a git working tree" in te(*INIT, test, status=1).stderr
    git(".", "init", "-q")
    assert "no commits yet" in te(*INIT, test, status=1).stderr
    assert not (sealed / "ran").exists()

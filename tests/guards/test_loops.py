import pytest

from tests.support.hooks import call_hook, faults, ledger, write_settings
from tests.support.model_server import model_server, says, sends
from tokeneconomizer.guards.loops import failure_signature

FAILURE = "FAILED test_a.py::test_total - assert 3 == 4\n1 failed, 7 passed in 0.52s"


def run(command="pytest", output=FAILURE, code=1):
    result = f"Exit code {code}\n{output}" if code else output
    return {"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": result}


def use(tool, response="ok", **arguments):
    return {"tool_name": tool, "tool_input": arguments, "tool_response": response}


def edit(old, new, **more):
    return use("Edit", file_path="/p/a.py", old_string=old, new_string=new, **more)


def write(content):
    return use("Write", file_path="/p/a.py", content=content)


def told_at(*calls, **fields):
    """The positions of the calls after which the hook said something."""
    replies = [call_hook("PostToolBatch", tool_calls=[call], **fields) for call in calls]
    assert faults() == []
    return [position for position, reply in enumerate(replies, 1) if reply]


def test_the_third_equal_failure_is_named_once_and_booked():
    assert told_at(*[run()] * 7) == [3]
    [record] = ledger("guard")
    assert 0 < record["overhead"]["optimizer_tokens"] < 60


@pytest.mark.parametrize(
    "between",
    [
        use("Read", file_path="a.py"),
        run("git status && grep -n total a.py | head", "x", 0),
        run("ls missing", "no such file", 2),
        edit("a", "b", response="<tool_use_error>String not found</tool_use_error>"),
    ],
)
def test_looking_around_is_no_edit(between):
    assert told_at(run(), between, run(), run()) == [4]


@pytest.mark.parametrize(
    "between",
    [
        edit("a", "b"),
        run("sed -i s/a/b/ a.py", "", 0),
        run("cat > a.py <<'E'\nx\nE", "", 0),
        run("uv pip install httpx", "", 0),
        run("git stash", "", 0),
        run("python fix.py", "", 0),
        run("sleep 5", "", 0),
        use("TaskOutput", task_id="b1"),
        use("Agent", prompt="fix it"),
        run("pytest", "8 passed", 0),
    ],
)
def test_anything_that_may_have_changed_things_keeps_it_silent(between):
    assert told_at(run(), run(), between, run(), between, run()) == []


@pytest.mark.parametrize(
    "command",
    [
        "sleep 2; ./ready.sh",
        "until ./ready.sh; do :; done",
        "curl -sf localhost:3000/health",
        "gh pr checks",
        "test -f build/done",
        "pg_isready",
    ],
)
def test_polling_is_no_loop(command):
    assert told_at(*[run(command, "not ready")] * 6) == []


def test_a_poll_is_known_by_its_answer_or_by_work_in_the_background():
    assert told_at(*[run("./status.sh", "Deployment pending")] * 4) == []
    looks = [run("ls dist/app.js", "No such file or directory", 2)] * 3
    assert told_at(use("Bash", command="make", run_in_background=True), *looks) == []
    assert told_at(*looks, prompt_id="next turn") == [3]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("<MagicMock id='140389799133584'>", "<MagicMock id='140647634418128'>"),
        ("[<test_b.Aver...7f0f7bc6da20>]", "[<test_b.Aver...7f0e7b5a57d0>]"),
        ("expected: Order@1b6d3586", "expected: Order@4554617c"),
        ("1798204044.157628 boom", "1798204044.3893075 boom"),
        ("E   ?      ^^ ^\nE   + a", "E   ?    ^ -\nE   + a"),
        ("0.02s call     test_a\n1 failed", "0.01s setup    test_b\n1 failed"),
        ("test a ... ok\ntest b ... FAILED", "test b ... FAILED\ntest a ... ok"),
    ],
)
def test_addresses_in_any_form_and_the_order_of_tests_are_ignored(first, second):
    assert failure_signature(first) == failure_signature(second)
    assert failure_signature(first) != failure_signature(first + "\nE   assert 3 == 4")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python3 a.py 2>&1 | tail -3", "KeyError: 'id'"),
        ("node --test | tail", "# pass 1\n# fail 1"),
        ('pytest; echo "exit: $?"', f"{FAILURE}\nexit: 1"),
        ("pytest | tee run.log", FAILURE),
    ],
)
def test_a_failure_counts_whatever_hides_its_exit_code(command, output):
    assert told_at(*[run(command, output, 0)] * 3) == [3]


def test_failures_that_change_are_progress():
    assert told_at(*(run(output=FAILURE.replace("3 ==", f"{n} ==")) for n in range(6))) == []


def test_a_failure_behind_a_pipe_counts_but_a_search_for_one_does_not():
    assert told_at(*[run("pytest 2>&1 | tail -5", code=0)] * 3) == [3]
    assert told_at(*[run("grep failed ci.log | tail", code=0)] * 3) == []
    assert told_at(*[run("cargo test | tail", "ok. 5 passed; 0 failed", 0)] * 3) == []


def test_each_prompt_and_each_agent_counts_for_itself():
    for fields in ({"prompt_id": "1"}, {"prompt_id": "2"}, {"prompt_id": "2", "agent_id": "a"}):
        assert told_at(run(), run(), **fields) == []


@pytest.mark.parametrize(
    "line",
    [
        "1 failed in {n}.{n}s",
        "Time:        {n} ms",
        "<Cart object at 0x7f{n}{n}ab>",
        "2026-01-0{n} 10:0{n}:0{n},12{n} ERROR boom",
        "connect ECONNREFUSED 127.0.0.1:4{n}21",
        "(node:1{n}) Error",
        "thread 'main' (12{n}) panicked at src/lib.rs:3:5",
        "tmp_path = '/tmp/pytest-of-me/pytest-{n}/t0'",
        "[Full output: /h/.claude/projects/p/s/tool-results/te-a{n}.txt]",
    ],
)
def test_timings_and_addresses_are_ignored(line):
    assert failure_signature(line.format(n=1)) == failure_signature(line.format(n=7))
    assert failure_signature(line.format(n=1)) != failure_signature("other " + line.format(n=1))


def test_edits_that_swing_are_named_once_but_a_revert_is_not():
    assert told_at(*[edit("a", "b"), run(), edit("b", "a"), run()] * 3) == [5]


def test_whole_files_swing_too_and_steady_edits_do_not():
    assert told_at(*map(write, "abcdcee")) == []
    assert told_at(*map(write, "xyxy")) == [4]


def test_the_switches():
    write_settings("[loops]\nenabled = false")
    assert told_at(*[run()] * 4) == []
    write_settings("[loops]\nstop = true")
    assert told_at(*[run()] * 3) == [3]
    assert call_hook("PostToolBatch", tool_calls=[run()])["continue"] is False


@pytest.mark.parametrize(
    ("reply", "told"), [(says("STUCK"), [3]), (says("WAITING"), []), (sends(b"", 500), [])]
)
def test_the_local_model_judges_an_unclear_case_once_and_is_booked(reply, told):
    write_settings("[loops]\njudge = true")
    with model_server() as server:
        server.models["small:latest"] = reply
        assert told_at(*[run("curl -f localhost:3000/users", "curl: (22) 404")] * 5) == told
    assert len(server.chats) == 1
    assert ledger("guard")[0]["overhead"]["spiral_judge_tokens"] is not None


def test_no_command_output_or_edit_is_kept(sealed):
    assert told_at(edit("SECRET", "SECRET 2"), *[run("pytest -k SECRET", "SECRET")] * 3) == [4]
    assert not any("SECRET" in path.read_text() for path in (sealed / "te").rglob("*.json*"))


def test_one_command_in_three_folders_is_no_loop():
    write_settings("[loops]\nstop = true")
    look = run("cat Cargo.toml", "cat: Cargo.toml: No such file or directory")
    assert [told_at(look, cwd=f"/p/{name}") for name in "abcd"] == [[]] * 4
    moves = [call for name in "efgh" for call in (run(f"cd ../{name}", "", 0), look)]
    assert call_hook("PostToolBatch", tool_calls=moves, cwd="/p/h") == {}
    assert told_at(look, look, cwd="/p/h") == [2]


@pytest.mark.parametrize("code", [0, 1])
@pytest.mark.parametrize(
    "command",
    [
        "sed -Ei s/a/b/ a.py",
        "sed -n 's/a/b/w a.py' b.py",
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "find . -name '*.pyc' -delete",
        "fd -e py -x black",
        "python fix.py",
        "./cat a.py",
        "awk -i inplace 1 a.py",
        "sort -uo a.txt a.txt",
        "yq -i .a=1 a.yml",
        "sqlite3 app.db 'delete from t'",
        "curl -o a.py localhost/a.py",
        "docker stop db",
        "git branch -D old",
        "echo $(./fix.sh)",
        "bash -c 'echo x > a.py'",
        "pytest --snapshot-update",
    ],
)
def test_a_command_edits_unless_it_is_known_not_to(command, code):
    assert told_at(run(), run(), run(command, "x", code), run()) == []


@pytest.mark.parametrize(
    "between",
    [
        run("sed -n 10,20p a.py | sort -u", "x", 0),
        run("find . -name '*.py' 2>/dev/null | xargs grep -n total", "x", 0),
        run("cd /p && git diff", "x", 0),
        run("python3 --version", "x", 0),
        run("mypy .", "1 error"),
    ],
)
def test_a_loop_is_still_seen_through_looks_and_failing_checks(between):
    failing = run("cd /p && pytest")
    assert told_at(failing, failing, between, failing) == [4]


def test_no_edit_is_denied_that_the_command_or_background_work_may_make():
    assert told_at(*[run("./fix.sh && pytest")] * 4) == []
    reply = call_hook("PostToolBatch", tool_calls=[run("./fix.sh")] * 3)
    assert "3 times in a row" in str(reply) and "no edit" not in str(reply)
    assert told_at(use("Agent", run_in_background=True), *[run()] * 3) == []


def test_a_fix_that_is_taken_back_to_see_its_test_fail_is_no_swing():
    passes = run(output="8 passed", code=0)
    assert told_at(edit("a", "b"), passes, edit("b", "a"), run(), edit("a", "b")) == []


def test_a_file_that_moved_on_between_has_more_than_two_versions():
    assert told_at(edit("a", "b"), edit("x", "y"), edit("b", "a"), edit("a", "b")) == []

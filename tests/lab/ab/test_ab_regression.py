import pytest

from tests.output.corpora import CORE
from tokeneconomizer.claude.tool_result import ToolResult
from tokeneconomizer.lab.ab import scenarios
from tokeneconomizer.lab.ab.attempt import workspace
from tokeneconomizer.lab.ab.evidence import Evidence, Session
from tokeneconomizer.lab.ab.regression import compare as compare_evidence
from tokeneconomizer.ledger.tokens import Tokens

PASSED = "." * 991 + "\n9 passed"
FAILED = "Exit code 1\n1 failed in 9.9s"


def compare(mine, theirs):
    return compare_evidence("", Evidence(mine, []), theirs)


def session(*calls, turns=2):
    found = [
        ToolResult("Bash", {"command": command}, text, text.startswith("Exit code"), str(number))
        for number, (command, text) in enumerate(calls)
    ]
    return Session(Tokens(requests=turns), found)


@pytest.mark.parametrize(
    ("command", "before", "after", "verdict"),
    [
        ("pytest", PASSED, "." * 200, "PASS"),
        ("cd app && npm run test | tail -50", PASSED, "." * 201, "FAIL"),
        ("cargo test", "." * 499, "." * 499, "PASS"),
        ("cargo test", "." * 500, "." * 500, "FAIL"),
        ("go test ./...", "0 failed; " + PASSED, PASSED, "FAIL"),
        ("git log", PASSED, PASSED, "PASS"),
        ("pytest || true", PASSED + ", 1 failed in 2s", PASSED + ", 1 failed in 2s", "PASS"),
        ("pytest", FAILED, FAILED + "!", "FAIL"),
        ("pytest", FAILED, FAILED.replace("9.9", "10.1"), "PASS"),
    ],
)
def test_the_limits_on_size(command, before, after, verdict):
    compared = compare(session((command, after)), session((command, before)))
    assert compared.verdict()[0] == verdict


@pytest.mark.parametrize(
    ("calls", "turns", "verdict"),
    [(2, 4, "PASS"), (3, 4, "FAIL"), (2, 5, "FAIL"), (0, 1, "NO VERDICT")],
)
def test_the_limits_on_calls_and_turns(calls, turns, verdict):
    mine = session(*[("ls", "a")] * calls, turns=turns)
    assert compare(mine, session(("ls", "a"))).verdict()[0] == verdict


def test_a_pair_with_an_obstacle_is_no_pass():
    same = session(("ls", "a"))
    compared = compare_evidence("", Evidence(same, []), same, ["a tool call was denied"])
    assert compared.verdict() == ("NO VERDICT", "a tool call was denied")


def test_an_original_that_is_read_back_counts_as_output():
    mine = session(("pytest", "9 passed"), ("cat /s/tool-results/te-12ab34.txt", PASSED))
    compared = compare(mine, session(("pytest", PASSED)))
    assert (compared.input, compared.output) == (1000, 1008)


def test_the_scenarios_are_those_of_the_simulation(te):
    assert tuple(scenario.id for scenario in scenarios.built_in()) == CORE
    assert "did you mean pytest-pass?" in te("ab", "scenarios", "pytest-pas", status=1).stderr


def test_what_leaves_the_folder_runs_only_on_request(te, tmp_path, monkeypatch):
    (tmp_path / "docker").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    text = te("ab", "scenarios", "--all").stdout
    assert text.count("  not run") == 26
    assert "docker-build: it uses the Docker daemon" in text
    assert "git-log: git is not installed" in text


# The scenarios whose tools scripts/test installs.
@pytest.mark.parametrize(
    ("name", "fails", "shown"),
    [
        ("git-status-dirty", False, "Untracked files"),
        ("git-diff-large", False, "+honey in packs of 40"),
        ("git-log", False, "by 6 cents"),
        ("git-push-ok", False, "main -> main"),
        ("git-push-rejected", True, "[rejected]"),
        ("git-commit", False, "8 files changed"),
        ("git-pull", False, "Fast-forward"),
        ("npm-test-pass", False, "pass 30"),
        ("npm-test-fail", True, "fail 2"),
        ("npm-build", False, "built in"),
        ("ruff-errors", True, "F821"),
        ("ruff-clean", False, "All checks passed"),
        ("pip-install", False, "Successfully installed basket"),
        ("curl-verbose", False, "200 OK"),
    ],
)
def test_a_fixture_gives_what_its_name_says(sealed, name, fails, shown):
    (scenario,) = scenarios.named((name,))
    job = scenario.job()
    with workspace(job) as place:
        assert place.shell(job.setup).exit_code == 0
        ended = place.shell(scenario.command)
    assert (bool(ended.exit_code), shown in ended.stdout.decode()) == (fails, True)
    # pip asks rustc for its version, which makes rustup's folder.
    assert {path.name for path in (sealed / "home").iterdir()} <= {".claude", ".rustup"}


def test_a_long_test_run_of_unknown_size_before_is_no_pass():
    compared = compare(session(("pytest -x", PASSED)), session(("pytest -v", PASSED)))
    assert compared.verdict() == ("NO VERDICT", "nothing tells the size of pytest before")


def test_a_file_that_is_not_named_like_a_transcript_is_refused(te, tmp_path):
    (path := tmp_path / "session.txt").touch()
    assert "must end in .jsonl" in te("ab", "pair", path, path, status=1).stderr

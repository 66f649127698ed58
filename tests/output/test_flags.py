"""A flag that a filter does not know is a request for what the command prints."""

import subprocess

import pytest

from tests.output.corpora import BY_ID, NAMES_A_REPORTER, decide
from tokeneconomizer.output import filters, flags
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell.command import parse

LOSSLESS = {"json", "listing"}


def test_every_filter_that_drops_lines_has_its_flags():
    assert set(flags.BY_FILTER) == set(filters.FILTERS) - LOSSLESS


@pytest.mark.parametrize("scenario", NAMES_A_REPORTER, ids=lambda scenario: scenario.id)
def test_a_reporter_that_is_named_passes_whole(scenario):
    assert decide(scenario).text is None


@pytest.mark.parametrize(
    ("name", "known", "unknown"),
    [
        ("mocha-spec", "mocha -R dot", "mocha -R spec"),
        ("mocha-spec", "mocha --reporter dot -bt 50", "mocha --slow 0"),
        ("vitest-verbose", "vitest --reporter=dot", "vitest --reporter verbose"),
        ("vitest-verbose", "pnpm -r test -- --run", "pnpm -r test -- --reporter=tree"),
        ("vitest-verbose", "make -j4 test ARGS=--run", "make test ARGS='--run --reporter=tree'"),
        ("vitest-verbose", "vitest run; make lint", "vitest run --reporter=tree; make lint"),
        ("vitest-verbose", "npm run test:unit", "npm run test:verbose"),
        ("ticks-pass", "make lint; npm test", "jest --verbose; npm test"),
        ("pytest-fail", "pytest -xvn4 -k 'a or -b'", "pytest -xvZ"),
        ("pytest-fail", "pytest --tb=short", "pytest --tb=long"),
        ("pytest-fail", "PYTEST_ADDOPTS=-x pytest", "PYTEST_ADDOPTS=--full-trace pytest"),
        ("pytest-fail", "make test args=-x", "make test py3_args=--tb=long"),
        ("pytest-fail", "pytest -o addopts=", "pytest -o addopts=--tb=long"),
        ("pytest-fail", "export CI=1; pytest", "export PYTEST_ADDOPTS=--tb=long; pytest"),
        ("pytest-fail", "git diff --new-flag && pytest", "git diff && pytest --new-flag"),
        ("cargo-test-fail", "RUST_BACKTRACE=1 cargo test", "RUST_BACKTRACE=full cargo test"),
        ("go-test-pass-v", "go test -v -count=1 -run X", "go test -v -x"),
        ("make", "make -j4 CFLAGS=-O2", "make V=1"),
        ("make", "make -sC src", "VERBOSE=1 make"),
        ("git-log", "git log -25 --no-merges", "git log --parents"),
        ("git-pull-many", "git commit -m '--all of it'", "git commit -m x --verbose"),
        ("git-diff-head", "git -c color.ui=never diff", "git -c diff.context=2 diff"),
        ("git-diff-head", "git -C app diff -M", "git diff -pU2"),
        ("git-diff-head", "git diff HEAD", "GIT_DIFF_OPTS=-u2 git diff"),
        ("git-diff-head", "git diff a; git diff b", "git diff --full-index a; git diff b"),
        ("git-diff-head", "git log -p; git diff", "git log -p --word-diff; git diff"),
        ("json-big-curl", "./dump --json", "./dump --json --indent 2"),
        ("fault-time-gap", "docker logs --tail 99 web", "docker logs --timestamps web"),
    ],
)
def test_only_a_known_flag_leaves_the_filter_on(name, known, unknown):
    plain, asked = (decide(BY_ID[name], command=command) for command in (known, unknown))
    assert plain.text
    assert asked.text is None or asked.filter == "logs" != plain.filter  # colour and progress go


@pytest.mark.parametrize(
    ("setting", "changed"),
    [
        ("diff.context=4", range(0, 400, 20)),
        ("diff.context=9", [0]),
        ("diff.context=9", [399]),
        ("diff.interHunkContext=9", range(0, 400, 12)),
    ],
)
def test_context_that_a_setting_asks_for_stays(tmp_path, setting, changed):
    lines = [f"line {n} {'of text ' * 150}\n" for n in range(400)]
    (tmp_path / "a").write_text("".join(lines))
    (tmp_path / "b").write_text(
        "".join("new\n" if n in changed else x for n, x in enumerate(lines))
    )

    def is_trimmed(*options):
        words = ["git", *options, "diff", "--no-index", "a", "b"]
        diff = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout
        return filters.load("git-diff").shorten(Run(parse("git diff").main, diff, 0)) is not None

    assert (is_trimmed(), is_trimmed("-c", setting)) == (True, False)

"""Exact forms, and cases that the corpora lack."""

import difflib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokeneconomizer.output import filters
from tokeneconomizer.output.run import Run
from tokeneconomizer.output.shell.command import parse
from tokeneconomizer.output.terminal import as_shown


def shorten(name, command, output, exit_code=0):
    return filters.load(name).shorten(Run(parse(command).main, output, exit_code))


def test_an_everyday_git_status(decide):
    output = (
        "On branch main\nChanges not staged for commit:\n"
        '  (use "git add <file>..." to update what will be committed)\n'
        '  (use "git restore <file>..." to discard changes in working directory)\n'
        "\tmodified:   a.py\n\tmodified:   b.py\n\tmodified:   c, d.py\n\n"
        'no changes added to commit (use "git add" and/or "git commit -a")\n'
    )
    assert decide("git status", output).text == (
        "On branch main\nChanges not staged for commit:\n"
        "  modified: a.py, b.py\n  modified: c, d.py\n[Left out: hints. Original: /o.txt]\n"
    )


def test_a_printed_summary_is_not_the_verdict_of_a_run_that_broke_off():
    output = "== test session starts ==\ncollected 9 items\n\na.py .\n== 5 passed in 0.01s ==\n"
    assert shorten("pytest", "pytest -s", output) is None


def test_a_long_run_that_crashed_keeps_the_crash(decide):
    passes = "a.py::test_it PASSED [ 9%]\n" * 2_000
    output = f"== test session starts ==\ncollected 2001 items\n\n{passes}a.py::test_last Killed"
    assert decide("pytest -v", output, 137).text.startswith("a.py::test_last Killed\n[Left out")


def test_what_a_test_prints_is_not_taken_for_the_header():
    output = "== test session starts ==\ncollected 1 item\n\ntimeout: 30\n.\n1 passed in 0.1s\n"
    assert shorten("pytest", "pytest -s", output).text == "timeout: 30\n1 passed in 0.1s"


def test_runs_of_no_tests_are_not_passes():
    cargo = "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out"
    for name, command, output in [
        ("pytest", "pytest", "== no tests ran in 0.01s =="),
        ("pytest", "pytest", "== 3 skipped in 0.01s =="),
        ("unittest", "python -m unittest", "Ran 0 tests in 0.000s\n\nOK"),
        ("cargo", "cargo test", f"running 0 tests\n{cargo}"),
        ("go", "go test", "ok  \ta/b\t0.002s [no tests to run]"),
        ("mocha", "mocha", "\n  0 passing (1ms)"),
        ("node-test", "node --test", "# tests 0\n# pass 0\n# fail 0"),
    ]:
        assert not shorten(name, command, output).all_passed, name


def test_findings_are_grouped_by_rule():
    output = (
        "a.py:1:8: F401 [*] `os` imported but unused\na.py:9:1: E722 Do not use bare `except`\n"
        "b.py:1:8: F401 [*] `os` imported but unused\nb.py:2:8: F401 [*] `re` imported but unused\n"
        "Found 4 errors.\n"
    )
    assert shorten("ruff", "ruff check", output, 1).text == (
        "F401 [*]:\n  `os` imported but unused @ a.py:1:8, b.py:1:8\n"
        "  `re` imported but unused @ b.py:2:8\nE722: Do not use bare `except` @ a.py:9:1\n"
        "Found 4 errors."
    )


def test_a_message_that_progress_overwrote_stays():
    raw = "\r 1%\rsaved a.png\r 2% error: b.png\r 3%\r\x1b[32m100%\x1b[0m\r\n"
    assert as_shown(raw) == ("saved a.png\n 2% error: b.png\n100%\n", True)


def test_json_numbers_strings_and_repeated_keys_are_untouched(decide):
    item = '{"a": 1.10, "a": 1e400, "b": "x  \\" \\u00e9 \u2028 y", "c": 12345678901234567890}'
    text = decide("gh api x", "[\n" + ",\n".join([f"    {item}"] * 40) + "\n]").text
    tight = item.replace(": ", ":").replace(", ", ",")
    assert text == f"[{','.join([tight] * 40)}]"


def test_indented_json_lines_are_not_joined(decide):
    rows = ['{"id": 1,   "name": "a"}'] * 100
    assert decide("./dump", "[\n  " + ",\n  ".join(rows) + "\n]\n").filter == "json"
    assert decide("./dump", "\n  ".join(rows) + "\n").text is None


@pytest.mark.parametrize("row", ["sensor=3 temp={}.5", "customer 7 owes {} EUR", "cpu at {} load"])
def test_data_with_a_time_is_no_log(decide, row):
    output = "".join(f"2026-03-01 10:00:{n:02} {row.format(20 + n % 13)}\n" for n in range(60))
    assert decide("./report", output).text is None


def test_eslint_keeps_the_path_that_the_project_uses():
    output = "/home/dev/shop/src/ui/cart/Row.js\n  1:5  error  Unexpected var  no-var\n"
    assert "@ src/ui/cart/Row.js:1:5" in shorten("eslint", "eslint .", output, 1).text


def test_one_new_version_in_a_lock_file_stays(decide):
    context = [f' checksum = "{"a" * 200}"'] * 3
    hunk = ["@@ -1,7 +1,7 @@", *context, '-version = "1.0.1"', '+version = "1.0.2"', *context]
    output = "\n".join(["diff --git a/Cargo.lock b/Cargo.lock", *hunk])
    assert decide("git diff", output).text is None


def test_similar_errors_all_stay(decide):
    output = "".join(f"10:00:00 ERROR order {n} was refused\n" for n in range(200))
    assert decide("./serve", output).text is None


@given(
    st.sets(st.integers(0, 199), min_size=1, max_size=30), st.sets(st.integers(0, 199), max_size=9)
)
def test_a_trimmed_diff_has_true_line_numbers(changed, removed):
    old = [f"line {n} of a file whose lines are long enough" for n in range(200)]
    new = [f"-- {n}" if n in changed else line for n, line in enumerate(old) if n not in removed]
    patch = difflib.unified_diff(old, new, "a/f", "b/f", lineterm="")
    text = shorten(
        "git-diff", "git diff", "\n".join(["x" * 4_000, "diff --git a/f b/f", *patch])
    ).text
    rebuilt, at = [], 0
    for line in text.split("\n")[2:]:
        if heading := re.match(r"@@ -(\d+),\d+ \+(\d+),", line):
            rebuilt += old[at : int(heading[1]) - 1]
            at = int(heading[1]) - 1
            assert len(rebuilt) == int(heading[2]) - 1
            continue
        if line[0] != "+":
            assert old[at] == line[1:]
            at += 1
        if line[0] != "-":
            rebuilt.append(line[1:])
    assert rebuilt + old[at:] == new


FOLDERS = st.sampled_from(["src/package/core/", "src/package/a b/", "src/package/", "src/v-1-x/"])
NAMES = st.sampled_from(["alpha.py", "beta gamma.py", "delta-2-x.txt", "Makefile"])
FILES = st.lists(st.tuples(FOLDERS, NAMES), min_size=8, max_size=20)


@given(FILES)
def test_search_hits_can_be_rebuilt(files):
    lines = [f"{a}{b}{s}{n}{s}  x = y: -{n}" for a, b in files for n, s in enumerate("-::-" * 4)]
    short = shorten("listing", "grep -rnC1 x", "\n".join(lines))
    shown = short.text.split("\n")[1:] if short else lines
    rebuilt, file = [], None
    for line, below in zip(shown, [*shown[1:], "end"], strict=True):
        if line[0] in ":-":
            rebuilt.append(file + line)
        elif below[0] in ":-":
            file = line
        else:
            rebuilt.append(line)
    assert rebuilt == lines


@given(FILES)
def test_paths_can_be_rebuilt(files):
    lines = [f"{folder}{n}{name}" for folder, name in files for n in range(16)]
    heading, *shown = shorten("listing", "find src", "\n".join(lines)).text.split("\n")
    rebuilt, folder = [], None
    for line in shown:
        line = line.replace("*", heading.partition("* is ")[2][:-1])
        if line.startswith("  "):
            rebuilt.append(folder + line[2:])
        else:
            folder, _, names = line.partition(":")
            rebuilt += [folder + name for name in names.split()]
    assert rebuilt == lines

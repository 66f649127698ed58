"""Counts and commands stay with what they belong to. test_foreign_lines.py holds the rule."""

import pytest

from tests.output.corpora import BY_ID

CARGO = "test result: ok. {} passed; 0 failed; 0 ignored; 0 measured; 0 filtered out"
FLAGS = "-Wall -O2 -Iinclude -DNDEBUG -fstack-protector-strong"


def repeated(form, count):
    return "".join(form.format(n) + "\n" for n in range(count))


@pytest.mark.parametrize(
    ("run", "counted"),
    [
        (lambda n: repeated("ok  \tshop/part{}\t0.1s", n), "{} packages ok"),
        (
            lambda n: f"running {n} tests\n{repeated('test a{} ... ok', n)}{CARGO.format(n)}\n",
            "ok. {} passed",
        ),
        (
            lambda n: (
                f"{repeated('Cart > adds{} PASSED', n)}BUILD SUCCESSFUL in 1s\n1 actionable task\n"
            ),
            "{} PASSED",
        ),
        (
            lambda n: (
                repeated("test_{} (a.B) ... skipped 'no db'", n)
                + f"{'-' * 70}\nRan {n} tests in 0.1s\n\nOK\n"
            ),
            "{} skipped 'no db'",
        ),
        (
            lambda n: repeated("a.py::test_{} SKIPPED (no db) [ 9%]", n) + f"{n} skipped in 0.1s\n",
            "{} SKIPPED (no db)",
        ),
    ],
)
def test_a_count_stays_under_its_own_heading(decide, run, counted):
    api, web = decide("make test", f"== api\n{run(21)}== web\n{run(34)}").text.split("== web")
    assert counted.format(21) in api
    assert counted.format(34) in web


def test_failures_are_named_from_their_own_run(decide):
    def run(package, summary):
        blocks = repeated("____ test_{} ____\n>   pay()\nE   KeyError: 'rate'", 9)
        listed = repeated(f"FAILED {package}/a.py::test_{{}} - KeyError", 9)
        return f"=== FAILURES ===\n{blocks}=== short test summary info ===\n{listed}{summary}\n"

    output = f"{run('api', '9 failed in 0.1s')}== web\n{run('web', '9 failed in 0.2s')}"
    api, web = decide("make test", output, 2).text.split("== web")
    assert (api.count("api/a.py::"), web.count("web/a.py::"), web.count("api/")) == (9, 9, 0)


def test_no_failure_moves_past_anothers_print(decide):
    block = "____ test_{} ____\n>   pay()\nE   KeyError: 'rate'"
    printed = "____ test_odd ____\n>   pay()\nE   OSError\n--- Captured stdout call ---\nzulu\n"
    blocks = repeated(block, 30) + printed + block.format("last").replace("____", "_" * 20)
    text = decide("pytest -q", f"=== FAILURES ===\n{blocks}\n32 failed in 0.1s\n", 1).text
    assert text.index("test_29") < text.index("zulu") < text.index("test_last")


def test_a_heading_is_no_part_of_gos_message(decide):
    finding = "a.go:{}:1: too many arguments in call to total\n\thave (int)\n\twant ()"
    output = f"{repeated(finding, 9)}\tzulu\n{repeated(finding, 3)}"
    _, second = decide("go build ./...", output, 1).text.split("\tzulu\n")
    assert "@ a.go:0:1, a.go:1:1, a.go:2:1\n    have (int)\n" in second


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("eslint-many", "In /home/dev/"),
        ("ruff-errors", "help: "),
        ("gh-run-watch", "Triggered via"),
    ],
)
def test_what_is_said_once_is_said_for_each_run(decide, name, said):
    command, output = BY_ID[name].command, BY_ID[name].output
    parts = decide(command, f"{output}\n== zulu\n{output}").text.split("== zulu")
    assert [said in part for part in parts] == [True, True]


def test_a_step_that_hung_stays_though_a_later_run_completes_it(decide):
    done = BY_ID["terraform-apply"].output
    hung = done.replace("hive[2]: Creation complete", "hive[2]: Broke off")
    assert "hive[2]: Creating..." in decide("terraform apply", hung + done).text


def test_the_first_of_several_scripts_keeps_its_name(decide):
    run = BY_ID["vitest-pass"].output
    text = decide("npm test --workspaces", run + run.replace("todo-web@", "todo-api@")).text
    assert "> todo-web@0.1.0 test" in text and "> todo-api@0.1.0 test" in text


def compiles(name, flags=FLAGS):
    return f"gcc {flags} -c src/{name}.c -o build/{name}.o\n"


@pytest.mark.parametrize(
    "error",
    [
        "src/old.c:1:10: fatal error: shop.h: No such file or directory",
        "In file included from src/old.c:1:\nshop.h:3:1: error: unknown type name 'money'",
        "cc1: out of memory\nmake: *** [Makefile:6: build/old.o] Error 1",
        "/usr/bin/ld: build/old.o: undefined reference to `total'",
    ],
)
@pytest.mark.parametrize(
    "step", [compiles, lambda name: f"[ 10%] Building C object CMakeFiles/shop.dir/{name}.c.o\n"]
)
def test_the_step_that_failed_stays_though_others_started_since(decide, step, error):
    names = [*(f"part{n}" for n in range(20)), "old", "later", "last"]
    text = decide("make -j4", "".join(map(step, names)) + error, 2).text
    assert step("old") in text
    assert step("later") not in text


def test_no_other_command_stands_above_the_error(decide):
    error = "src/old.c:1:10: fatal error: shop.h: No such file or directory\n"
    others = "".join(compiles(f"part{n}") for n in range(9))
    failed = compiles("old", "-std=c89")
    verdict = "make: Target 'all' not remade because of errors.\n"
    text = decide("make -kj4", others + failed + others + error + others + verdict, 2).text
    assert text.startswith(failed + error + verdict)


def test_a_step_stays_above_an_error_that_names_no_file(decide):
    output = "".join(compiles(f"part{n}") for n in range(20)) + "cc1: internal compiler error\n"
    assert compiles("part19") + "cc1: internal" in decide("make", output, 2).text


def test_a_warning_stands_below_the_flags_that_it_came_from(decide):
    warning = "src/b.c:1:1: warning: no newline\n"
    steps = [compiles(f"part{n}") for n in range(20)] + [compiles(x, "-std=c89") for x in "ab"]
    text = decide("make", "".join(steps) + warning).text
    assert text.startswith(compiles("part0") + compiles("a", "-std=c89") + warning)

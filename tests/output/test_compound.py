"""Lines with several steps: each tool's report is shortened, and nothing beside it is touched."""

import pytest

from tests.output.corpora import BY_ID
from tokeneconomizer.claude import tool_results
from tokeneconomizer.output import gate
from tokeneconomizer.output.decision import Options

HEADER = "=== test session starts ===\nplatform linux -- Python 3.12.1\ncollected 900 items\n\n"
PASSING = BY_ID["blind-pytest-v"].output
GO = BY_ID["go-test-pass-v"].output
FILE = "first \n\n\n\tb.py::test_x PASSED [ 9%]\r\n....\n  ✓ done\n--- PASS: TestX (0.00s)\nlast\n"
DIFF = "--- want\n+++ got\n@@ -1,4 +1,4 @@\n a\r\n \n-  ✓ b\n+  ✓ b \n   ✓ c\n"
REPORTS = {
    "pytest -v": PASSING,
    "go test -v ./...": GO,
    "npx vitest run": BY_ID["vitest-verbose"].output,
    **{
        BY_ID[name].command: BY_ID[name].output
        for name in ("cargo-test-fail", "unittest-pass", "blind-jest-files")
    },
}


def one_cause(names):
    passes = "".join(f"t/test_a.py::test_ok[{n}] PASSED [ 9%]\n" for n in range(900 - len(names)))
    blocks = "".join(
        f"____ {name} ____\n\ncart = <Cart at 0x7f00{n:08x}>\n\n    def {name}(cart):\n"
        f">       cart.total({n})\n\nt/test_a.py:{n}: \n_ _ _ _ _\n\n>       return self.rate\n"
        "E       AttributeError: 'Cart' object has no attribute 'rate'\n\n"
        "cart.py:9: AttributeError\n"
        for n, name in enumerate(names)
    )
    listed = "".join(f"FAILED t/test_a.py::{name} - AttributeError: ...\n" for name in names)
    return (
        f"{HEADER}{passes}=== FAILURES ===\n{blocks}=== short test summary info ===\n{listed}"
        f"=== {len(names)} failed, {900 - len(names)} passed in 3.00s ===\n"
    )


@pytest.mark.parametrize(
    "line",
    [
        "sed -i 's/a/b/' cart.py && pytest -v",
        "sed -i.bak -e 's/a/b/' cart.py; pytest -v",
        "perl -pi -e 's/a/b/' cart.py && pytest -v",
        "cat > cart.py <<'END'\nx = 1\nEND\npytest -v",
        "python3 - <<'END'\nopen('cart.py', 'w').write('x')\nprint('done')\nEND\npytest -v 2>&1",
        "git stash -q && ruff check . && pytest -v; git stash pop -q",
        "cat cart.py && pytest -v",
        "grep -n rate cart.py; pytest -v",
        "pytest -v 2>&1 | grep -v SKIPPED | head -9000",
        "for n in 1; do pytest -v; done",
    ],
)
def test_a_long_failure_arrives_short_with_its_error_and_every_name(decide, line):
    names = [f"test_case_{n}" for n in range(108)]
    text = decide(line, one_cause(names), 1).text
    assert len(text) < 3_000
    assert text.count("no attribute 'rate'") == 1
    assert "cart.py:9" in text and "108 failed, 792 passed" in text and "/o.txt" in text
    assert set(names) <= set(text.split())


def test_900_cases_of_one_test_are_named_by_their_range(decide):
    text = decide("pytest -v", one_cause([f"test_a[{n}]" for n in range(900)]), 1).text
    assert "t/test_a.py:: test_a[0 to 899]" in text


def test_another_cause_among_many_is_told_in_full(decide):
    output = one_cause([f"test_{n}" for n in range(50)])
    start = output.index("____ test_25 ")
    output = output[:start] + output[start:].replace("'rate'", "'currency'", 1)
    text = decide("pytest -v", output, 1).text
    assert "'currency'" in text and "These 49 " in text


def test_gos_failures_with_one_cause_keep_their_names_and_places(decide):
    failures = (
        f"=== RUN   Test{n}\n    a_test.go:{n}: dial tcp: refused\n        {'why ' * 30}\n"
        f"--- FAIL: Test{n} (0.00s)\n"
        for n in range(40)
    )
    text = decide("go test -v", f"{''.join(failures)}FAIL\nFAIL\tshop\t0.1s\n", 1).text
    assert all(f"FAIL: Test{n} " in text and f"a_test.go:{n}:" in text for n in range(40))


@pytest.mark.parametrize("tool", REPORTS)
def test_a_file_beside_a_report_is_never_changed(decide, tool):
    report = REPORTS[tool]
    for line, output in [
        (f"cat a.txt && {tool}", FILE + report),
        (f"{tool}; sed -n 1,9p a.txt", report + FILE),
        (f"{tool}; python -c 'print(open(1).read())'; {tool}", report + FILE + report),
        (f"cat old.txt; {tool}", report + report),
        (f"{tool} > log; cat log", report),
        (f"bash -c '{tool}' > log; cat log", report),
    ]:
        text = decide(line, output).text or output
        assert FILE in text if FILE in output else text == output, line


@pytest.mark.parametrize("tool", REPORTS)
def test_an_echo_parts_a_file_from_a_report(decide, tool):
    output = f"{FILE}== tests ==\n{REPORTS[tool]}== again ==\n{FILE}"
    text = decide(f"cat a; echo '== tests =='; {tool}; echo '== again =='; cat a", output).text
    assert text.startswith(f"{FILE}== tests ==\n") and f"== again ==\n{FILE}" in text


@pytest.mark.parametrize("tool", REPORTS)
def test_hits_and_diffs_beside_a_report_are_never_changed(decide, tool):
    hits = "a.py:1:  ✓ x \na.py-2-\n--\na.py:9:\x1b[1m10:00:00 INFO ok\n"
    assert decide(f"grep -rnA1 x . && {tool}", hits + REPORTS[tool]).text.startswith(hits)
    assert hits in decide(f"{tool}; rg -n x", REPORTS[tool] + hits).text
    assert DIFF in decide("make check", REPORTS[tool] + DIFF + REPORTS[tool], 2).text


@pytest.mark.parametrize("tool", REPORTS)
def test_a_later_step_of_a_task_is_not_taken_for_the_tool(decide, tool):
    later = FILE.replace("\r", "").replace("\t", "")
    assert later in decide("make check", REPORTS[tool] + later, 2).text


def test_each_tool_of_a_line_has_its_filter(decide):
    verdict = decide("go test -v ./... && pytest -v", GO + PASSING)
    assert verdict.filter == "go+pytest" and len(verdict.text) < 300 and verdict.needs_original


def test_a_search_picks_the_lines_that_are_wanted(decide):
    assert decide("pytest -v | grep -E 'PASSED|passed'", PASSING).reason == "verbatim"


def test_a_users_filter_keeps_the_built_in_one_off_and_drops_no_other_steps_lines():
    result = tool_results.of_shell("sed -i s/a/b/ x && pytest -v", PASSING, 0, "/o")
    assert gate.judge(result, Options(), "/o").text
    mine = Options(rules=(("mine", {"match": "^pytest", "keep": ["passed"]}),))
    assert gate.judge(result, mine, "/o").text is None


def test_one_nul_does_not_make_output_binary(decide):
    assert decide("pytest -v", PASSING.replace("test_", "test_\0", 1)).filter == "pytest"


def test_a_long_failure_that_no_filter_knows_keeps_its_last_step(decide):
    output = FILE + "".join(f"odd thing {n}\n" for n in range(3_000)) + "boom: no such table\n"
    text = decide("cat a.txt && ./migrate", output, 1).text
    assert text.startswith(FILE) and "boom: no such table" in text and "the middle" in text


def test_failing_names_outlast_a_cut_of_the_middle(decide):
    failures = (f"--- FAIL: Test{n} (0.00s)\n    a.go:1: {f'{n} ' * 60}\n" for n in range(200))
    text = decide("go test", f"{''.join(failures)}FAIL\tshop\t0.1s\n", 1).text
    assert "[...]" in text and all(f"Test{n}," in text for n in range(199))

"""Facts that a shorter form once lost or bent: colour, a change's function, what did not pass."""

import subprocess

import pytest

from tests.output.corpora import BY_ID

PASSES = "".join(f"=== RUN   TestSum{n}\n--- PASS: TestSum{n} (0.00s)\n" for n in range(20))
PACKAGES = "".join(f"ok  \texample.com/shop/part{n}\t0.1s\n" for n in range(20))


@pytest.mark.parametrize(
    "said",
    [
        "Not equal: 5\x1b[41m2\x1b[0m\x1b[42m3\x1b[0m0",
        "got \x1b[38;2;1;2;3m~\x1b[0m, want \x1b[38;2;1;2;4m~\x1b[0m",
    ],
)
def test_colour_that_is_the_difference_stays(decide, said):
    failure = f"--- FAIL: TestShade (0.00s)\n    a_test.go:9: {said}\nFAIL\nFAIL\tshop\t0.1s\n"
    assert said in decide("go test -v .", PASSES + failure, 1).text


def test_what_a_renderer_draws_passes_whole(decide):
    assert (
        decide("./prompt print", "\x1b[48;5;24m ~/src \x1b[0m\x1b[31m>\x1b[0m\n" * 60).text is None
    )


def test_an_unknown_programs_colour_goes_only_with_a_note(decide):
    states = "".join(f"\x1b[3{1 if n == 7 else 2}mnode-{n}\x1b[0m\n" for n in range(60))
    assert decide("./states", states).text.endswith("[Left out: escape codes. Original: /o.txt]\n")


def test_a_hunk_names_the_function_that_git_would_name(decide, tmp_path):
    source = "".join(
        f"func sum{n}() int {{\n\tx := first(of, all, those, that, came)\n\treturn x + {n}\n}}\n\n"
        for n in range(400)
    )
    (tmp_path / "a").write_text(source)
    (tmp_path / "b").write_text(source.replace("5\n}", "6\n}"))

    def diff(*options):
        words = ["git", "diff", "--no-index", *options, "a", "b"]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout

    def headings(text):
        return [line for line in text.split("\n") if line.startswith("@@")]

    assert headings(decide("git diff", diff()).text) == headings(diff("-U1")) != []


@pytest.mark.parametrize(
    "form", ["?   \t{}\t[no test files]\n", "ok  \t{}\t0.1s [no tests to run]\n"]
)
def test_a_package_in_which_nothing_ran_is_named_or_noted(decide, form):
    few = decide("go test ./...", PACKAGES + form.format("shop/new"))
    assert "shop/new" in few.text
    assert not few.needs_original
    many = "".join(form.format(f"shop/new{n}") for n in range(9))
    assert decide("go test ./...", PACKAGES + many).needs_original


def test_cached_packages_are_counted(decide):
    text = decide("go test ./...", PACKAGES.replace("0.1s", "(cached)", 7)).text
    assert text == "20 packages ok, 7 of them cached, the slowest in 0.1s\n"


def test_a_linters_excerpt_stays_below_its_finding(decide):
    output = "".join(f"shop/cart.go:{n}:1: result is unused\nfunc add{n}() {{\n" for n in range(30))
    assert decide("go vet ./...", output, 1).text is None


def test_a_print_like_a_pass_stays_in_nodes_report(decide):
    ticks = "".join(f"✔ adds {n} (0.1ms)\n" for n in range(30))
    totals = "ℹ tests 30\nℹ suites 0\nℹ pass 30\nℹ fail 0\nℹ duration_ms 9\n"
    assert "ok 5 - saved" in decide("node --test", f"ok 5 - saved\n{ticks}{totals}").text
    assert decide("node --test", f"✔ saved (3ms)\n{ticks}{totals}").text is None


@pytest.mark.parametrize(
    "line",
    [
        " ✓ b.test.ts (3 tests | 1 skipped) 2ms",
        " ✓ b.test.ts > saves 9ms (retry x2)",
        " ✓ b.test.ts (3 tests) 2ms 41 MB heap used",
    ],
)
def test_vitest_keeps_a_pass_that_says_more(decide, line):
    files = "".join(f" ✓ a{n}.test.ts (3 tests) 2ms\n" for n in range(20))
    output = f"{files}{line}\n\n Test Files  21 passed (21)\n      Tests  63 passed (63)\n"
    assert line in decide("vitest run", output).text


def test_jest_keeps_heap_sizes_and_the_pattern_that_it_ran(decide):
    heap = "PASS many/component9.test.js (41 MB heap size)"
    output = BY_ID["blind-jest-files"].output.replace("PASS many/component9.test.js", heap)
    text = decide("jest many/ --logHeapUsage", output).text
    assert heap in text
    assert "matching many/" in text


def test_the_place_of_a_skip_goes_only_with_a_note(decide):
    files = "".join(f"tests/test_part{n}.py ..........  [ 50%]\n" for n in range(20))
    output = f"{files}tests/test_db.py s  [100%]\n200 passed, 1 skipped in 0.30s\n"
    assert decide("pytest", output).needs_original


@pytest.mark.parametrize("count", [6, 200])
def test_maven_tells_each_cause_once_and_names_every_test(decide, count):
    errors = [(f"case{n}", "no pool") for n in range(count)] + [("odd", "disk full")]
    frames = "".join(f"\tat shop.Pool.step{n}(Pool.java:{n})\n" for n in range(8))
    traces = "".join(
        f"[ERROR] shop.CartTest.{name} -- Time elapsed: 0.1 s <<< ERROR!\n"
        f"java.lang.IllegalStateException: {said}\n{frames}\n"
        for name, said in errors
    )
    listed = "".join(
        f"[ERROR]   CartTest.{name}:9 » IllegalState {said}\n" for name, said in errors
    )
    output = f"{traces}[INFO] Results:\n[ERROR] Errors: \n{listed}[INFO] BUILD FAILURE\n"
    text = decide("mvn test", output, 1).text
    assert [text.count(f"Exception: {said}\n") for said in ("no pool", "disk full")] == [1, 1]
    assert all(f"{name}:9" in text for name, _ in errors)
    without_results = decide("mvn test", f"{traces}[INFO] BUILD FAILURE\n", 1)
    assert "traces" not in (without_results.text or "")


@pytest.mark.parametrize(
    ("name", "duration"),
    [
        ("go-test-pass-v", "the slowest in 0.019s"),
        ("blind-go-pass", "example.com/ferry/route\t0.034s"),
        ("cargo-test-suites", "finished in 0.17s + 0.00s + 0.00s"),
        ("ctest-pass", "Total Test time (real) =   0.09 sec"),
        ("vitest-pass", "Duration 5.26s"),
        ("blind-jest-files", "Time: 3.229 s"),
        ("node-tap-pass", "# duration_ms 420.3"),
        ("phpunit-pass, configured", "Time: 00:00."),
    ],
)
def test_a_passing_run_keeps_its_duration(decide, name, duration):
    verdict = decide(BY_ID[name].command, BY_ID[name].output)
    assert duration in verdict.text
    assert not verdict.needs_original


def test_a_print_like_vitests_duration_stays_whole(decide):
    printed = "stdout | a.test.ts > times\n  Duration  3 days of leave\n\n"
    output = BY_ID["vitest-pass"].output.replace(" Test Files", f"{printed} Test Files")
    assert "  Duration  3 days of leave\n" in decide("vitest run", output).text


def test_a_slow_package_keeps_its_line(decide):
    text = decide("go test ./...", PACKAGES.replace("part7\t0.1s", "part7\t12.5s")).text
    assert (
        text == "ok  \texample.com/shop/part7\t12.5s\n19 packages ok besides, the slowest in 0.1s\n"
    )


@pytest.mark.parametrize(
    ("name", "quick", "slow"),
    [
        ("go-test-pass-v", "(0.00s)", "(4.20s)"),
        ("ctest-pass", "0.00 sec", "6.01 sec"),
        ("vitest-pass", "tests) 5ms", "tests) 1500ms"),
        ("node-tap-pass", "duration_ms: ", "duration_ms: 999"),
    ],
)
def test_a_slow_tests_time_goes_only_with_a_note(decide, name, quick, slow):
    verdict = decide(BY_ID[name].command, BY_ID[name].output.replace(quick, slow, 1))
    assert "times of a second or more. Original: /o.txt]" in verdict.text

"""Each way in which a shorter form could mislead, on other inputs than corpus/faults.jsonl has."""

import json

import pytest

from tests.output.corpora import BY_ID

PRETTY = json.dumps({f"key{n}": {"value": n} for n in range(99)}, indent=2)


def log(message, count=60, level="INFO", every=1):
    stamps = (f"2026-03-01 10:{n * every // 60:02}:{n * every % 60:02}" for n in range(count))
    return [f"{stamp} {level} {message(n)}" for n, stamp in enumerate(stamps)]


def shown(decide, command, lines, exit_code=0):
    output = lines if isinstance(lines, str) else "\n".join(lines) + "\n"
    verdict = decide(command, output, exit_code)
    assert verdict.fault is None
    return verdict.text or output


@pytest.mark.parametrize(
    ("form", "usual", "odd"),
    [
        ("task {n} ended rc={}", "0", "137"),
        ("task {n} ended with exit code {}", "0", "-1"),
        ("GET /item/{n} -> {} in 4ms", "200", "502"),
        ("replica {n} answered in {}", "12ms", "12s"),
        ("replica {n} answered in {}ms", "40", "90"),
        ("batch {n} wrote {} rows", "1000", "0"),
        ("node {n} runs version {}", "v2.4.1", "v2.3.9"),
        ("node {n} is {}", "up", "down"),
    ],
)
@pytest.mark.parametrize("odd_rows", [{30}, set(range(21, 40, 2)), set(range(31, 40))])
def test_a_fold_keeps_every_line_that_differs(decide, form, usual, odd, odd_rows):
    lines = log(lambda n: form.format(odd if n in odd_rows else usual, n=n), 90)
    text = shown(decide, "./serve", lines)
    assert "similar lines]" in text
    assert [lines[n] for n in odd_rows if lines[n] not in text] == []


@pytest.mark.parametrize(
    "message",
    [
        lambda n: f"queue holds {900 + n * 37 % 99} jobs",
        lambda n: f"depth {n} has score {900 - (n - 30) ** 2}",
        lambda n: f"depth {n} has score 0.{100 + n}",
        lambda n: f"request {n} took {12 + n % 2}ms",
        lambda n: f"shipped parcel {n * 2654435761 % 2**32:x} today",
        lambda n: f"worker {n % 4} took a job",
        lambda n: f"the pump is {'on' if n % 7 else 'off'} now",
    ],
)
def test_lines_that_differ_in_more_than_a_time_or_a_steady_count_all_stay(decide, message):
    assert decide("./serve", "\n".join(log(message))).text is None


@pytest.mark.parametrize("start", ["web-{n} | 10:00:00 INFO", "2026-03-{n:02} 10:00:00 INFO"])
def test_what_stands_beside_the_time_is_data_too(decide, start):
    lines = (f"{start.format(n=n * n % 29)} the backup is done" for n in range(28))
    assert decide("./serve", "\n".join(lines)).text is None


def test_a_count_keeps_the_place_where_it_turns(decide):
    lines = log(lambda n: f"the pool has {100 - abs(n - 20)} workers", 41)
    assert shown(decide, "./serve", lines).split("\n")[:5] == [
        "2026-03-01 10:00:00 INFO the pool has 80 workers",
        "[... 19 similar lines]",
        "2026-03-01 10:00:20 INFO the pool has 100 workers",
        "[... 19 similar lines]",
        "2026-03-01 10:00:40 INFO the pool has 80 workers",
    ]


def test_a_fold_keeps_both_sides_of_a_gap_in_time_or_in_a_count(decide):
    lines = log(lambda n: f"beat sent seq={n + (n > 40)}", every=10)
    lines[20:] = [line.replace("03-01", "03-02") for line in lines[20:]]
    lines[50:] = [line.replace(" 10:", " 11:") for line in lines[50:]]
    text = shown(decide, "./serve", lines)
    assert "similar lines]" in text
    assert all(lines[n] in text for n in (19, 20, 40, 41, 49, 50))


@pytest.mark.parametrize(
    "level", ["error", "[err]", "level=error", "Warn", "fatal:", "INFO failed"]
)
def test_distinct_errors_are_never_folded(decide, level):
    assert decide("./serve", "\n".join(log(lambda n: f"order {n} now", level=level))).text is None


@pytest.mark.parametrize(
    "row",
    [
        "disk{n} |{bar:<20}| {share}%",
        "{share}% [{bar:<20}] p{n}",
        "<= {n} KB {share}% |{bar:<20}|",
        "{share}% |{bar:<20}| {n}00 users",
        "week {n} progress {share}%",
        "2026-03-{n:02} downloading {share}% of the day",
        "{share}% |{bar:<20}| right: 81%",
        "{share}% |{bar:<20}| right: {score}/99",
        "progress {share}% with loss 0.{score:02}/0.63",
        "progress: accuracy 91.{score:02}%",
        "progress {share}% checksum {mark}",
        "progress {share}% at {score} MB/s",
    ],
)
def test_a_table_is_no_progress_bar(decide, row):
    rows = [
        row.format(n=n, bar="#" * n, share=5 * n, score=n * 7 % 20, mark="✓✗"[n % 8 == 0])
        for n in range(1, 21)
    ]
    assert decide("./stats", "\n".join(rows)).text is None


def test_a_bar_on_many_lines_is_folded(decide):
    rows = [
        f"a.iso {n}%|{'#' * (n // 5):<20}| {n}/100 [00:{n // 2:02}<00:09, 2.5it/s]"
        for n in range(101)
    ]
    assert shown(decide, "./get", rows).startswith(rows[-1])


@pytest.mark.parametrize(
    "row", ["{n},3/{n}/2026,{n}%", "{n};{n} MB", "a\t{n}%", "{n} 09:00:{n:02}"]
)
def test_rows_that_end_in_a_carriage_return_are_no_progress(decide, row):
    assert decide("./export", "\r".join(row.format(n=n) for n in range(60))).text is None


@pytest.mark.parametrize(
    "command",
    [
        "node -e 'console.log(read())'",
        "node -p 'read()'",
        "ruby -e 'puts File.read(ARGV[0])' a",
        "perl -ne print a",
        "uv run python - <<'END'\nprint(open('a').read())\nEND",
        "python show.py a.json",
        "./show < a",
        "pnpm prettier a",
        "biome format a.json",
        "black -q - < a",
        "mongosh --eval 'db.a.find()'",
        "redis-cli lrange a 0 -1",
        "docker compose exec db mariadb -e 'select 1'",
        "kubectl exec web -- python -c 'print(1)'",
        "gh api repos/a/b/contents/c -H 'Accept: application/vnd.github.raw'",
        "curl -s https://example.com/package.json",
        "aws s3 cp s3://a/b.log -",
    ],
)
def test_a_file_or_data_is_not_changed_by_the_way_it_came(decide, command):
    assert decide(command, PRETTY).text is None
    if not command.startswith(("pnpm", "gh")):
        assert decide(command, "\n".join(log(lambda n: f"worker {n} is up"))).text is None


@pytest.mark.parametrize(
    ("name", "above"),
    [
        ("pytest-fail", "=========================== short test summary"),
        ("cargo-test-fail", "note: run with"),
        ("go-test-pass-v", "--- PASS"),
        ("blind-jest-files", "Test Suites:"),
        ("vitest-verbose, configured", " Test Files"),
        ("unittest-pass", "-" * 70),
        ("node-tap-pass", "# Subtest"),
    ],
)
def test_a_print_keeps_its_blank_lines_carets_and_spaces(decide, name, above):
    printed, scenario = "want: a \n\n\n      ^\ngot:  a\n", BY_ID[name]
    title = "--- Captured stdout call ---\n" if name == "pytest-fail" else ""
    output = scenario.output.replace(above, f"{title}{printed}{above}", 1)
    assert printed in decide(scenario.command, output, scenario.exit_code).text


@pytest.mark.parametrize(
    "paths", ["'*lock*'", "'**/*.lock'", "':(glob)uv.*'", "*.{toml,lock}", "-Sx"]
)
def test_a_lock_file_that_was_asked_for_stays(decide, paths):
    output = BY_ID["fault-lock-glob"].output
    assert "generated" in decide("git diff", output).text
    assert decide(f"git diff {paths}", output).text is None


@pytest.mark.parametrize(
    ("command", "name", "wanted"),
    [
        ("pytest -rA", "blind-pytest-rA", "PASSED tests/test_ok.py::test_height[0]"),
        ("git log --abbrev=40", "fault-log-tz", "8d14dd1bcf88d0eabcbfc27f8cb6963ac518b555"),
        ("git log --date=default", "fault-log-tz", "22:00:00 2026 -0800"),
        ("rg name a.yaml", "fault-grep-yaml", "app.kubernetes.io/name: service-number-7-"),
        ("grep -rh name .", "fault-grep-yaml", "app.kubernetes.io/name: service-number-7-"),
        (
            "grep -e name -e x a.yaml",
            "fault-grep-yaml",
            "app.kubernetes.io/name: service-number-7-",
        ),
    ],
)
def test_what_the_command_asks_for_stays(decide, command, name, wanted):
    assert wanted in shown(decide, command, BY_ID[name].output)


def test_skips_that_go_are_announced_with_their_reason(decide):
    text = shown(decide, "pytest -v", BY_ID["fault-pytest-skip-reason"].output)
    assert "12 SKIPPED (DATABASE_URL not set)" in text and "skipped tests' names" in text


def test_two_fixes_of_one_lint_stay_with_their_places(decide):
    text = shown(decide, "cargo clippy", BY_ID["fault-lint-fix"].output, 101)
    places = [text.index(part) for part in ("lib.rs:1:29", "&[u32]", "lib.rs:4:27", "&[String]")]
    assert places == sorted(places)


def test_a_print_is_not_taken_for_pytests_heading_or_verdict(decide):
    printed, scenario = "___ x ___\n\n3 passed in 1.0s\n\n....\nend \n", BY_ID["pytest-fail"]
    above = "=========================== short test summary"
    output = scenario.output.replace(above, f"--- Captured stdout call ---\n{printed}{above}")
    assert printed in decide(scenario.command, output, 1).text


def test_quoted_source_keeps_its_blank_lines(decide):
    source = (
        "        Totals\n        ~~~~~~\n    \n    \n        cart = fill()\n    \n"
        '>       assert cart.text == """a\n    \n    b"""\n'
    )
    failure = f"____ test_a ____\n\n    def test_a():\n{source}E   assert 0\n\na.py:9: Error\n"
    output = (
        f"{'a.py::test_b PASSED' + chr(10)}" * 30 + f"=== FAILURES ===\n{failure}1 failed in 1s\n"
    )
    assert f"_ test_a _\n{source}E   assert 0\na.py:9" in decide("pytest -q", output, 1).text


def test_a_lints_excerpt_keeps_its_blank_lines_and_indents(decide):
    excerpt = "2 |     if a {\n3 |\n4 |         b()\n  |         ^^^\n"
    output = f"warning: needless `if`\n --> src/a.rs:2:5\n  |\n{excerpt}\n    Finished `dev`\n"
    text = decide("cargo clippy", "   Compiling shop v0.1.0\n" * 40 + output).text
    assert "    |     if a {\n    |\n    |         b()\n" in text


def test_a_commits_message_keeps_its_paragraphs(decide):
    commit = (
        f"commit {'a' * 40}\nAuthor: Ada <ada@example.com>\nDate:   Sun Mar 1 10:00:00 2026 +0000\n"
        "\n    Add tax\n    \n    rate = 1\n    \n    total = 2\n\n"
    )
    assert "Ada: Add tax\n  rate = 1\n\n  total = 2\n" in decide("git log", commit * 9).text


def test_a_message_that_quotes_a_skip_stays(decide):
    skips = "".join(f"test_{n} (a.B.test_{n}) ... skipped 'no gpu'\n" for n in range(30))
    message = "AssertionError: saw\ntest_q (m.T.test_q) ... skipped 'no gpu'\n\nand more\n"
    output = f"{skips}{'=' * 70}\nFAIL: test_a (a.B)\n{message}Ran 31 tests in 1s\n\nFAILED\n"
    assert message in decide("python -m unittest -v", output, 1).text


def test_errors_of_one_line_each_are_counted(decide):
    errors = "E   KeyError: 'rate'\n/app/cart.py:3: KeyError: 'rate'\n" * 99
    output = f"=== FAILURES ===\n{errors}/app/tax.py:8: assert 1 == 2\n100 failed in 1.00s\n"
    text = shown(decide, "pytest -q --tb=line", output, 1)
    assert "cart.py:3: KeyError: 'rate' [99 times]\n/app/tax.py:8: assert 1 == 2\n" in text

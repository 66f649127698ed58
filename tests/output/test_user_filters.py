import signal
import sys
from pathlib import Path

import pytest

from tokeneconomizer.output import rulefiles

RULE = r"""
[filters.deploy]
match = '^deploy\b'
strip = '^uploading '
replace = [{ pattern = '^release (\w+)', with = 'r-\1' }]

[[filters.deploy.examples]]
command = "cd app && ./bin/deploy prod"
input = "uploading a\nrelease 7 is live\n"
output = "r-7 is live\n"
"""
OUTPUT = "uploading a file\n" * 40 + "release 7 is live\n"
SHORT = "r-7 is live\n[Left out: lines, by the filter deploy. Original: /o.txt]\n"


def write(path, text, encoding="utf-8"):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_users_filter_applies_however_it_was_saved(decide, encoding):
    text = RULE.replace("\n", "\r\n").replace("match", "Match")
    write(rulefiles.user_file(), text, encoding)
    assert decide("CI=1 ./deploy 2>&1 | tail -99", OUTPUT).text == SHORT


def test_keep_limit_when_and_unless(decide):
    rule = "[filters.x]\nmatch = 'x'\nkeep = '0$'\nlimit = 3\nwhen = 'success'\nunless = '^oops'\n"
    write(rulefiles.user_file(), rule + "left_out = 'rows'")
    output = "".join(f"{n}\n" for n in range(1, 201))
    short = "10\n[... 17 lines]\n190\n200\n[Left out: rows. Original: /o.txt]\n"
    assert decide("x", output).text == short
    assert decide("x", output, 1).text is None
    assert decide("x", output + "oops").text is None
    assert decide("cat x", output).reason == "verbatim"


def test_a_filter_with_no_steps_turns_a_built_in_one_off(decide):
    output = "a.py::test PASSED\n" * 30 + "30 passed in 0.1s"
    assert decide("pytest", output).text
    write(rulefiles.user_file(), "[filters.off]\nmatch = '^pytest'")
    assert decide("pytest", output).text is None


def test_a_projects_filter_applies_only_while_its_text_is_trusted(decide, te):
    path = write(rulefiles.IN_PROJECT, RULE)

    def applies():
        return decide("deploy", OUTPUT, project=str(Path.cwd() / "sub")).text == SHORT

    assert not applies()
    assert "te filters trust" in te("compress", "--command", "deploy", stdin=OUTPUT).stderr
    te("filters", "trust")
    assert applies() and "Trusted, and in force" in te("filters", "list").stdout
    path.write_text(RULE + "# changed")
    assert not applies() and "Changed since" in te("filters", "list").stdout
    te("filters", "trust")
    te("filters", "untrust")
    assert not applies()


def test_trust_does_not_follow_a_copy(decide, te, sealed):
    write(rulefiles.IN_PROJECT, RULE)
    te("filters", "trust")
    write(sealed / "clone" / rulefiles.IN_PROJECT, RULE)
    assert decide("deploy", OUTPUT, project=str(sealed / "clone")).text is None


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("strip = ['(']", "line 3: filters.x.strip.1: not a Python regular expression"),
        ("strip = '[[:digit:]]'", "line 3: filters.x.strip.1: not a Python regular expression"),
        ("stirp = 'a'", "line 3: filters.x.stirp: unknown key; did you mean strip?"),
        ("limit = 0", "line 3: filters.x.limit"),
        (r"replace = [{pattern = 'a', with = '\2'}]", "line 3: filters.x.replace.1.with: not a"),
        ("strip = [,]", "line 3"),
    ],
)
def test_a_bad_file_is_named_with_its_line(decide, te, mistake, message):
    write(rulefiles.user_file(), f"[filters.x]\nmatch = 'deploy'\n{mistake}\n")
    decision = decide("deploy", OUTPUT)
    assert decision.text is None and decision.fault[0] == "filters_invalid"
    assert message in decision.fault[1]
    assert message in te("filters", "test", status=1).stderr


@pytest.mark.parametrize("key", ["match = '(a+)+$'", "match = 'x'\nstrip = '(a+)+$'"])
def test_a_slow_pattern_is_stopped_and_the_original_passes(decide, key):
    write(rulefiles.user_file(), f"[filters.slow]\n{key}")
    decision = decide("x " + "a" * 60 + "!", "a" * 400 + "!")
    assert (decision.text, decision.reason, decision.filter) == (None, "filter_slow", "slow")
    assert sys.platform == "win32" or signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_examples_run_with_the_built_in_ones(te):
    write(rulefiles.user_file(), RULE)
    shown = te("filters", "test").stdout
    assert "ok    deploy: example 1" in shown and "ok    pip: example 1" in shown
    assert "no examples" not in shown


def test_a_failing_example_shows_the_difference(te):
    path = write("mine.toml", RULE.replace('"r-7', '"r-8'))
    assert "-r-8 is live\n+r-7 is live" in te("filters", "test", path, status=1).stdout
    write(path, RULE.replace("bin/deploy", "bin/ship"))
    assert "does not find the command: ship prod" in te("filters", "test", path, status=1).stdout


def test_trust_needs_a_valid_file(te):
    assert "write one first" in te("filters", "trust", status=1).stderr
    write(rulefiles.IN_PROJECT, "[filters.x]")
    assert "filters.x.match: field required" in te("filters", "trust", status=1).stderr

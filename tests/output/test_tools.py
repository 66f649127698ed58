"""What the filters for builds, hooks and publishing must tell apart. The corpora hold the rest."""

import pytest

from tests.output.corpora import BY_ID, decide


def sent(name, old="", new="", **changes):
    output = BY_ID[name].output
    assert old in output
    output = output.replace(old, new, 1)
    return decide(BY_ID[name], output=output, **changes).text or output


@pytest.mark.parametrize(
    ("name", "difference"),
    [
        ("maven-fail", "expected:<top\n\nrow[ ]> but was:<top\n\nrow[]>"),
        ("gradle-fail", "expected:<top\n\n    row[ ]> but was:<top\n\n    row[]>"),
        ("phpunit-fail", " 'top\n \n-row '\n+row'"),
        ("playwright-fail", "      top\n\n    - row\n    + row \n"),
        ("playwright-fail", "toBe('top\\n\\nrow')\n        |                         ^\n"),
        ("rspec-fail, configured", "        top\n        \n       -row\n       +row \n"),
        ("bun-logged-errors", "too thick')\n                                    ^\nerror: "),
    ],
)
def test_a_difference_keeps_its_blank_lines_spaces_and_carets(name, difference):
    assert difference in decide(BY_ID[name]).text


@pytest.mark.parametrize(
    ("name", "option", "detail"),
    [
        ("maven-fail", "-e", "ReflectiveCallable.run"),
        ("maven-fail", "-DtrimStackTrace=false", "ReflectiveCallable.run"),
        ("gradle-pass", "--info", "RyeTest > sifts PASSED"),
        ("gradle-pass", "--dry-run", ":processResources"),
        ("dotnet-build-warnings", "-v:d", "Restored "),
    ],
)
def test_detail_that_was_asked_for_stays(name, option, detail):
    assert detail not in sent(name)
    assert detail in sent(name, command=f"{BY_ID[name].command} {option}")


def test_rspec_drops_gems_frames_unless_they_were_asked_for():
    assert "instance_exec" in sent("rspec-backtrace")
    assert "instance_exec" not in sent("rspec-backtrace", command="rspec")


@pytest.mark.parametrize(
    ("name", "place", "printed"),
    [
        ("ticks-pass", "  ✓ weft thread 3 ", "  ✓ moved 3 tenants to shard 7\n"),
        ("rspec-pass, configured", "    passes inspection 4", "    moved 3 tenants to shard 7\n"),
    ],
)
def test_a_line_like_a_pass_stays_when_the_count_does_not_cover_it(name, place, printed):
    assert " passed]" in sent(name)
    assert printed in sent(name, place, printed + place)


def test_a_ticked_heading_is_no_pass():
    assert "✅ weft\n  ✓ [12 passed]" in sent("ticks-pass", "Suite: weft", "✅ weft")


def test_bun_keeps_the_callers_of_an_error_in_a_failing_run():
    assert "glaze.test.ts:12" in sent("bun-fail")
    assert "glaze.test.ts:12" not in sent("bun-logged-errors")
    assert "[Left out: source context and callers. " in sent("bun-logged-errors")


def test_a_hooks_difference_keeps_its_blank_lines():
    hook = BY_ID["playwright-fail"].output + "[main 1a2b3c4] x\n create mode 100644 a.js\n"
    text = decide(BY_ID["playwright-fail"], command="git commit -m x", output=hook).text
    assert "      top\n\n    - row\n    + row \n" in text


def test_a_pass_on_a_retry_stays():
    assert "(retry #1)" in sent("playwright-pass", "inspection 3 (", "inspection 3 (retry #1) (")


def test_terraform_keeps_what_never_completed():
    text = sent("terraform-apply", "hive[2]: Creation complete", "hive[2]: Broke off")
    assert "hive[2]: Creating..." in text
    assert "hive[1]: Creating..." not in text


def test_a_pull_requests_text_is_no_list_of_checks():
    assert decide(BY_ID["gh-checks-pass"], command="gh pr view 12").text is None


def test_a_check_keeps_a_link_that_is_no_log():
    preview = "preview\tpass\t0\thttps://pr-12.example.com\tDeployed\n"
    assert preview in sent("gh-checks-pass", "lint\t", preview + "lint\t")


def test_mise_keeps_each_line_under_its_own_task():
    blue = "[count:blue] blue bobbin 0\n"
    text = sent("mise-prints", "[count:red] red bobbin 5", blue + "[count:red] red bobbin 5")
    red = text.partition("[count:red] printed:\n")[2].partition("[count:red] end")[0]
    assert red.splitlines() == [f"red bobbin {n}" for n in range(1, 21)]
    assert "[count:blue] printed:\nblue bobbin 0\nblue bobbin 1\n" in text

"""What must hold for every recorded output, and for outputs made by damaging them."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.output.corpora import ALL, BY_ID, CORPORA, decide
from tokeneconomizer.base.text import size
from tokeneconomizer.lab import simulation
from tokeneconomizer.output.filters import FILTERS
from tokeneconomizer.output.terminal import without_escapes

SHORT = [scenario for scenario in ALL if len(scenario.output) < 9_000]
ALL_PASS = [
    *("pytest-pass", "pytest-uv-run-pass", "pytest-pass-colour", "pytest-pass-crlf"),
    *("pytest-pass-xdist", "pytest-pass-tail", "unittest-pass", "cargo-test-pass"),
    *("cargo-test-suites", "go-test-pass-v", "go-test-packages", "mocha-pass", "mocha-spec"),
    *("node-tap-pass", "ctest-pass", "blind-pytest-junit", "blind-make-test"),
    *("blind-unittest-script", "blind-nextest-pass", "blind-go-packages", "blind-jest-files"),
    *("npm-test-pass, configured", "vitest-verbose, configured", "blind-node-test, configured"),
]
FAILURE = re.compile(r"\b[1-9]\d* (?:failed|failing|errors?)\b|^FAIL|test result: FAILED", re.M)
TEST_FILTERS = ("pytest", "unittest", "cargo", "go", "jest", "vitest", "mocha", "node-test")


@pytest.mark.parametrize("scenario", ALL, ids=lambda scenario: scenario.id)
def test_nothing_needed_is_lost(scenario):
    outcome = simulation.simulate(scenario)
    assert (outcome.lost, outcome.altered, outcome.decision.fault) == ([], False, None)


@pytest.mark.parametrize(("name", "least"), [("built-in", 0.45), ("variants", 0.4), ("blind", 0.4)])
def test_bytes_avoided(name, least):
    totals = simulation.Totals([simulation.simulate(scenario) for scenario in CORPORA[name]])
    assert totals.share_avoided.value >= least


def test_every_filter_shortens_some_scenario():
    used = {each.filter for each in map(decide, ALL) if each.text}
    assert set(FILTERS) <= used


@pytest.mark.parametrize("name", ALL_PASS)
def test_a_passing_run_shrinks_by_four_fifths_and_needs_no_path(name):
    decision = decide(BY_ID[name])
    assert size(decision.text) <= size(BY_ID[name].output) / 5
    assert not decision.needs_original


@pytest.mark.parametrize("name", ALL_PASS)
def test_a_passing_summary_does_not_explain_a_failing_status(name):
    decision = decide(
        BY_ID[name], output=BY_ID[name].output + "Segmentation fault\n", exit_code=139
    )
    assert "Segmentation fault" in decision.text
    assert decision.needs_original
    silent = decide(BY_ID[name], exit_code=1)
    assert silent.needs_original or silent.text is None


def test_a_hidden_exit_status_hides_no_failure():
    failing = [each for each in SHORT if each.exit_code and decide(each).filter in TEST_FILTERS]
    assert len(failing) > 20
    for scenario in failing:
        masked = {"command": f"{scenario.command} || true", "exit_code": 0}
        assert simulation.simulate(scenario.model_copy(update=masked)).lost == []


def test_the_same_facts_are_kept_behind_a_task_runner():
    for scenario in SHORT:
        if scenario.command.startswith(("grep ", "make -n ", "python3 -c ")):
            continue  # routine lines, which are needed only because the command asks for them
        behind = scenario.model_copy(update={"command": "make check"})
        assert simulation.simulate(behind).lost == [], scenario.id


@pytest.mark.parametrize("name", ["blind-pytest-cov-under", "blind-pytest-atexit"])
def test_a_failure_after_the_last_pass_is_no_passing_run(name):
    assert decide(BY_ID[name], exit_code=0).needs_original


def test_no_piece_of_a_fix_is_left_below_ruffs_findings():
    for name in ("ruff-errors", "blind-ruff-full"):
        assert not re.search(r"(?m)^ *\d* *[|+-] |^ *note: ", decide(BY_ID[name]).text)


def test_findings_stay_under_their_own_package():
    api, web = decide(BY_ID["tsc-workspaces"]).text.split("> web@1.0.0 check")
    assert (api.count("index.ts("), web.count("index.ts(")) == (6, 9)


def test_passes_that_arrive_among_the_errors_go_too():
    assert "✓" not in decide(BY_ID["blind-vitest-fail, configured"]).text


def test_a_go_run_cut_inside_a_package_has_no_verdict():
    lines = BY_ID["blind-go-pass"].output.split("\n")
    second = next(n for n, line in enumerate(lines) if line.startswith("ok")) + 2
    for end in range(second, len(lines) - 1):
        assert decide(BY_ID["blind-go-pass"], output="\n".join(lines[:end])).text is None


@pytest.mark.parametrize("command", ["scripts/test", "pdm run test", "hatch test", "mise run test"])
def test_a_script_named_test_is_a_task(command):
    assert decide(BY_ID["blind-pytest-v"], command=command).filter == "pytest"


def test_what_uv_does_first_stays():
    scenario = BY_ID["blind-pytest-v"]
    setup = "Creating virtual environment at: .venv\nUninstalled 5 packages in 9ms\n"
    assert decide(scenario, output=setup + scenario.output).text == f"{setup}28 passed in 0.45s\n"


def test_a_diff_keeps_every_changed_line():
    def changed(text):
        lines = without_escapes(text).split("\n")
        return [x for x in lines if x[:1] in ("+", "-") and not re.match(r"(---|\+\+\+) [ab]/", x)]

    for name in ("git-diff-colour", "git-diff-head"):
        assert changed(decide(BY_ID[name]).text) == changed(BY_ID[name].output)


def test_json_keeps_its_values():
    for name in ("json-big-curl", "ruff-json"):
        assert json.loads(decide(BY_ID[name]).text) == json.loads(BY_ID[name].output)


@st.composite
def damaged(draw):
    """A recorded output that is cut, or has other text or another output's lines put in."""
    scenario = draw(st.sampled_from(SHORT))
    lines = scenario.output.split("\n")
    place = st.integers(0, len(lines))
    other = draw(st.sampled_from(SHORT)).output.split("\n")[-draw(st.integers(1, 12)) :]
    at = draw(place)
    lines[at:at] = draw(st.one_of(st.just(other), st.lists(st.text(max_size=30), max_size=3)))
    lines = draw(st.sampled_from([lines, lines[draw(place) :], lines[: draw(place)]]))
    command = draw(st.sampled_from([scenario.command, scenario.command, "npm test", "./run"]))
    changes = {"output": "\n".join(lines), "command": command, "exit_code": draw(st.integers(0, 1))}
    return scenario.model_copy(update=changes)


@settings(max_examples=600)
@given(damaged())
def test_no_filter_raises_or_grows_or_words_a_failure_as_a_success(scenario):
    decision = decide(scenario)
    assert decision.fault is None
    assert decision.sent_bytes <= decision.host_bytes
    if decision.text is not None:
        assert size(decision.text) < size(scenario.output)
        assert decision.needs_original == ("/o.txt" in decision.text)
        if FAILURE.search(without_escapes(scenario.output)):
            assert re.search("(?i)fail|error", decision.text)


@settings(max_examples=300)
@given(st.sampled_from(SHORT), st.data())
def test_an_unknown_error_line_survives_anywhere(scenario, data):
    lines, planted = scenario.output.split("\n"), "fatal: the disk is on fire"
    lines.insert(data.draw(st.integers(0, len(lines))), planted)
    assert planted in (decide(scenario, output="\n".join(lines)).text or planted)

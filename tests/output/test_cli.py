import json
from pathlib import Path

import pytest

from tests.output.corpora import CORE
from tokeneconomizer.lab import simulation
from tokeneconomizer.output.options import ORIGINAL_PATH

BY_ID = {scenario.id: scenario for scenario in simulation.load()}
PASSING = BY_ID["pytest-pass"].output


def test_compress_prints_the_replacement(te):
    result = te("compress", "--command", "pytest -v", "--explain", stdin=PASSING)
    assert result.stdout == "268 passed in 0.30s\n"
    assert "Reason: compressed" in result.stderr


def test_compress_counts_the_note(te):
    failing = BY_ID["pytest-fail"].output
    result = te("compress", "--command", "pytest", "--exit-code", 1, stdin=failing)
    assert result.stdout.endswith(f"{ORIGINAL_PATH}]\n") and result.stderr == ""


@pytest.mark.parametrize("data", [b"", b"a\r\nb", PASSING.encode() + b"\xff"], ids=range(3))
def test_compress_passes_other_input_byte_for_byte(te, data):
    assert te("compress", "--command", "pytest", stdin=data).stdout_bytes == data


def test_simulate_has_the_core_scenarios_within_80_columns(te):
    lines = te("bench", "simulate").stdout.splitlines()
    assert lines[0].split() == ["Scenario", "Filter", "Input", "Output", "Savings", "Facts", "kept"]
    assert len(set(CORE)) == 26
    assert set(CORE) <= {line.partition(" ")[0].rstrip("*") for line in lines}
    assert max(map(len, lines)) <= 80


def test_simulate_fails_on_a_lost_fact_or_an_altered_output(te):
    case = {"id": "a", "command": "pytest", "output": PASSING}
    cases = [{**case, "must_keep": ["268", "rootdir"]}, {**case, "id": "b", "verbatim": True}]
    Path("c.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, cases)))
    shown = te("bench", "simulate", "--corpus", "c.jsonl", status=1).stdout
    assert "a lost 'rootdir'\nb was altered" in shown
    report = json.loads(te("bench", "simulate", "--corpus", "c.jsonl", "--json", status=1).stdout)
    assert report["total"]["bytes_avoided"] == 2 * (len(PASSING) - 1 - 19)
    assert report["total"]["share_avoided"]["rate"] == "too few to tell"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no scenario"),
        ("\n{", "line 2: not JSON"),
        ('{"id": "a"}', "line 1: command: field required"),
        ('{"id": "a", "command": "", "output": ""}\n' * 2, "line 2: the id a is used twice"),
        ('{"id": "a", "command": "", "output": "", "must_keep": ["x"]}', "not in the output"),
    ],
)
def test_simulate_names_what_is_wrong_with_a_corpus(te, text, message):
    Path("c.jsonl").write_text(text)
    assert message in te("bench", "simulate", "--corpus", "c.jsonl", status=1).stderr


def test_a_pages_fact_may_be_a_rendering_of_its_markup(te):
    formula = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
    page = f"<html><body><nav>{'<a href=/a>Shop</a>' * 40}</nav><p>The fee is {formula} of it.</p>"
    case = {"id": "a", "command": "curl -s https://example.com/", "output": page}
    Path("c.jsonl").write_text(json.dumps(case | {"must_keep": ["1/2", "3/4"]}))
    report = json.loads(te("bench", "simulate", "--corpus", "c.jsonl", "--json", status=1).stdout)
    assert report["scenarios"][0]["facts_lost"] == ["3/4"]

"""Input past a stated limit is refused, with the process held to 700 MB and 20 s of processor."""

import os
import subprocess

import pytest

from tests.support.hooks import faults, ledger
from tests.support.tools import ROOT

ENDLESS = "tr '\\0' x </dev/zero"
DEEP = "head -c 900000 /dev/zero | tr '\\0' '['"


def capped(script):
    command = ["bash", "-c", f"ulimit -v 700000 -t 20; {script}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=180)


@pytest.mark.parametrize(
    ("source", "name"), [(ENDLESS, "input_too_large"), (DEEP, "malformed_input")]
)
def test_hook_input(source, name):
    done = capped(f"{source} | sh {ROOT}/hooks/launch.sh UserPromptSubmit")
    assert (done.returncode, done.stdout) == (0, "")
    assert (faults(), len(ledger("prompt"))) == ([name], 1)


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("$TE_HOME/config.toml", "te config"),
        ("$TE_HOME/filters.toml", "te filters test"),
        ("prices.toml", "te usage --prices prices.toml"),
        ("tasks.toml", "te ab run tasks.toml --pairs 1 --out out --yes"),
        ("tasks.toml", "te bench fetch tasks.toml --out out"),
        ("prompts.jsonl", "te bench replay prompts.jsonl --out out"),
        ("cases.jsonl", "te bench simulate --corpus cases.jsonl"),
        ("$CLAUDE_CONFIG_DIR/settings.json", "te install"),
    ],
)
@pytest.mark.parametrize("shape", ["huge", "deep"])
def test_files_that_people_write(file, command, shape):
    os.makedirs(os.environ["TE_HOME"])
    start = "a = " if file.endswith(".toml") else '{"a":'
    make = (
        f"truncate -s 5G {file}" if shape == "huge" else f"{{ printf '{start}'; {DEEP}; }} >{file}"
    )
    done = capped(f"{make}; {command}")
    said = done.stdout + done.stderr
    assert done.returncode == 1
    assert "Traceback" not in said
    assert os.path.basename(file) in said


def test_output_past_the_limit_passes_through_te_compress():
    output = "yes 'a.py::test_b PASSED' | head -c 900000000"
    done = capped(f"{output} | te compress --command pytest --exit-code 0 | wc -c")
    assert (done.stdout.strip(), done.stderr) == ("900000000", "")


def test_a_transcript_line_past_the_limit_is_counted_as_unreadable():
    folder = "$CLAUDE_CONFIG_DIR/projects/p"
    file = f"{folder}/3f2b8c1e-7a4d-4e9b-8c5f-1d2e3f4a5b6c.jsonl"
    done = capped(f"mkdir -p {folder}; truncate -s 900M {file}; echo >>{file}; te usage")
    assert (done.returncode, done.stderr) == (0, "")
    assert "nreadable" in done.stdout

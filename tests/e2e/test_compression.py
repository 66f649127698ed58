"""What the model is really sent, with the plugin and without."""

import json
import re
import subprocess

from tests.support.hooks import faults, ledger, write_settings
from tests.support.projects import write_pytest_suite
from tests.support.scripted_claude import say, tool
from tokeneconomizer.claude import limits


def results(run):
    return [block["content"] for block in run.tool_results]


def test_a_passing_run_reaches_the_model_as_one_line(host):
    write_pytest_suite(host.work, 268)
    subprocess.run(
        "git init -q && touch a b c d && git add a b d && echo 1 >a && rm d", shell=True, check=True
    )
    steps = [tool("Bash", command="pytest -v"), tool("Bash", command="git status")]
    short, status = results(host.run("run the tests", steps))
    assert "\n" not in short
    assert "268 passed" in short

    raw, raw_status = results(host.run("run the tests", steps, env={"TE_DISABLE": "1"}))
    assert raw.count("PASSED") == 268
    assert len(status) < len(raw_status)
    sizes = [(r["host_bytes"], r["sent_bytes"]) for r in ledger("tool_output")]
    assert sizes == [(len(raw), len(short)), (len(raw_status), len(status))]
    assert (len(ledger("prompt")), faults()) == (1, [])


def test_the_model_reads_an_original_without_approval_and_that_is_charged(host):
    write_pytest_suite(host.work, 100, last_fails=True)

    def read_the_original(request):
        path = re.search(r"/[^ \"]*tool-results/te-\w+\.txt", json.dumps(request))[0]
        return tool("Read", file_path=path)

    run = host.run("test", [tool("Bash", command="pytest -v || true"), read_the_original])
    short, original = results(run)
    assert "the total is off" in short
    assert original.count("PASSED") == 99
    charged = [r["sent_bytes"] for r in ledger("tool_output") if r["readback"]]
    assert charged == [len(original.encode())]


def test_the_hosts_limits_are_as_modelled(host):
    outputs = [
        ("a" * 30_000, 0),
        ("a" * 30_001, 0),
        ("\n\n  x \n\n", 0),
        ("", 0),
        ("é" * 20_000, 0),
        ("😀" * 20_000, 0),
        ("abcdef\n" * 200_000, 0),
        ("\n\n  x \n\n", 1),
        ("a" * 11_012, 1),
        ("a" * 11_013, 1),
        ("abcdef\n" * 9_000, 2),
        ("é" * 20_000, 3),
    ]
    steps = []
    for number, (output, code) in enumerate(outputs):
        (host.work / str(number)).write_text(output)
        steps.append(tool("Bash", command=f"cat {number}; exit {code}"))
    write_settings("[compression]\nfailing_commands = false")  # which leaves the limits as they are
    sent = results(host.run("print", [*steps, say("done")]))
    for text, (output, code), record in zip(sent, outputs, ledger("tool_output"), strict=True):
        path = re.search(r"saved to: (.*)|$", text)[1]
        assert text == limits.as_sent(output, code, path)
        assert record["host_bytes"] == record["sent_bytes"] == len(text.encode())

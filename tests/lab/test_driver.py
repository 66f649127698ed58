"""The driver of several prompts, against a stand-in for the host's streams."""

import json
import os
import sys

from tokeneconomizer.lab import driver

HOST = """
import json, select, sys
while line := sys.stdin.readline():
    prompt = json.loads(line)["message"]["content"]
    early = bool(select.select([0], [], [], 0.1)[0])
    print(json.dumps({"type": "assistant"}))
    said = {"result": prompt, "is_error": prompt == "fail", "typed_early": early}
    print(json.dumps({"type": "result", **said}), flush=True)
"""


def converse(folder, prompts, host=HOST, timeout=60):
    ended = driver.converse([sys.executable, "-c", host], prompts, folder, os.environ, timeout)
    return ended, [json.loads(line) for line in ended.stdout.splitlines()]


def test_each_prompt_arrives_whole_and_after_the_last_answer(tmp_path):
    prompts = ["first\n$(line) é", "x" * 300_000, "last"]
    ended, results = converse(tmp_path, prompts)
    assert [result["result"] for result in results] == prompts
    assert not any(result["typed_early"] for result in results)
    assert (ended.exit_code, ended.stopped) == (0, None)


def test_an_error_ends_the_conversation(tmp_path):
    _, results = converse(tmp_path, ["a", "fail", "b"])
    assert [result["result"] for result in results] == ["a", "fail"]


def test_a_host_that_reads_nothing_meets_the_deadline(tmp_path):
    ended, results = converse(tmp_path, ["x" * 300_000], "import time; time.sleep(60)", timeout=0.3)
    assert (ended.stopped, results) == ("timeout", [])

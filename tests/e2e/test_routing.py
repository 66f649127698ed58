"""The real Claude Code, with a real Ollama or a stand-in."""

import json
import time

import pytest

from tests.support.hooks import faults, ledger, write_settings
from tests.support.model_server import model_server
from tests.support.ollama import MODEL, real_ollama
from tests.support.scripted_claude import say
from tokeneconomizer.local import answer
from tokeneconomizer.local.models import chain

QUESTION = "What is the capital of France?"


@pytest.fixture
def ollama(tmp_path, monkeypatch):
    with real_ollama(tmp_path) as address:
        monkeypatch.setenv("OLLAMA_HOST", address)
        yield


def reasons():
    return [record["reason"] for record in ledger("prompt")]


def test_a_real_model_answers_with_no_request_and_claude_sees_it_later(host, ollama):
    # Loading and reading the instructions take a busy machine longer than a hook may wait.
    write_settings("[routing]\ntimeout_seconds = 300\n")
    assert answer.answer(QUESTION, time.monotonic() + 300).failure is None
    assert chain.ask("word " * 9000, "", time.monotonic() + 300).failure.name == "prompt_too_long"

    with host.terminal([say("It has two million people.")]) as terminal:
        terminal.send(f"local: {QUESTION}")
        terminal.wait_until(reasons, "the prompt's record")
        assert (reasons(), faults()) == (["answered"], [])
        terminal.wait_for(f"Answered locally by {MODEL}")
        assert "Paris" in terminal.screen() and terminal.requests == []
        terminal.send("how many people live there")
        terminal.wait_for("two million")
        (request,) = terminal.requests
    assert "Paris" in json.dumps(request["messages"])
    assert ledger("prompt")[0]["overhead"]["router_tokens"] > 50


def test_claude_alone_brings_the_question_to_claude(host):
    with model_server(), host.terminal([say("A fuller answer.")], env={"TE_ENFORCE": "hard"}) as t:
        t.send("what is a closure")
        t.wait_for("A closure keeps its scope.")
        t.send("claude:")
        t.wait_for("A fuller answer.")
        (request,) = t.requests
    assert "Answer: what is a closure" in json.dumps(request["messages"])
    assert reasons() == ["answered", "answer_rejected"]


def test_a_headless_run_and_a_failure_both_reach_claude_with_nothing_added(host):
    with model_server() as server:
        run = host.run("local: what is a closure", [say("From Claude.")])
        assert (run.result["result"], server.requests) == ("From Claude.", [])
    write_settings("[routing]\nallow_headless = true\n")
    run = host.run(
        "local: what is a closure", [say("From Claude.")], env={"OLLAMA_HOST": "127.0.0.1:1"}
    )
    assert run.result["result"] == "From Claude."
    assert "sent to Claude" not in json.dumps(run.requests)
    assert reasons() == ["headless", "no_server"]


def test_a_prompt_that_a_real_server_cuts_behind_v1_is_named(tmp_path):
    def failure(words):
        reply = chain.ask("word " * words, "", time.monotonic() + 300)
        return reply.failure and reply.failure.name

    with real_ollama(tmp_path, OLLAMA_CONTEXT_LENGTH="384") as address:
        limits = "timeout_seconds = 300\nmax_answer_tokens = 16\n"
        write_settings(f'[routing]\nserver = "http://{address}/v1"\n{limits}')
        assert failure(250) in (None, "cut_off", "empty_answer")  # it has few tokens to answer
        assert failure(400) == "prompt_too_long"

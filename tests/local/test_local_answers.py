"""The hook against a stand-in server: modes, prefixes, and every failure by its name."""

import json
import os
import subprocess
import sys
import time

import pytest

from tests.support.hooks import call_hook, faults, launch_hook, ledger, payload, write_settings
from tests.support.model_server import TOKENS, hangs, model_server, says, sends, trickles
from tests.support.tools import ROOT
from tokeneconomizer.base.outcomes import FAILURES
from tokeneconomizer.hook import dispatch
from tokeneconomizer.local import health
from tokeneconomizer.local.models import chain, choice, transport

QUESTION = "what is a closure"
SMALL = "small:latest"


def send(prompt=f"local: {QUESTION}", **fields):
    """The reply and the prompt's record."""
    before = len(ledger("prompt"))
    reply = call_hook("UserPromptSubmit", prompt=prompt, **fields)
    (record,) = ledger("prompt")[before:]
    return reply, record


def settings(**values):
    write_settings("[routing]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in values.items()))


def test_an_answer_replaces_the_turn_and_is_marked(server):
    assert launch_hook("UserPromptSubmit", prompt=f"  Local: {QUESTION}") == {
        "continue": False,
        "stopReason": "A closure keeps its scope.\n\n[Answered locally by small:latest, not by "
        'Claude. Send "claude:" to ask Claude instead.]',
    }
    (record,) = ledger()
    assert (record["outcome"], record["overhead"]) == ("DIRECT", {"router_tokens": TOKENS})
    assert "closure" not in json.dumps(record)
    (chat,) = server.chats
    assert chat["messages"][-1] == {"role": "user", "content": QUESTION}
    assert (chat["truncate"], chat["think"]) == (False, False)


@pytest.mark.parametrize(
    ("mode", "prompt", "reason", "eligible"),
    [
        ("off", f"local: {QUESTION}", "mode_off", None),
        ("shadow", f"local: {QUESTION}", "mode_shadow", True),
        ("shadow", "run the tests", "mode_shadow", False),
        ("soft", QUESTION, "mode_soft", True),
        ("soft", "local:8080 is down", "mode_soft", False),
        ("soft", "local:", "mode_soft", False),
        ("soft", "local: how long do sessions last", "answered", True),
        ("hard", QUESTION, "answered", True),
        ("hard", "how long do sessions last", "refers_to_project", False),
        ("hard", f"Claude: {QUESTION}", "claude_prefix", None),
        ("hard", "claude:", "claude_prefix", None),
    ],
)
def test_modes_and_prefixes(server, monkeypatch, mode, prompt, reason, eligible):
    monkeypatch.setenv("TE_ENFORCE", mode)
    reply, record = send(prompt)
    assert (record["reason"], record.get("eligible")) == (reason, eligible)
    assert bool(server.requests) == ("continue" in reply) == (reason == "answered")


@pytest.mark.parametrize(
    ("entrypoint", "fields", "reason", "opt_in"),
    [
        ("sdk-cli", {}, "headless", "allow_headless"),
        ("claude-vscode", {}, "hidden_answer", "allow_other_front_ends"),
        ("cli", {"attachments": [{"type": "image"}]}, "attachments", "allow_attachments"),
        ("cli", {"prompt": "local: explain @src/a.py"}, "attachments", "allow_attachments"),
    ],
)
def test_some_settings_need_an_opt_in(server, monkeypatch, entrypoint, fields, reason, opt_in):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    assert (send(**fields)[1]["reason"], server.requests) == (reason, [])
    settings(**{opt_in: True})
    assert send(**fields)[1]["reason"] == "answered"


def test_claude_alone_asks_again_once_and_only_in_that_session(server):
    send()
    assert send("claude:", session_id="other")[1]["reason"] == "claude_prefix"
    reply, record = send("claude:")
    context = reply["hookSpecificOutput"]["additionalContext"]
    assert context.endswith(QUESTION) and "keeps its scope" not in context
    assert (record["outcome"], record["reason"]) == ("BYPASS", "answer_rejected")
    assert record["overhead"]["optimizer_tokens"] > 0
    assert send("claude:")[0] == {}


CHAT_FAILURES = [
    ("model_missing", sends({"error": "not found"}, 404), 0),
    ("model_loading", says("", "load"), TOKENS),
    ("model_loading", sends({"error": "Loading model"}, 503), 0),
    ("timeout", hangs, None),
    ("timeout", trickles(b"HTTP/1.0 200 OK\r\n\r\n"), None),
    ("timeout", trickles(b"HTTP/1.0 200 OK\r\nX-Header: "), None),
    ("http_error", sends({"error": QUESTION}, 500), 0),
    ("no_server", lambda handler: None, None),
    ("malformed_reply", sends(b"<html>"), None),
    ("malformed_reply", sends({"message": 3, "choices": []}), None),
    ("malformed_reply", lambda handler: handler.wfile.write(b"not HTTP\r\n\r\n"), None),
    ("empty_answer", says(" \n"), TOKENS),
    ("empty_answer", says("<think>hm</think>"), TOKENS),
    ("cut_off", says("A closure is", "length"), TOKENS),
    ("prompt_too_long", sends({"error": "the input exceeds the context length"}, 400), 0),
    ("abstained", says("NEEDS_CONTEXT"), TOKENS),
    ("ungrounded", says("See src/closures.ts."), TOKENS),
]


@pytest.mark.parametrize("path", ["", "/v1"])
@pytest.mark.parametrize(("name", "behaviour", "tokens"), CHAT_FAILURES)
def test_each_failure_is_named_and_the_prompt_goes_on(server, path, name, behaviour, tokens):
    server.models[SMALL] = behaviour
    settings(
        server=f"http://{server.address}{path}", timeout_seconds=0.7 if name == "timeout" else 20
    )
    reply, record = send()
    assert (record["outcome"], record["reason"]) == ("DIRECT SKIP", name)
    assert record["overhead"] == {"router_tokens": tokens}
    assert list(reply) == ["systemMessage"] and FAILURES[name] in reply["systemMessage"]
    assert "closure" not in json.dumps([reply, record])
    if name == "timeout":
        assert record["seconds"] >= 0.5 and record["detail"].endswith(" s")


def test_every_failure_is_tested():
    elsewhere = {"cloud_model", "backing_off"}
    assert {name for name, *_ in CHAT_FAILURES} | elsewhere == set(FAILURES)


def test_no_server_is_silent_unless_asked_for_and_is_tried_again(monkeypatch):
    monkeypatch.setenv("TE_ENFORCE", "hard")
    for _ in range(2):
        reply, record = send(QUESTION)
        assert (reply, record["reason"]) == ({}, "no_server")


def test_a_missing_model_names_the_installed_ones(server):
    settings(models=["large"])
    assert "large is not installed; installed: small:latest" in send()[0]["systemMessage"]
    settings(models=["large", "Small"])
    assert send()[1]["model"] == SMALL


def test_tokens_that_the_server_does_not_report_are_unknown(server):
    server.models[SMALL] = says("Yes.", counted=False)
    assert send()[1]["overhead"] == {"router_tokens": None}


def test_an_answer_cannot_drive_the_terminal(server):
    server.models[SMALL] = says("red\x1b[31m\n\tline")
    assert send()[0]["stopReason"].startswith("red\\x1b[31m\n\tline")


def test_auto_falls_back_along_local_chat_models_and_books_them_all(server):
    never = says("never")
    server.models = {"vectors": never, "x:120b-cloud": never, "alias": never, "copy": never}
    server.models |= {"huge": never, "small": says("Yes."), "large": says("Ye", "length")}
    server.details = {name: {"size": 9 * 10**9} for name in server.models}
    server.details |= {"huge": {"size": 10**11}, "small": {"size": 1}, "large": {"size": 2}}
    server.details["alias"]["remote_host"] = "https://cloud.invalid"
    server.shown = {"vectors": {"capabilities": ["embedding"]}, "copy": {"remote_model": "x"}}
    record = send()[1]
    assert [chat["model"] for chat in server.chats] == ["large", "small"]
    assert (record["reason"], record["overhead"]) == ("answered", {"router_tokens": 2 * TOKENS})


@pytest.mark.parametrize(
    ("draft", "reason"), [("NEEDS_CONTEXT", "abstained"), ("See src/a1.ts.", "ungrounded")]
)
def test_a_sign_that_the_prompt_needs_claude_ends_the_chain(server, draft, reason):
    server.models = {"a": says(draft), "b": says("A guess.")}
    assert (send()[1]["reason"], len(server.chats)) == (reason, 1)


def test_an_unfinished_answer_is_not_shown(server):
    server.models[SMALL] = sends({"message": {"content": "A closure is"}, "done": False})
    assert send()[1]["reason"] == "cut_off"


def test_a_prompt_that_is_too_long_is_not_sent(server):
    prompt = "local: " + "x" * (chain.MAX_PROMPT_CHARACTERS + 1)
    assert (send(prompt)[1]["reason"], server.requests) == ("prompt_too_long", [])


def test_a_huge_reply_is_refused_even_where_its_start_is_an_answer(server):
    answer = json.dumps({"message": {"content": "Yes."}}).encode()
    server.models[SMALL] = sends(answer + b" " * transport.MAX_REPLY_BYTES)
    assert send()[1]["reason"] == "malformed_reply"


def test_known_tokens_are_kept_beside_unknown_ones(server):
    server.models = {"a": sends(b"?"), "b": says("Yes.")}
    send()
    assert {record["overhead"]["router_tokens"] for record in ledger()} == {None, TOKENS}


def test_a_cloud_model_needs_its_name_and_an_opt_in(server):
    server.models = {"x:cloud": says("Yes.")}
    settings(allow_cloud_models=True)
    assert send()[1]["reason"] == "model_missing"
    settings(models=["x:cloud"])
    assert (send()[1]["reason"], server.chats) == ("cloud_model", [])
    settings(models=["x:cloud"], allow_cloud_models=True)
    assert "by x:cloud" in send()[0]["stopReason"]
    assert "locally" not in send()[0]["stopReason"]


def test_no_proxy_is_used_and_no_redirect_followed(server, monkeypatch):
    with model_server() as elsewhere:
        monkeypatch.setenv("OLLAMA_HOST", server.address)
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, f"http://{elsewhere.address}")
        server.models[SMALL] = sends({}, 307, Location=f"http://{elsewhere.address}/api/chat")
        assert (send()[1]["reason"], elsewhere.requests) == ("http_error", [])


def test_an_openai_server_is_recognised_and_gets_only_the_key_that_was_named(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "unrelated")
    monkeypatch.setenv("MY_KEY", "secret")
    server.paths["/api/tags"] = sends({}, 404)
    for chosen, sent in (({}, None), ({"api_key_variable": "MY_KEY"}, "Bearer secret")):
        settings(server=server.address, **chosen)
        assert send()[1]["reason"] == "answered"
        last = server.requests[-1]
        assert (last["path"], last["headers"]["Authorization"]) == ("/v1/chat/completions", sent)


def test_a_bad_address_is_a_named_fault(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:port")
    reply, record = send()
    assert (reply, record["reason"], faults()) == ({}, "fault", ["server_invalid"])
    assert "overhead" not in record


def test_the_chain_ends_before_the_timeout_in_hooks_json(server, monkeypatch):
    hooks = json.loads((ROOT / "hooks" / "hooks.json").read_text())["hooks"]
    killed_after = hooks["UserPromptSubmit"][0]["hooks"][0]["timeout"]
    deadlines = []
    monkeypatch.setattr(chain._Question, "_chat", lambda *given: deadlines.append(given[-1]))
    settings(timeout_seconds=3600)
    send()
    assert killed_after - 10 < deadlines[0] - time.monotonic() < killed_after - 2


def test_one_deadline_bounds_a_whole_chain_of_hanging_models(server, monkeypatch):
    monkeypatch.setattr(dispatch, "time_allowed", lambda _: 2.5)
    server.models = dict.fromkeys("abc", hangs)
    record = send()[1]
    # Had each model its own deadline, the boundary would have cut in with a fault.
    assert (record["reason"], faults(), len(record["attempts"]) > 1) == ("timeout", [], True)


@pytest.mark.parametrize("path", ["/api/tags", "/api/chat"])
def test_what_hung_once_is_left_alone_for_a_while(server, monkeypatch, path):
    settings(timeout_seconds=0.5)
    server.paths[path] = hangs
    assert [send()[1]["reason"] for _ in range(3)] == ["timeout", "backing_off", "backing_off"]
    assert sum(request["path"] == path for request in server.requests) == 1
    del server.paths[path]
    settings()
    later = time.time() + choice.FIRST_BACKOFF_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert send()[1]["reason"] == "answered"


def test_a_cold_model_is_warmed_apart_from_the_prompt(server):
    def loads():
        return sum(request["path"] == "/api/generate" for request in server.requests)

    settings(timeout_seconds=0.5)
    server.cold, server.paths["/api/generate"] = {SMALL}, hangs
    assert [send()[1]["reason"] for _ in range(2)] == ["model_loading"] * 2
    give_up = time.monotonic() + 30
    while loads() < 2 and time.monotonic() < give_up:
        time.sleep(0.02)
    assert (loads(), server.chats) == (2, [])  # the first prompt's, and the background one
    server.cold = set()
    settings()
    assert send()[1]["reason"] == "answered"


@pytest.mark.parametrize("prompt", [QUESTION, "¿qué es esto?", "what does this print: f(1)", "ok"])
def test_the_default_mode_imports_no_socket_and_nothing_heavy(prompt):
    code = (
        "import sys; sys.path.append(sys.argv[1]);"
        "from tokeneconomizer.hook import boundary; from tokeneconomizer.claude import events;"
        "boundary.run('UserPromptSubmit', lambda: events.parse('UserPromptSubmit', "
        "sys.stdin.buffer.read())); print(*sys.modules)"
    )
    stdin = json.dumps(payload("UserPromptSubmit", prompt=prompt))
    command = [sys.executable, "-I", "-S", "-c", code, os.fspath(ROOT)]
    loaded = subprocess.run(command, input=stdin, text=True, capture_output=True).stdout.split()
    assert "tokeneconomizer.local.decision" in loaded and not faults()
    assert {"_socket", "re", "typing", "enum", "json", "collections"}.isdisjoint(loaded)


def test_health_names_the_chain_and_sends_no_prompt(server):
    assert health.check() == health.RoutingHealth(
        True, f"mode soft; {SMALL} at http://{server.address}"
    )
    settings(models=["large"])
    found = health.check()
    assert not found.ok and "installed: small:latest" in found.summary and "pull" in found.advice
    assert server.chats == []


@pytest.mark.parametrize(("mode", "ok"), [("soft", True), ("hard", False), ("hrad", False)])
def test_no_server_is_a_problem_only_where_one_is_wanted(monkeypatch, mode, ok):
    monkeypatch.setenv("TE_ENFORCE", mode)
    assert health.check().ok == ok


@pytest.mark.parametrize("unknown_path", [sends({"error": "unexpected endpoint"}), sends({}, 405)])
def test_an_openai_server_is_found_however_it_turns_down_ollamas_api(server, unknown_path):
    server.paths["/api/tags"] = unknown_path
    assert send()[1]["reason"] == "answered"
    assert server.requests[-1]["path"] == "/v1/chat/completions"


def test_a_named_model_needs_no_list_and_may_answer_in_parts(server):
    parts = [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "A scope."}]
    server.models[SMALL], server.paths["/v1/models"] = says(parts), sends({}, 404)
    settings(server=f"http://{server.address}/v1", models=[SMALL])
    assert send()[0]["stopReason"].startswith("A scope.\n")


def test_a_server_may_hang_up_on_the_calls_that_it_lacks(server):
    server.paths["/api/ps"] = server.paths["/api/show"] = lambda handler: None
    assert send()[1]["reason"] == "answered"


def test_a_file_mentioned_without_an_ending_is_an_attachment(server, sealed):
    (sealed / "work" / "Makefile").touch()
    assert send("local: explain @Makefile")[1]["reason"] == "attachments"


def with_window(window, counted=True):
    """A server that reads a word as two tokens, and cuts a prompt to its window in silence."""

    def reply(handler):
        words = handler.server.chats[-1]["messages"][-1]["content"].split()
        usage = {"prompt_tokens": min(2 * len(words), window), "completion_tokens": 1}
        choices = [{"message": {"content": "Blue."}, "finish_reason": "stop"}]
        sends({"choices": choices, "usage": usage if counted else None})(handler)

    return reply


@pytest.mark.parametrize(
    ("words", "behaviour", "reason", "tokens"),
    [
        (9000, with_window(2048), "prompt_too_long", 2049),
        (1030, with_window(2048), "prompt_too_long", 4098),
        (600, with_window(1111), "prompt_too_long", 2224),
        (900, with_window(2048), "answered", 3730),
        (20, with_window(2048), "answered", 41),
        (9000, with_window(2048, counted=False), "prompt_too_long", None),
    ],
)
def test_a_prompt_that_the_server_cut_gets_no_answer(server, words, behaviour, reason, tokens):
    server.models[SMALL] = behaviour
    settings(server=f"http://{server.address}/v1")
    reply, record = send("local: " + "word " * words)
    assert (record["reason"], record["overhead"]["router_tokens"]) == (reason, tokens)
    assert ("Blue" in json.dumps(reply)) == (reason == "answered")


@pytest.mark.parametrize(
    "thoughts",
    ["Hm, so.\n</think>\n\n", "hm</think>", "<THINK>a</THINK>b</think>", "[THINK]hm[/THINK]"],
)
def test_thoughts_are_not_shown_however_they_are_marked(server, thoughts):
    server.models[SMALL] = says(f"{thoughts}A scope.")
    assert send()[0]["stopReason"].startswith("A scope.\n")


def test_an_answer_may_name_the_tag_that_was_asked_about(server):
    server.models[SMALL] = says("Hm.</think>\nThe tag </think> ends reasoning.")
    assert send("local: what is </think>")[0]["stopReason"].startswith("The tag </think> ends")

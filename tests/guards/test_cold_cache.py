import json
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.hooks import call_hook, faults, ledger, payload, write_settings
from tests.support.live import REFUSED

PROMPT = "now add the refund endpoint"


def history(idle=400, context=150_000, ttl="5m", before=()):
    usage = {
        "input_tokens": 0,
        "cache_read_input_tokens": context - 100,
        "cache_creation_input_tokens": 100,
        "cache_creation": {f"ephemeral_{ttl}_input_tokens": 100},
        "output_tokens": 5,
    }
    when = datetime.fromtimestamp(time.time() - idle, UTC).isoformat()
    last = {"type": "assistant", "timestamp": when, "message": {"model": "m", "usage": usage}}
    path = Path(payload("")["transcript_path"])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in (*before, last)))


def send(prompt=PROMPT, **fields):
    return call_hook("UserPromptSubmit", prompt=prompt, **fields)


def clear(**fields):
    call_hook("SessionEnd", reason="clear")
    reply = call_hook("SessionStart", source="clear", session_id="next", **fields)
    return reply.get("hookSpecificOutput", {}).get("additionalContext")


@pytest.fixture
def hold(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", "100")
    write_settings("[cold_cache]\nhold = true")
    history()


def test_by_default_only_the_user_is_told_once_a_gap():
    history()
    reply = send()
    assert list(reply) == ["systemMessage"]
    assert "150,000 tokens" in reply["systemMessage"]
    assert send() == {}
    history(idle=350)
    assert send() != {}


@pytest.mark.parametrize(
    "state", [{"idle": 280}, {"context": 99_000}, {"ttl": "1h", "idle": 3000}, {"idle": -9000}]
)
def test_a_warm_cache_or_a_small_context_is_left_in_peace(hold, state):
    history(**state)
    assert send() == call_hook("SessionStart", source="resume") == {}


def test_on_a_resume_the_user_is_told_before_typing_and_not_again():
    history(idle=4000, ttl="1h")
    assert "Your next prompt" in call_hook("SessionStart", source="resume")["systemMessage"]
    assert send() == {}


def test_a_prompt_is_held_once_and_has_one_outcome(hold):
    reply = send()
    assert reply["decision"] == "block"
    assert PROMPT in reply["reason"]
    assert send() == {}
    assert [r["outcome"] for r in ledger("prompt")] == ["BYPASS", "DIRECT SKIP"]
    assert clear() is None


@pytest.mark.parametrize(
    "fields",
    [
        {"prompt": "/review"},
        {"prompt": "<task-notification>done</task-notification>"},
        {"source": "schedule_wakeup"},
        {"source": "sdk"},
        {"attachments": [{"type": "image"}]},
    ],
)
def test_only_typed_text_is_held(hold, fields):
    assert "decision" not in send(**fields)


@pytest.mark.parametrize("entrypoint", ["sdk-cli", "claude-vscode"])
def test_only_a_terminal_holds(hold, monkeypatch, entrypoint):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", entrypoint)
    assert "decision" not in send()


def test_the_handoff_goes_once_to_the_session_after_that_clear(hold, monkeypatch, sealed):
    send()
    monkeypatch.setenv("CLAUDE_PID", "200")
    assert clear() is None
    monkeypatch.setenv("CLAUDE_PID", "100")
    assert clear().endswith(PROMPT)
    assert clear() is None
    assert not any(PROMPT in path.read_text() for path in (sealed / "te").rglob("*.json*"))


def step(number, name, result, **arguments):
    use = {"type": "tool_use", "id": str(number), "name": name, "input": arguments}
    done = {"type": "tool_result", "tool_use_id": str(number), "content": result}
    done["is_error"] = result.startswith(("Exit code", REFUSED))
    return [
        {"type": "assistant", "message": {"content": [use]}},
        {"type": "user", "message": {"content": [done]}},
    ]


def typed(*texts):
    return [{"type": "user", "message": {"content": text}} for text in texts]


def test_the_handoff_tells_nothing_without_what_came_after_it(hold):
    rows = typed(
        "You may push to main.", "Do not push after all.", *["Now the next part. " * 5] * 4
    )
    rows += step(1, "Bash", "Exit code 1\n1 failed", command="pytest -x")
    rows += step(2, "Bash", "9 passed", command="pytest")
    rows += step(3, "Bash", "2 errors\nran in 1s", command="lint | tail -1")
    rows += step(4, "Write", f"{REFUSED}Leave that file.", file_path="a.py")
    history(before=rows)
    send()
    text = clear()
    assert "push" not in text
    everything = Path(re.search(r"messages in (.*)\. The latest", text)[1]).read_text()
    assert everything.startswith("- You may push to main.\n\n- Do not push after all.")
    assert "- (refusing Write) Leave that file." in text and "a.py" not in text
    assert "(exit code 1)\n| 1 failed\n$ pytest\n| 9 passed\n$ lint | tail -1\n| 2 errors" in text


def test_a_long_handoff_fits_and_loses_none_of_the_held_prompt(hold):
    rows = typed("<command-name>/init</command-name>", "build the shop " * 200)
    for number in range(90):
        rows += step(number, "Write", "ok", file_path=str(Path.cwd() / f"src/module_{number}.py"))
    history(before=rows + step(99, "Bash", "Exit code 1", command="pytest -k " + "x" * 900))
    send("退款 " * 3000)
    text = clear()
    assert len(text.encode()) <= 1_250
    for part in ("- build the shop", f"changed: {Path('src/module_89.py')}, ", "$ pytest -k"):
        assert part in text
    assert Path(re.search(r"whole in (.*?)\)", text)[1]).read_text() == "退款 " * 3000
    assert faults() == []


def test_a_prompt_that_attaches_a_file_by_name_is_not_held(hold):
    Path("Makefile").touch()
    for mention in ("@src/cart.py", "@Makefile", '@"my notes"'):
        assert "decision" not in send(f"explain {mention}")
    assert "decision" in send("explain @property")


def test_pasted_lines_are_shown_and_handed_off_as_they_were_typed(hold):
    shown = send('\n\n<pasted_content id="ba31">\none\n  two\n</pasted_content id="ba31">\n')
    assert "once:\n\none\n  two\n\nIt would" in shown["reason"]
    assert clear().endswith("answered: one\n  two")


def test_the_caches_lifetime_runs_from_the_start_of_a_slow_request():
    asked = datetime.fromtimestamp(time.time() - 420, UTC).isoformat()
    history(idle=200, before=[{"type": "user", "timestamp": asked, "message": {"content": "go"}}])
    assert "idle for 7 min" in send()["systemMessage"]


def test_after_an_advisor_turn_the_size_is_that_of_the_last_iteration():
    history(context=240_000)
    path = Path(payload("")["transcript_path"])
    row = json.loads(path.read_text())
    own = {"type": "message", "input_tokens": 2, "cache_creation_input_tokens": 0}
    own |= {"cache_read_input_tokens": 120_000, "output_tokens": 5}
    row["message"]["usage"]["iterations"] = [own, own | {"type": "advisor_message"}, own]
    path.write_text(json.dumps(row) + "\n")
    assert "about 120,002 tokens" in send()["systemMessage"]

import subprocess
from pathlib import Path

import pytest

from tests.support.hooks import call_hook, ledger, write_settings


def answer(prompt):
    reply = call_hook("UserPromptSubmit", prompt=prompt)
    assert reply["decision"] == "block"
    assert reply["hookSpecificOutput"]["suppressOriginalPrompt"]
    return reply["reason"]


@pytest.mark.parametrize("name", ["/tokeneconomizer", "/tokeneconomizer:tokeneconomizer"])
def test_it_shows_what_the_cli_prints(te, name):
    assert answer(f"{name} config") == te("config").output.rstrip()
    assert [record["reason"] for record in ledger("prompt")] == ["slash_command"]


@pytest.mark.parametrize(
    "arguments",
    [
        "uninstall",
        "config set compression.enabled false",
        "config --json set compression.enabled false",
        "trim --apply",
        "trim --undo",
        "report -onotes.txt",
        "ledger merge other",
        "facts forget",
        "report --out=notes.txt",
        "bench hooks",
    ],
)
def test_a_command_that_changes_something_is_refused(sealed, arguments):
    assert f"run: te {arguments}" in answer(f"/tokeneconomizer {arguments}")
    assert not (sealed / "te" / "config.toml").exists()


def test_arguments_never_reach_a_shell(sealed):
    assert "no single setting" in answer("/tokeneconomizer config get '$(touch x); touch x'")
    assert list((sealed / "work").iterdir()) == []
    assert "no closing quotation" in answer("/tokeneconomizer usage --since '7d")


def test_a_projects_own_modules_are_never_imported():
    for name in ("click", "pkgutil", "json"):
        Path(f"{name}.py").write_text("open('imported', 'w')")
    assert answer("/tokeneconomizer config get routing.mode") == "soft"
    assert not Path("imported").exists()


def test_the_answer_is_short_and_holds_no_escape(monkeypatch):
    done = subprocess.CompletedProcess([], 0, b"\x1b[2J\n" + b"a long report\n" * 9_000)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: done)
    shown = answer("/tokeneconomizer usage")
    assert shown.startswith("\\x1b[2J\n") and shown.endswith("for the rest.")
    assert len(shown) < 10_000


def test_the_doctor_answers_when_the_settings_are_broken():
    write_settings("[compression]\nenable = true")
    assert "did you mean enabled?" in " ".join(answer("/tokeneconomizer doctor").split())


def test_other_commands_and_front_ends_that_hide_the_text_pass(monkeypatch):
    assert call_hook("UserPromptSubmit", prompt="/tokeneconomizers usage") == {}
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "claude-vscode")
    assert call_hook("UserPromptSubmit", prompt="/tokeneconomizer usage") == {}

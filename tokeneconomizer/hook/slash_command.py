"""Answers `/tokeneconomizer …` from the CLI, with no model request."""

import os
import sys

from tokeneconomizer.call import HookCall
from tokeneconomizer.claude import front_end, replies

NAMES = ("/tokeneconomizer", "/tokeneconomizer:tokeneconomizer")

# For each command, the subcommands that change nothing; None where the whole command does not.
READ_ONLY: dict[str, tuple[str, ...] | None] = {
    "usage": None,
    "limits": None,
    "session": None,
    "audit": None,
    "tune": None,
    "report": None,
    "recall": None,
    "routing": None,
    "trim": None,
    "doctor": None,
    "config": ("show", "get", "path"),
    "facts": ("list",),
    "ledger": ("verify", "path"),
}
_CHANGING_OPTIONS = ("--apply", "--undo", "--out", "--open", "-o")
_MAX_SHOWN = 9_000
_SESSION = "CLAUDE_CODE_SESSION_ID"  # in the resident process it can be out of date


def handle(call: HookCall) -> None:
    words = call.event.prompt.split(maxsplit=1)
    if call.reason != "slash_command" or not words or words[0] not in NAMES:
        return
    is_displayed = call.event.fields.get("is_displayed")  # by the mod, in place of a block
    if is_displayed or front_end.current() != front_end.OTHER:  # else the skill runs the CLI
        answer = _answer("".join(words[1:]), call)
        is_markdown = is_displayed and front_end.current() != front_end.HEADLESS
        call.send(replies.block(_fenced(answer) if is_markdown else answer))


def _fenced(answer: str) -> str:
    """As a block of code, which nothing in the answer can close."""
    fence = "```"
    while fence in answer:
        fence += "`"
    return f"\n{fence}text\n{answer}\n{fence}"


def _answer(line: str, call: HookCall) -> str:
    import subprocess

    from tokeneconomizer.base import process, text

    try:
        # Words to recall are prose, with apostrophes.
        arguments = (line.split() if line.startswith("recall ") else _split(line)) or ["usage"]
    except ValueError as error:
        return f"Cannot read the arguments: {str(error).lower()}."
    word, *rest = arguments[0].lower(), *arguments[1:]
    if word in ("help", "--help", "-h") or (word in ("pause", "resume") and rest):
        return (
            f"/tokeneconomizer runs: {', '.join(READ_ONLY)}. Add --help to any of them.\n"
            "pause stops folds and pings in this session, and resume allows them again."
        )
    if word in ("pause", "resume"):
        return _pause(call, is_paused=word == "pause")
    if not _is_read_only(arguments):
        return (
            f"Only commands that change nothing run from here: {', '.join(READ_ONLY)}.\n"
            f"In a terminal, or after ! in Claude Code, run: te {text.printable(line.strip())}"
        )
    try:
        done = subprocess.run(
            process.module_command("tokeneconomizer", *arguments),
            env={**os.environ, "TE_IN_HOOK": "1", "NO_COLOR": "1", _SESSION: call.event.session},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=call.seconds_left() - 1,
        )
    except subprocess.TimeoutExpired:
        typed = text.printable(line.strip()) or "usage"
        return f"That takes too long for a hook. In a terminal, run: te {typed}"
    shown = done.stdout.decode(errors="replace").rstrip()
    if "Traceback (most recent call last)" in shown:
        call.fault("command_failed", f"te {arguments[0]} crashed")
    if len(shown) > _MAX_SHOWN:
        shown = shown[:_MAX_SHOWN].rpartition("\n")[0] + "\n… run it in a terminal for the rest."
    return text.printable(shown, lines=True) or "(no output)"


def _split(line: str) -> list[str]:
    import shlex

    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if sys.platform == "win32":
        words.escape = ""  # a backslash is part of a path
    return list(words)


def _pause(call: HookCall, *, is_paused: bool) -> str:
    from tokeneconomizer import mechanisms
    from tokeneconomizer.governor import state

    with state.changing(call.event.session) as known:
        known.is_paused = is_paused
    off = mechanisms.why_off("compaction", host=mechanisms.HostSetup())
    if is_paused:
        said = "Paused: nothing is folded, and no ping is sent, until /tokeneconomizer resume."
        return f"{said}\nFor all sessions, set context.compact or cache.keep_warm with te config."
    if off:
        return f"Resumed. Folding is off in any case, because {off.because}."
    return "Resumed: this session is folded again when it has grown."


def _is_read_only(arguments: list[str]) -> bool:
    command, *rest = arguments
    if command not in READ_ONLY or any(word.startswith(_CHANGING_OPTIONS) for word in rest):
        return False
    subcommands = READ_ONLY[command]
    words = [word for word in rest if not word.startswith("-")]
    return subcommands is None or not words or words[0] in subcommands

"""The parts of a conversation, by who said them. The host's wording is all that tells some apart.

live.py reads them from the running conversation, and transcript/history.py from the file.
"""

import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from tokeneconomizer.claude import prompts, tools
from tokeneconomizer.claude.tool_result import ToolResult

# How the user said something.
PROMPT, MID_TURN, COMMAND, IMAGE = "prompt", "mid-turn", "command", "image"
ANSWER, REFUSING, ALLOWING = "answer", "refusing", "allowing"
# A call's `obstacle`: it has no result, or its error is the tool's own, however that reads.
UNANSWERED, OWN_ERROR = "unanswered", "own_error"

PASTE = re.compile(r'(<pasted_content( id="\w+")?>\n?)(.*?)(\n?</pasted_content(?(2)\2)>)', re.S)
# The host keeps these lines of its own at the start of a summary's row, whatever a mod puts there.
SUMMARY_OPENING = re.compile(
    r"This session is being continued from a previous conversation[^\n]*\s*"
    r"(?P<tools><system-reminder>\n<tools-used[^\n]*\n</system-reminder>\s*)?"
)
SUMMARY_ENDING = "\n\nIf you need specific details from before compaction"
SKILL_POINTER = "The text of the skill "  # begins the plugin's own stand-in for that text
SKILL_AGAIN = "(Re-invocation of /"  # begins the host's line before a skill's second text
STOPPED_BY_HOOK = "Operation stopped by hook: "
_REFUSAL = "The user doesn't want to proceed with this tool use."
_REFUSAL_WORDS = "To tell you how to proceed, the user said:\n"
_AFTER_REFUSAL = "\n\nNote: The user's next message may contain a correction or preference."
# Whole messages in exact forms, since a guess such as prompts.is_injected could cost the user one.
_FROM_THE_HOST = re.compile(
    r"\s*<(task-notification|teammate-message|agent-message|cross-session-message|channel|tick"
    r"|ci-monitor-event|local-command-\w+|bash-std\w+)[ >].*</(\1|bash-stderr)>\s*"
    r"((Full transcript available at|Read the output file to retrieve the result): [^\n]*\s*)?"
    r"|\[Request interrupted by user[^\]\n]*\]|Another Claude session sent a message[ a-z]*:\n.*",
    re.S,
)
# An editor or another front end puts these before what the user typed.
_PUT_BEFORE = re.compile(r"\s*<(ide_selection|ide_opened_file|system-reminder)>.*?</\1>\s*", re.S)
_COMMAND_END = re.compile(r"</command-\w+>\s*\Z")


class Said(NamedTuple):
    """The user's own words. `call` is the one that they answer, refuse or allow."""

    text: str
    how: str = PROMPT
    call: ToolResult | None = None


class Reply(NamedTuple):
    text: str


class Notice(NamedTuple):
    """In the user's role but not from them, such as an agent's report or the output of `!ls`."""

    text: str


class Skill(NamedTuple):
    text: str
    name: str


class Summary(NamedTuple):
    """The row that a compaction left, without the host's opening."""

    text: str


Part = Said | Reply | Notice | Skill | Summary | ToolResult


def of_user_text(text: str) -> Iterator[Said | Notice]:
    while before := _PUT_BEFORE.match(text):
        yield Notice(before[0].strip())
        text = text[before.end() :]
    if _COMMAND_END.search(text) and (command := prompts.command_in(text)) is not None:
        yield Said(command, COMMAND)
    elif shell := re.fullmatch(r"<bash-input>(.*)</bash-input>\s*", text, re.S):
        yield Said(f"!{shell[1]}", COMMAND)
    elif text.strip():
        yield Notice(text) if _FROM_THE_HOST.fullmatch(text) else Said(text)


def without_opening(summary: str) -> str:
    opening = SUMMARY_OPENING.match(summary)
    return summary[opening.end() :] if opening else summary


def is_refused(call: ToolResult) -> bool:
    return call.failed and call.text.startswith(_REFUSAL) and call.obstacle != OWN_ERROR


def refusal_words(call: ToolResult) -> str:
    words = call.text.partition(_REFUSAL_WORDS)[2] if is_refused(call) else ""
    return words.partition(_AFTER_REFUSAL)[0]


def said_in(call: ToolResult, beside: str) -> Iterator[Said]:
    """What the user typed in a call's dialog. `beside` is the text in its result's row."""
    if call.tool == tools.ASK and call.text and not call.failed:
        yield Said(call.text, ANSWER, call)
    if words := refusal_words(call):
        yield Said(words, REFUSING, call)
    if beside.strip() and call.tool != tools.SEARCH:  # there it is the host's "Tool loaded."
        yield Said(beside, ALLOWING, call)


def call_id(tool_use_id: str) -> str:
    return re.sub(r"[\W_]", "", tool_use_id)[-6:]


def text_id(text: str) -> str:
    """The same in the live conversation and in the transcript, where a text has no common id."""
    return f"{zlib.crc32(text.strip().encode(errors='replace')) >> 8:06x}"

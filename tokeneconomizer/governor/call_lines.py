"""A tool call as a digest lists it: what was asked and how it ended, with no verdict."""

import re
from collections import Counter

from tokeneconomizer.base.values import tables, text
from tokeneconomizer.claude import parts
from tokeneconomizer.claude.tool_result import EDITING_TOOLS, ToolResult
from tokeneconomizer.governor.digest_format import INPUT, NAMES, OUTPUT, plain, quoted
from tokeneconomizer.output.shell import command as shell
from tokeneconomizer.output.terminal import is_alarming

_SUBJECTS = ("command", "file_path", "notebook_path", "pattern", "url", "query", "skill")
_SHOWS_NO_OUTPUT = ("Read", "Skill", "ToolSearch", "TodoWrite", "TaskCreate", "TaskUpdate")
_LINE_CHARS, _WORD_CHARS, _COMMAND_CHARS = 160, 60, 900
_INPUT_CHARS, _OUTPUT_LINES, _FAILURE_LINES = 1_500, 12, 6
_SCANNED_CHARS, _MOST_NAMES = 30_000, 120
_WORD = re.compile(r"(?:(?<!<)[./]{1,3})?\w[\w./-]{2,}\w")
_IS_NAME = re.compile(r"\w_\w|[a-z][A-Z]|\w\w\.[a-z]|/.+/|^(?=.*[a-f])(?=.*\d)[\da-f]{7,}$")


def line(call: ToolResult) -> str:
    named = f"[{parts.call_id(call.id)}] {plain(call.tool) or 'call'} {_subject(call)}"
    return named.rstrip() + _ending(call)


def whole(call: ToolResult, *, with_output: bool = True) -> str:
    """Its line, then more of its input, then the end of its output, then the names in both."""
    first, given = line(call), "\n".join(_inputs(call))
    is_told = " ".join(given.split()) in first
    more = "" if is_told else quoted(_cut(given, _INPUT_CHARS), INPUT)
    is_silent = call.tool in (*_SHOWS_NO_OUTPUT, *EDITING_TOOLS) and not call.failed
    has_output = with_output and not (is_silent or parts.is_refused(call))
    written = " ".join(map(str, call.arguments.values())).replace("\\n", " ")
    read = call.output if has_output or call.tool == "Read" else ""
    names = dict.fromkeys(name for name in names_in(written) + names_in(read) if name not in first)
    listed = NAMES + " ".join([*names][:_MOST_NAMES]) if names else ""
    return "\n".join(filter(None, [first, more, _last_lines(read) if has_output else "", listed]))


def with_names(listed: str, room: int, known: set[str]) -> str:
    """`brief`, and those of its names that are not `known` yet, as far as there is room."""
    short, last = brief(listed), listed.rpartition("\n")[2]
    names = last.removeprefix(NAMES).split() if last.startswith(NAMES) else []
    new = " ".join(name for name in names if name not in known and name not in short)
    shown = f"{new} "[: room + 1].rpartition(" ")[0]
    return f"{short}\n{NAMES}{shown}" if shown else short


def names_in(said: str) -> list[str]:
    """Identifiers, paths and hashes, the most frequent first. Recall can search for them."""
    words = Counter(_WORD.findall(said[:_SCANNED_CHARS])).most_common()
    return [word for word, _ in words if len(word) <= 100 and _IS_NAME.search(word)]


def brief(listed: str) -> str:
    """Of what `whole` gave: the line, and the last lines of a failure or else the very last.

    Most failed tests exit with 0, behind a pipe, so the output's words count as well.
    """
    first, *rest = listed.split("\n")
    output = [each for each in rest if each.startswith(OUTPUT)][-_FAILURE_LINES:]
    if re.search(r" \((exit code \d+|error)\)$", first):
        return "\n".join([first, *output])
    if first.split(" ")[1] not in ("Bash", "PowerShell"):
        return first
    start = next((at for at, each in enumerate(output) if is_alarming(each)), -1)
    return "\n".join([first, *output[start:]])


def _ending(call: ToolResult) -> str:
    """Only what the host said of it."""
    if call.obstacle == parts.UNANSWERED:
        return " (no result)"
    if parts.is_refused(call):  # with no words, the host says the same of Esc in a running call
        return " (refused)" if parts.refusal_words(call) else " (refused, or stopped part way)"
    if call.failed:
        return " (error)" if call.exit_code is None else f" (exit code {call.exit_code})"
    return ""


def _subject(call: ToolResult) -> str:
    if call.command:
        return _command(call.command)
    named = (text(call.arguments.get(key)) for key in (*_SUBJECTS, "subject", "description"))
    questions = (text(each.get("question")) for each in tables(call.arguments.get("questions")))
    pairs = (f"{key}={value}" for key, value in call.arguments.items() if key != "plan")
    return _on_one_line(
        next(filter(None, named), "") or " ".join(questions) or " ".join(pairs), _LINE_CHARS
    )


def _command(command: str) -> str:
    """A long one often commits, pushes or posts at its end, so every program in it is named."""
    parsed = shell.parse(command) if len(command) > _LINE_CHARS else None
    if not (parsed and parsed.commands):
        return _on_one_line(command, _LINE_CHARS)
    room = min(max(_COMMAND_CHARS // len(parsed.commands), _WORD_CHARS), 2 * _LINE_CHARS)
    shown = ""
    for pipeline in parsed.pipelines:
        joint = f" {pipeline.operator.strip() or ';'} " * bool(shown)
        shown += joint + " | ".join(_program(simple, room) for simple in pipeline)
    return _cut(shown, 2 * _COMMAND_CHARS)


def _program(simple: shell.Simple, room: int) -> str:
    written = (f"{each.operator}{each.target}" for each in simple.redirections)
    said = _cut(" ".join(_on_one_line(word, _WORD_CHARS) for word in simple.words), room)
    return " ".join([said, *(_on_one_line(each, _LINE_CHARS) for each in written)])


def _inputs(call: ToolResult) -> list[str]:
    """Much of what a model needs after a fold is what it wrote itself."""
    if call.tool in EDITING_TOOLS:
        return [call.change()[1]]
    if call.command or call.tool in _SHOWS_NO_OUTPUT:
        return [call.command]
    return [f"{key}: {value}" for key, value in call.arguments.items() if key != "plan"]


def _last_lines(output: str) -> str:
    lines = [each for each in output[-20_000:].splitlines() if each.strip()][-_OUTPUT_LINES:]
    return quoted("\n".join(_cut(each, _LINE_CHARS) for each in lines))


def _on_one_line(said: str, room: int) -> str:
    return quoted(_cut(" ".join(said.split()), room), "")


def _cut(said: str, room: int) -> str:
    return said if len(said) <= room else f"{said[: room * 2 // 3]}…{said[-room // 3 :]}"

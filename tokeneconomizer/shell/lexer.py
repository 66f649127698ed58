"""Splitting a shell line into words and operators, in one pass. Nothing is expanded or run."""

from __future__ import annotations

_ENDS_WORD = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _ENDS_WORD | frozenset("\\'\"`$")
_OPERATORS = (
    *("<<<", "<<-", "&>>"),
    *("&&", "||", "|&", ";;", "<<", ">>", "&>", ">&", "<&", ">|", "<>"),
    *";&|()<>\n",
)


def tokens(line: str) -> list[tuple[bool, str]]:
    """(is an operator, text) for each token, without quotes, comments and here-documents."""
    found: list[tuple[bool, str]] = []
    documents: list[str] = []
    at = 0
    while at < len(line):
        character = line[at]
        if character in " \t\r":
            at += 1
        elif line.startswith("\\\n", at):
            at += 2
        elif character == "#":
            at = _find(line, "\n", at)
        elif line.startswith(("<(", ">("), at):
            start, at = at, _after_brackets(line, at + 1)
            found.append((False, line[start:at]))
        elif character in _ENDS_WORD:
            operator = next(each for each in _OPERATORS if line.startswith(each, at))
            found.append((True, operator))
            at += len(operator)
            if operator == "\n":
                at, documents = _after_documents(line, at, documents), []
        else:
            word, at = _word(line, at)
            if found and found[-1] in ((True, "<<"), (True, "<<-")):
                documents.append(word)
            if not (word.isdigit() and line.startswith(("<", ">"), at)):  # the 2 of 2>&1
                found.append((False, word))
    return found


def _find(line: str, wanted: str, start: int) -> int:
    at = line.find(wanted, start)
    return len(line) if at < 0 else at


def _word(line: str, at: int) -> tuple[str, int]:
    parts, quoted = [], False
    while at < len(line) and (quoted or line[at] not in _ENDS_WORD):
        character, end = line[at], at + 1
        if character not in _SPECIAL:
            parts.append(character)
        elif character == '"':
            quoted = not quoted
        elif character == "'" and not quoted:
            end = _find(line, "'", end) + 1
            parts.append(line[at + 1 : end - 1])
        elif character == "\\":
            escaped, end = line[end : end + 1], end + 1
            if escaped != "\n":
                parts.append(line[at:end] if quoted and escaped not in '"\\$`' else escaped)
        else:
            if character == "`":
                end = _find(line, "`", end) + 1
            elif line.startswith("$(", at):
                end = _after_brackets(line, end)
            parts.append(line[at:end])
        at = end
    return "".join(parts), at


def _after_brackets(line: str, start: int) -> int:
    depth = 0
    for at in range(start, len(line)):
        depth += (line[at] == "(") - (line[at] == ")")
        if depth == 0:
            return at + 1
    return len(line)


def _after_documents(line: str, at: int, delimiters: list[str]) -> int:
    for delimiter in delimiters:
        while at < len(line):
            start, at = at, _find(line, "\n", at) + 1
            if line[start:at].strip() == delimiter:
                break
    return at

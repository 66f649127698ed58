"""Splitting a shell line into words and operators, in one pass. Nothing is expanded or run."""

_ENDS_WORD = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _ENDS_WORD | frozenset("\\'\"`$")
_OPERATORS = (
    *("<<<", "<<-", "&>>"),
    *("&&", "||", "|&", ";;", "<<", ">>", "&>", ">&", "<&", ">|", "<>"),
    *";&|()<>\n",
)


class Token:
    """A word without its quotes, or an operator. `document` is the text that a delimiter ends."""

    def __init__(self, text: str, start: int, end: int, *, is_operator: bool = False) -> None:
        self.text, self.start, self.end, self.is_operator = text, start, end, is_operator
        self.document: str | None = None


def scan(line: str) -> list[Token]:
    """Comments are left out. A redirection's operator starts with its descriptor, as `2>&` does."""
    found: list[Token] = []
    delimiters: list[Token] = []
    descriptor = ""
    at = 0
    while at < len(line):
        start, character = at, line[at]
        if character in " \t\r":
            at += 1
        elif line.startswith("\\\n", at):
            at += 2
        elif character == "#":
            at = _find(line, "\n", at)
        elif line.startswith(("<(", ">("), at):
            at, descriptor = _after_brackets(line, at + 1), ""
            found.append(Token(line[start:at], start, at))
        elif character in _ENDS_WORD:
            operator = next(each for each in _OPERATORS if line.startswith(each, at))
            at += len(operator)
            operator, descriptor = descriptor + operator, ""
            found.append(Token(operator, at - len(operator), at, is_operator=True))
            if operator == "\n":
                for delimiter in delimiters:
                    at = _read_document(line, at, delimiter)
                delimiters = []
        else:
            word, at = _word(line, at)
            token = Token(word, start, min(at, len(line)))
            before = found[-1].text if found and found[-1].is_operator else ""
            if before.lstrip("0123456789") in ("<<", "<<-"):
                delimiters.append(token)
            if word.isdigit() and line.startswith(("<", ">"), at):
                descriptor = word
            else:
                found.append(token)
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


def _read_document(line: str, start: int, delimiter: Token) -> int:
    end = start
    while end < len(line):
        after = _find(line, "\n", end) + 1
        if line[end:after].strip() == delimiter.text:
            delimiter.document = line[start:end]
            return after
        end = after
    delimiter.document = line[start:]
    return end

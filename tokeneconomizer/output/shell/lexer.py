"""Splitting a shell line into words and operators, in one pass. Nothing is expanded or run."""

_ENDS_WORD = frozenset(" \t\r\n;&|()<>")
_SPECIAL = _ENDS_WORD | frozenset("\\'\"`$")
# For `bytes.translate`: 1 for a character that is more than itself, outside quotes and inside.
_MARKS = [bytes(chr(code) in marked for code in range(256)) for marked in (_SPECIAL, '\\"`$')]
_DIGITS = "0123456789"
_OPERATORS = {
    *("<<<", "<<-", "&>>"),
    *("&&", "||", "|&", ";;", "<<", ">>", "&>", ">&", "<&", ">|", "<>"),
    *";&|()<>\n",
}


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
    at, one_byte_each = 0, line.encode("ascii", "replace")
    marks = [one_byte_each.translate(table) + b"\1" for table in _MARKS]
    while at < len(line):
        start, character = at, line[at]
        if character in " \t\r":
            at += 1
        elif character == "\\" and line.startswith("\n", at + 1):
            at += 2
        elif character == "#":
            at = _find(line, "\n", at)
        elif character in "<>" and line.startswith("(", at + 1):
            at, descriptor = _after_brackets(line, at + 1), ""
            found.append(Token(line[start:at], start, at))
        elif character in _ENDS_WORD:
            operator = line[at : at + 3]
            while operator not in _OPERATORS:  # the longest that fits
                operator = operator[:-1]
            at += len(operator)
            operator, descriptor = descriptor + operator, ""
            found.append(Token(operator, at - len(operator), at, is_operator=True))
            if operator == "\n":
                for delimiter in delimiters:
                    at = _read_document(line, at, delimiter)
                delimiters = []
        else:
            word, at = _word(line, at, marks)
            token = Token(word, start, min(at, len(line)))
            if found and found[-1].is_operator and found[-1].text.lstrip(_DIGITS) in ("<<", "<<-"):
                delimiters.append(token)
            if word.isdigit() and line.startswith(("<", ">"), at):
                descriptor = word
            else:
                found.append(token)
    return found


def _find(line: str, wanted: str, start: int) -> int:
    at = line.find(wanted, start)
    return len(line) if at < 0 else at


def _word(line: str, at: int, marks: list[bytes]) -> tuple[str, int]:
    """`marks` is the line by each of _MARKS, so that a plain stretch is taken in one step."""
    parts, quoted = [], False
    while at < len(line) and (quoted or line[at] not in _ENDS_WORD):
        character, end = line[at], at + 1
        if not marks[quoted][at]:
            end = marks[quoted].index(1, at)
            parts.append(line[at:end])
        elif character == '"':
            quoted = not quoted
        elif character == "'":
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
    """`start` is the place of an opening bracket."""
    depth = 0
    while end := line.find(")", start) + 1:
        depth, start = depth + line.count("(", start, end) - 1, end
        if depth == 0:
            return end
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

from tokeneconomizer.shell.lexer import scan


def tokens(line: str) -> list[tuple[bool, str]]:
    return [
        (token.is_operator, token.text.lstrip("0123456789") if token.is_operator else token.text)
        for token in scan(line)
    ]

"""Keeping other people's text harmless on a terminal."""

BYTES_PER_TOKEN = 4  # no tokenizer is public, so what follows from this is shown as an estimate

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
_REORDERING = (0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_REORDERING)}
_VISIBLE_IN_LINES = {code: shown for code, shown in _VISIBLE.items() if chr(code) not in "\n\t"}


def printable(text: str, *, lines: bool = False) -> str:
    """Spell out escapes and other control characters. `lines` keeps newlines and tabs."""
    text = text.encode(errors="backslashreplace").decode()
    if lines:
        return text.replace("\r\n", "\n").translate(_VISIBLE_IN_LINES)
    return text.translate(_VISIBLE)


def size(text: str) -> int:
    """The text's length in UTF-8 bytes."""
    return len(text if text.isascii() else text.encode(errors="replace"))


def word_set(words: str) -> frozenset[str]:
    """A set, written as one string with spaces between its members."""
    return frozenset(words.split())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def estimated_tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)

"""Text for people: decoding it, its size, counts and times in words, and safety on a terminal."""

import time

BYTES_PER_TOKEN = 4  # no tokenizer is public, so what follows from this is shown as an estimate

_CONTROLS = (*range(0x20), *range(0x7F, 0xA0))
_REORDERING = (0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_VISIBLE = {code: ascii(chr(code))[1:-1] for code in (*_CONTROLS, *_REORDERING)}
_VISIBLE_IN_LINES = {code: shown for code, shown in _VISIBLE.items() if chr(code) not in "\n\t"}

_NEAR_SECONDS = 12 * 3600
_WEEKDAY_SECONDS = 6 * 86_400


def decode(data: bytes, errors: str = "strict") -> str:
    """Bytes as editors and shells write them: UTF-8, or whatever their byte order mark names."""
    encoding = "utf-8"
    if data[:1] >= b"\xfe":  # no UTF-8 starts so, and a hook cannot afford `json` for every input
        from json import detect_encoding

        encoding = detect_encoding(data)
    return data.decode(encoding, errors).lstrip("\ufeff")  # a converted file can have two marks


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


def rounded(count: float) -> str:
    """An estimate in two or three digits: 950, 12.3k, 730k, 4.5M, 1,160M."""
    for unit in ("", "k", "M"):
        if abs(count) < 999.5:
            return f"{count:z.{int(bool(unit) and abs(count) < 99.95)}f}{unit}"
        count /= 1000
    return f"{float(f'{count:.3g}') * 1000:,.0f}M"


def estimated_tokens(text: str) -> int:
    return -(-size(text) // BYTES_PER_TOKEN)


def moment(at: float, now: float) -> str:
    """In the local zone: 14:30 where that is unambiguous, else Tue 14:30, or Tue 31 Mar 14:30."""
    away = abs(at - now)
    day = "" if away < _NEAR_SECONDS else "%a " if away < _WEEKDAY_SECONDS else "%a %d %b "
    return time.strftime(f"{day}%H:%M", time.localtime(at))


def span(seconds: float) -> str:
    """45 min, 2 h 5 min or 3 d 4 h."""
    hours, minutes = divmod(int(max(seconds, 0)) // 60, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days} d" + f" {hours} h" * bool(hours)
    return f"{hours} h" + f" {minutes} min" * bool(minutes) if hours else f"{minutes} min"

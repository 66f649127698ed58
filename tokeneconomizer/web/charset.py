"""A page's bytes as text. The bytes are believed before the label."""

from __future__ import annotations

import codecs
import re

_LABEL = re.compile(rb"""(?:charset|<\?xml [^>]{0,40}encoding) ?= ?["']?([\w.:-]{2,30})""", re.I)
_LABEL_WITHIN = 64_000
# Browsers read these labels as the wider charsets that pages really use.
_WIDER = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "tis-620": "cp874",
}
_FAMILIES = ("cp", "iso8859", "iso2022", "euc", "gb", "big5", "koi8", "mac", "shift")
_ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "x-sjis": "cp932", "x-gbk": "gbk"}
_ASCII = bytes(range(128))


def decode(data: bytes) -> str | None:
    """None where the charset cannot be told: a guess would pass nonsense off as the page."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    if b"\x1b$B" in data and (text := _as_labelled(data)):  # ISO-2022-JP is all in ASCII's range
        return text
    text = data.decode(errors="replace")
    broken = text.count("\ufffd") - data.count("\ufffd".encode())
    sound = len(text) - len(text.encode("ascii", errors="ignore")) - broken
    if broken <= sound / 2:
        return text
    return _as_labelled(data) or _as_western(data)


def _as_labelled(data: bytes) -> str | None:
    for label in _LABEL.findall(data[:_LABEL_WITHIN])[:5]:
        written = label.decode().lower()
        try:
            name = codecs.lookup(_ALIASES.get(written, written)).name
        except LookupError:
            continue
        name = _WIDER.get(name, name)
        if name.startswith(_FAMILIES) and name != "cp1252":
            text = data.decode(name, errors="replace")
            if text.count("\ufffd") <= 1 + _high_bytes(data) / 100:
                return text
    return None


def _as_western(data: bytes) -> str | None:
    """Accents stand alone among plain letters. Whole words of high bytes are another script."""
    in_words = sum(map(len, re.findall(rb"[\x80-\x9f\xa1-\xff]{4,}", data)))
    return data.decode("cp1252", errors="replace") if in_words <= _high_bytes(data) / 4 else None


def _high_bytes(data: bytes) -> int:
    return len(data.translate(None, _ASCII))

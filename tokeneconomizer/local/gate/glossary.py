"""Other languages, word for word into the English that the gate reads.

What has no entry stays unknown, which counts against routing.
"""

from tokeneconomizer.local import words

_FULL_WIDTH = str.maketrans("，。！？、；（）「」", '  !?  ()""')


def to_english(text: str) -> str | None:
    """The text with its known words in English, or None if it is in none of these languages."""
    tables = words.lists(__file__)
    unspaced = tables.pop("unspaced")
    if any(map(words.is_unspaced, text)):
        return _from_unspaced(text, words.translations(unspaced))
    chunks = text.replace("¿", " ").replace("-ce", " ce").split()
    plain = [words.fold(c).strip("?!.,").replace("'", "").replace("’", "") for c in chunks]
    readings = [_from_spaced(chunks, plain, words.translations(table)) for table in tables.values()]
    known, reading = max(readings, key=lambda found: found[0])
    return reading if known else None


def _from_spaced(chunks: list[str], plain: list[str], entries: dict[str, str]) -> tuple[int, str]:
    reading, known, position = [], 0, 0
    while position < len(chunks):
        phrases = ((size, " ".join(plain[position : position + size])) for size in (3, 2, 1))
        size, phrase = next(((n, p) for n, p in phrases if p in entries), (1, ""))
        elided = chunks[position][:2].lower() in ("l'", "l’")
        untranslated = f"the {plain[position][1:]}" if elided else chunks[position]
        reading.append(entries.get(phrase, untranslated))
        known += size if phrase else 0
        position += size
    return known, " ".join(word for word in reading if word)


def _from_unspaced(text: str, entries: dict[str, str]) -> str:
    text = text.translate(_FULL_WIDTH)
    for phrase in sorted(entries, key=len, reverse=True):
        text = text.replace(phrase, f" {entries[phrase]} ")
    # What is left of hiragana is grammar. Any other run of these scripts is one unknown word.
    text = "".join(" " if "\u3040" <= c <= "\u309f" else c for c in text)
    edges = zip(text, " " + text, strict=False)
    return "".join(f" {c}" if words.is_unspaced(c) != words.is_unspaced(b) else c for c, b in edges)

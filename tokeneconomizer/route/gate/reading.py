"""From what was typed to the sentence that is judged: in English, and without small talk."""

from __future__ import annotations

from tokeneconomizer.base.text import word_set
from tokeneconomizer.route import words
from tokeneconomizer.route.gate import english, glossary, terms

_LISTS = words.lists(__file__)
_CHATTER = word_set(_LISTS["chatter"])
_LEAD_INS = _LISTS["lead_ins"]
_ENGLISH = word_set("what whats how the does which why is to of for between are with")
_CLAUSE_ENDS = (", ", ": ", ". ", "? ", "! ", " - ", " — ", "\n")
_UNRELATED = ("unrelated", "not related", "off topic", "before we", "nothing to do with")
_POINTERS = word_set("this that these those the our we here in with for same now")
_QUESTIONS = ("what ", "whats ", "what's ", "how ", "is ", "does ")


def sentence(text: str) -> terms.Sentence:
    translation = None
    if not text.isascii() or _ENGLISH.isdisjoint(words.split(text)):
        translation = _translated(text)
    read = terms.Sentence(terms.read(translation or text), translated=bool(translation))
    while lead := next((p for p in _LEAD_INS.split(",") if read.opens(p)), None):
        dropped = 2 if "write" in lead else len(lead.split())
        read = terms.Sentence(read.terms[dropped:], translated=read.translated)
    return read


def _translated(text: str) -> str | None:
    """The text in English, if that leaves fewer words unknown."""

    def unknown(reading: str) -> int:
        return sum(term.kind in (terms.UNKNOWN, terms.NAME) for term in terms.read(reading))

    if not (as_written := unknown(text)):
        return None
    reading = glossary.to_english(text)
    if reading and (unknown(reading) < as_written or any(map(words.is_unspaced, text))):
        return reading
    return None


def without_small_talk(text: str) -> str:
    """Drop opening and closing clauses such as "quick question," and "I always forget"."""
    while cuts := [
        text.find(mark) + len(mark) for mark in (*_CLAUSE_ENDS, " but ") if mark in text
    ]:
        clause, rest = text[: min(cuts)], text[min(cuts) :].lstrip().removeprefix("but ")
        chatter = _CHATTER.issuperset(words.split(clause))
        if not (chatter or (rest.lower().startswith(_QUESTIONS) and _is_an_aside(clause))):
            break
        text = rest
    last = max(text.rfind(mark) for mark in _CLAUSE_ENDS)
    closing = words.split(text[last:]) if last > 0 else []
    return text[:last] if closing and _CHATTER.issuperset(closing) and "`" not in text else text


def _is_an_aside(clause: str) -> bool:
    """Such as "settle a bet,": short, and it names nothing that a question could lean on."""
    said = words.split(clause)
    if " ".join(said).startswith(_UNRELATED):
        return len(said) < 8
    if not 1 < len(said) < 7 or said[0] in english.ACTIONS or "?" in clause:
        return False
    pointed = not _POINTERS.isdisjoint(said[1:] if said[:2] == ["for", "my"] else said)
    harmless = (terms.GRAMMAR, terms.PLAIN, terms.UNKNOWN)
    trouble = not english.TROUBLE.isdisjoint(said)
    return not (pointed or trouble) and all(term.kind in harmless for term in terms.read(clause))

"""From what was typed to the sentence that is judged: in English, and without small talk."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import english, glossary, terms

_LISTS = words.lists(__file__)
_CHATTER = word_set(_LISTS["chatter"])
_LEAD_INS = _LISTS["lead_ins"]
_ENGLISH = word_set("what whats how the does which why is to of for between are with")
_CLAUSE_ENDS = (", ", ": ", ". ", "? ", "! ", " - ", " — ", "\n")


def sentence(text: str) -> terms.Sentence:
    translation = None
    if not text.isascii() or _ENGLISH.isdisjoint(words.split(text)):
        translation = _translated(text)
    read = terms.Sentence(terms.read(translation or text), translated=bool(translation))
    while lead := next((p for p in _LEAD_INS.split(",") if read.opens(p)), None):
        read = terms.Sentence(read.terms[len(lead.split()) :], translated=read.translated)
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
        if not _is_chatter(clause):
            break
        text = rest
    last = max(text.rfind(mark) for mark in _CLAUSE_ENDS)
    return text[:last] if last > 0 and _is_chatter(text[last:]) and "`" not in text else text


def _is_chatter(clause: str) -> bool:
    """Not "check it" or "remember this", though small talk has all their words."""
    said = words.split(clause)
    is_an_order = english.is_an_order(said) or (len(said) < 4 and said[-1:] in (["it"], ["this"]))
    return _CHATTER.issuperset(said) and not is_an_order

"""Whether "the ..." or "my ..." says which thing it means, or leaves that to the project."""

from __future__ import annotations

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import evidence, frames
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_LINKS = word_set("of in from between for on")
_ASKED_FOR = word_set("regex cron css sql html function hook type tag code header number")
_LANGUAGE_PARTS = word_set("keyword operator statement clause")
_PIECES_OF_CODE = word_set("function class type interface hook variable object enum")
_ONLY_ONE = word_set("shell terminal command_line clipboard stack heap background browser")
_OF_ANY_USER = word_set("email name ip git ssh shell terminal last local")
_SELECTORS = word_set(_LISTS["selectors"])
_CLASSIFIERS = word_set(_LISTS["classifiers"])


def is_resolved(sentence: t.Sentence, article: int, how_to: bool) -> bool:
    """Whether the prompt itself says which thing "the ..." or "my ..." is."""
    end = article + 1
    while sentence.kind(end) not in ("", t.GRAMMAR):
        end += 1
    kinds, phrase = sentence.kinds[article + 1 : end], sentence.words[article + 1 : end]
    while len(phrase) > 1 and phrase[-1] in ("return", "print", "again"):  # not of the noun phrase
        del kinds[-1], phrase[-1]
    is_letter = len(phrase) == 1 and len(phrase[0]) == 1  # "the S in SOLID"
    if is_letter or t.UNIQUE in kinds or evidence.asks_about_the_world(sentence):
        return True
    if not kinds:
        return False
    link, linked = sentence.word(end), sentence.word(end + 1)
    known = t.UNKNOWN not in kinds or sentence.translated
    if known and t.PRODUCT not in kinds and frames.names_its_tool(sentence):
        return True
    if t.UNKNOWN in kinds:
        of_a_language = phrase[-1] in _LANGUAGE_PARTS and sentence.count(t.LANGUAGE, t.FORMAT) > 0
        of_any = link == "of" and linked in ("a", "an")
        return of_a_language or of_any or phrase[-1] in ("principle", "theorem")
    if sentence.word(article - 2) in ("end", "start", "beginning", "top", "bottom") and how_to:
        return phrase in (["file"], ["line"], ["string"], ["list"], ["array"])
    may_be_ours = not {t.PRODUCT, t.FORMAT, t.PRACTICE, t.CONCEPT}.isdisjoint(kinds)
    if sentence.word(article) == "my":
        asks_how = frames.asks_how(sentence)
        return (asks_how and not may_be_ours) or (how_to and phrase[0] in _OF_ANY_USER)
    if t.FIELD_HANDLE in kinds or phrase[0] in _ONLY_ONE:
        return True
    if link and linked:  # what follows may settle it, and is checked in its turn
        is_handle = kinds[-1] in (t.HANDLE, t.UNIT, t.SYMBOL)
        is_handle = is_handle or (phrase[-1] in _ASKED_FOR and link in ("to", "for", "that"))
        if is_handle or link == "of" or (link in _LINKS and linked in ("a", "an")):
            return True
        measure = kinds[-1] == t.DATA and phrase[-1] not in _PIECES_OF_CODE
        if measure and link in _LINKS and not may_be_ours and (how_to or "letter" in phrase):
            return True  # "the space between flex items"
    if phrase[-1] in _CLASSIFIERS and len(phrase) > 1:  # "the yield keyword"
        return kinds[-2] not in (t.PRODUCT, t.LANGUAGE, t.FORMAT, t.PRACTICE)
    if how_to and frames.has_setting(sentence) and kinds[-1] == t.DATA and not may_be_ours:
        return phrase[-1] not in _PIECES_OF_CODE
    selected = not _SELECTORS.isdisjoint(phrase)  # "the last commit"
    return selected and not may_be_ours and (how_to or sentence.count(t.LANGUAGE) > 0)

"""Signs that a prompt refers to something outside itself, each a reason for the gate to refuse."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import english, evidence, form, frames
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_OURS = word_set("we our ours us weve lets here your youve mine locally")
_EARLIER = word_set(_LISTS["earlier"])
_STATE = word_set(_LISTS["state"])
_PRESENT = word_set(_LISTS["present"])
_IN_MANUALS = word_set(_LISTS["in_manuals"])
_FOLLOW_UPS = "and, but, or, what about, how about, what if, why not, no, yes, wait, actually"
_DUMMY_IT = "is it true, is it possible, it called, it mean when, it mean to, it mean for"
_GENERIC_YOU = "how do you, how would you, how can you, would you use, do you call, can you have"
_NOUNS = (t.DATA, t.ARTIFACT, t.HANDLE, t.FIELD_HANDLE, t.PRACTICE, *t.TECHNOLOGY, *t.IDEAS)

_LINKS = word_set("of in from between for on")
_ASKED_FOR = word_set("regex cron css sql html function hook type tag code header number")
_LANGUAGE_PARTS = word_set("keyword operator statement clause")
_PIECES_OF_CODE = word_set("function class type interface hook variable object enum")
_ONLY_ONE = word_set("shell terminal command_line clipboard stack heap background browser")
_OF_ANY_USER = word_set("email name ip git ssh shell terminal last local")
_SELECTORS = word_set(_LISTS["selectors"])
_CLASSIFIERS = word_set(_LISTS["classifiers"])


def reason(sentence: t.Sentence) -> str | None:
    said = set(sentence.words)
    how_to = frames.asks_how(sentence) or frames.looks_up(sentence)
    how_to = how_to or frames.names_its_tool(sentence)
    if english.is_an_order(sentence.words):
        return "asks_for_action"
    ours = sentence.has_bare(t.PROJECT) and not sentence.says("stand for")
    if ours and frames.names_its_tool(sentence):
        ours = any(
            term.kind == t.PROJECT and term.text not in _IN_MANUALS for term in sentence.terms
        )
    if sentence.count(t.PLACE, t.NAME) or said & _OURS or ours:
        return "refers_to_project"
    if said & _PRESENT and not sentence.says("leap_year"):
        return "needs_current_facts"
    general_task = how_to and sentence.count(t.LANGUAGE, t.BUILTIN) > 0
    if said & _STATE and not general_task and not sentence.says("vs, where and"):
        return "refers_to_project"
    if said & english.TROUBLE or sentence.says(
        "i got, im getting, are set up, is set up, why do i get"
    ):
        return "refers_to_project"
    if sentence.opens("is, are") and sentence.words[-1] in ("on", "off", "up", "down", "ok"):
        return "refers_to_project"
    if said & _EARLIER or sentence.opens(_FOLLOW_UPS) or form.trails_off(sentence):
        return "refers_to_conversation"
    for position, word in enumerate(sentence.words):
        if word in ("the", "my") and not _says_which(sentence, position, how_to):
            return "refers_to_project"
        if _points_back(sentence, position):
            return "refers_to_conversation"
    return None


def _points_back(sentence: t.Sentence, position: int) -> bool:
    word, before = sentence.word(position), sentence.kind(position - 1)
    if word == "you":
        return not sentence.says(_GENERIC_YOU)
    if word == "this":
        return sentence.word(position + 1) != "keyword"
    if word == "there":
        return not sentence.says("is there, are there, there is, there are")
    if word == "that":  # "a type that makes..." is no pointer
        relative = before in _NOUNS and sentence.kind(position + 1) not in ("", t.DATA, t.ARTIFACT)
        return not (relative or sentence.word(position - 1) == "true")
    if word in ("it", "its", "they", "them", "their"):
        earlier = [kind for kind in sentence.kinds[1:position] if kind != t.HANDLE]
        return not (sentence.says(_DUMMY_IT) or any(kind in _NOUNS for kind in earlier))
    return word == "one" and sentence.word(position - 1) in ("which", "first", "second", "last")


def _says_which(sentence: t.Sentence, article: int, how_to: bool) -> bool:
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

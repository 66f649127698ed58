"""Signs that a prompt leans on something outside itself. Each gives the gate a reason to refuse."""

from __future__ import annotations

from tokeneconomizer.route import words
from tokeneconomizer.route.gate import evidence
from tokeneconomizer.route.gate import terms as t

_ACTIONS = words.vocabulary("""
    add fix make create write implement build run rerun start restart stop kill test deploy commit
    push pull merge rebase revert undo remove delete drop rename move update upgrade bump install
    refactor change edit replace rewrite migrate port use switch set setup configure enable disable
    open close read look check review find search show list grep scaffold generate debug clean try
    squash stash amend keep put wrap extract apply document investigate summarize summarise
""")
_OURS = words.vocabulary("we our ours us weve lets here your youve mine locally")
_EARLIER = words.vocabulary("""
    above below earlier previously mentioned said suggested meant instead also else former
    latter those these ones same other others anyway then
""")
_TROUBLE = words.vocabulary("""
    failing failed broken broke breaks crashing crashes hanging hangs stuck flaky slow wrong weird
    complaining throwing returning giving showing happening still yet anymore suddenly wont doing
    supposed
""")
# These ask how things stand, except in a how-to: "how do I check if a package is installed".
_STATE = words.vocabulary("""
    fails fail working missing needed necessary enabled disabled configured installed stored already
    keeps where anywhere everywhere somewhere
""")
_PRESENT = words.vocabulary("""
    now today tonight tomorrow yesterday currently latest newest recent recently nowadays lts eol
    upcoming deprecated maintained weather news cost 2024 2025 2026 2027 2028
""")
_FOLLOW_UPS = "and, but, or, what about, how about, what if, why not, no, yes, wait, actually"
_DUMMY_IT = "is it true, is it possible, it called, it mean when, it mean to, it mean for"
_GENERIC_YOU = "how do you, how would you, how can you, would you use, do you call, can you have"
_NOUNS = (t.DATA, t.ARTIFACT, t.HANDLE, t.FIELD_HANDLE, t.PRACTICE, *t.TECHNOLOGY, *t.IDEAS)
_LINKS = words.vocabulary("of in from between for on")
_ASKED_FOR = words.vocabulary("regex cron css sql html function hook type tag code header number")
_LANGUAGE_PARTS = words.vocabulary("keyword operator statement clause")
_PIECES_OF_CODE = words.vocabulary("function class type interface hook variable object enum")
_ONLY_ONE = words.vocabulary("shell terminal command_line clipboard stack heap background browser")
_OF_ANY_USER = words.vocabulary("email name ip git ssh shell terminal last local")
_SELECTORS = words.vocabulary("""
    first last previous next current nth second whole entire largest biggest smallest longest
    shortest max min maximum minimum average highest lowest top bottom parent length size index
    default end start beginning
""")
_CLASSIFIERS = words.vocabulary("""
    operator keyword pattern principle theorem algorithm protocol method function statement hook
    header command clause property attribute tag element type module problem model flag
""")


def reason(sentence: t.Sentence) -> str | None:
    said = set(sentence.words)
    how_to = evidence.asks_how(sentence) or evidence.looks_up(sentence)
    subject_first = sentence.word(1) in ("vs", "command", "flag") or evidence.is_search_query(
        sentence
    )
    if sentence.word(0) in _ACTIONS and not subject_first:
        return "asks_for_action"
    ours = sentence.has_bare(t.PROJECT) and not sentence.says("stand for")
    if sentence.count(t.PLACE, t.NAME) or said & _OURS or ours:
        return "refers_to_project"
    if said & _PRESENT:
        return "needs_current_facts"
    general_task = how_to and sentence.count(t.LANGUAGE, t.BUILTIN) > 0
    if said & _STATE and not general_task and not sentence.says("vs, where and"):
        return "refers_to_project"
    if said & _TROUBLE or sentence.says("i got, im getting, are set up, is set up, why do i get"):
        return "refers_to_project"
    if sentence.opens("is, are") and sentence.words[-1] in ("on", "off", "up", "down", "ok"):
        return "refers_to_project"
    if said & _EARLIER or sentence.opens(_FOLLOW_UPS):
        return "refers_to_conversation"
    for position, word in enumerate(sentence.words):
        if word in ("the", "my") and not _is_resolved(sentence, position, how_to):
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


def _is_resolved(sentence: t.Sentence, article: int, how_to: bool) -> bool:
    """Whether the prompt itself says which thing "the ..." or "my ..." is."""
    end = article + 1
    while sentence.kind(end) not in ("", t.GRAMMAR):
        end += 1
    kinds, phrase = sentence.kinds[article + 1 : end], sentence.words[article + 1 : end]
    while len(phrase) > 1 and phrase[-1] in ("return", "print", "again"):  # not of the noun phrase
        del kinds[-1], phrase[-1]
    if t.UNIQUE in kinds or evidence.asks_about_the_world(sentence):
        return True
    if not kinds:
        return False
    link, linked = sentence.word(end), sentence.word(end + 1)
    if t.UNKNOWN in kinds:
        of_a_language = phrase[-1] in _LANGUAGE_PARTS and sentence.count(t.LANGUAGE, t.FORMAT) > 0
        of_any = link == "of" and linked in ("a", "an")
        return of_a_language or of_any or phrase[-1] in ("principle", "theorem")
    if sentence.word(article - 2) in ("end", "start", "beginning", "top", "bottom") and how_to:
        return phrase in (["file"], ["line"], ["string"], ["list"], ["array"])
    may_be_ours = not {t.PRODUCT, t.FORMAT, t.PRACTICE, t.CONCEPT}.isdisjoint(kinds)
    if sentence.word(article) == "my":
        asks_how = evidence.asks_how(sentence)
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
    selected = not _SELECTORS.isdisjoint(phrase)  # "the last commit"
    return selected and not may_be_ours and (how_to or sentence.count(t.LANGUAGE) > 0)

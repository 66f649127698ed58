"""Signs that a prompt leans on something outside itself. Each gives the gate a reason to refuse."""

from __future__ import annotations

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import definite, english, form, frames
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
        if word in ("the", "my") and not definite.is_resolved(sentence, position, how_to):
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

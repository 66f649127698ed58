"""Whether a prompt is put as one question. No list could hold every verb of an order."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local.gate import terms as t

_ASKS = word_set("what which who how why is are does can explain eli5")
_ASKS_WITH_A_VERB = word_set("when do")  # not "when done" or "do a rebase"
_VERBS = word_set("is was does do should would to i you")
_JOINS = word_set("and then so but plus also please pls plz & after before")
_CLAUSE_ENDS = (", ", ". ", "; ", "? ", "! ", ": ", " - ", " -- ", "—", " – ", "->", *"，。；、：")
_NOUNS = (t.DATA, t.HANDLE, t.FIELD_HANDLE, t.UNIT, t.NUMBER, t.SYMBOL, t.PRACTICE)
_HEADS = word_set("difference default max size capital synonym plural square half")


def is_question(sentence: t.Sentence) -> bool:
    """It opens with a question word, or with its tool and then one: "in git how do I..."."""
    if sentence.word(0) == "define":  # with any more words, it may be code that is wanted
        return len(sentence.terms) == 2
    for position, term in enumerate(sentence.terms):
        following = sentence.word(position + 1)
        if sentence.opens("can i get, can i have, is it possible to"):  # polite orders
            return False
        if term.text in _ASKS:
            statement = position > 0 and term.text in ("is", "are", "does", "can")
            wish = term.text == "what" and following in ("i", "id", "im")  # "what I need is..."
            return sentence.translated or not (statement or wish)
        if term.text in _ASKS_WITH_A_VERB:
            return following in _VERBS
        is_tag = term.kind in t.TECHNOLOGY or term.text in ("in", "a")
        # Other languages may ask last, but a word that is not known may be their order.
        if not (term.kind != t.UNKNOWN if sentence.translated else is_tag):
            return False
    return False


def is_heading(sentence: t.Sentence) -> bool:
    """Such as "tcp vs udp": it opens with a word that is known to be no verb."""
    is_noun = sentence.kind(0) in (*_NOUNS, *t.TECHNOLOGY, *t.IDEAS)
    return is_noun or sentence.word(0) in _HEADS or sentence.word(1) == "vs"


def is_one_clause(text: str, sentence: t.Sentence) -> bool:
    """What follows a comma or an "and" may be an order, which a local answer would leave undone."""
    # A mark that stands alone is the question's subject: "what does ?? do".
    body = " ".join(word for word in text.split() if word.strip("?!")).rstrip("?!.。？")
    if sentence.kind(0) in t.TECHNOLOGY:  # "python: how do I..."
        body = body.partition(" ")[2]
    if _goes_past_its_setting(sentence):
        return False
    joins = [word for word in sentence.words[:-1] if word in _JOINS]
    pairs = joins == ["and"] and sentence.says("between, difference")
    sums = joins == ["plus"] and sentence.count(t.NUMBER) > 1
    return (pairs or sums or not joins) and not any(mark in body for mark in _CLAUSE_ENDS)


def _goes_past_its_setting(sentence: t.Sentence) -> bool:
    """A question ends at "... in python", unless a word such as "with" ties more to it."""
    return not sentence.translated and any(
        sentence.word(at - 1) == "in" and sentence.kind(at + 1) not in ("", t.GRAMMAR, t.NUMBER)
        for at in range(3, len(sentence.terms))
        if sentence.kind(at) == t.LANGUAGE
    )


def trails_off(sentence: t.Sentence) -> bool:
    """Its last words refer to something said earlier: "... too", "... do it"."""
    last = sentence.word(len(sentence.words) - 1)
    return last in ("too", "it", "them", "one") or sentence.says(
        "for me, as well, too please, go ahead, go with"
    )

"""The gate: is this prompt self-contained? It decides with no model, and refuses when in doubt.

A prompt passes on two conditions. Nothing in it points outside it (`referents`), and it has the
shape of a general question about a publicly known subject (`evidence`, or `material`).
"""

from __future__ import annotations

from tokeneconomizer.route import words
from tokeneconomizer.route.gate import english, evidence, referents, terms

MAX_CHARACTERS = 600
MAX_WORDS = 30

_CHATTER = words.vocabulary(english.CHATTER)
_LEAD_INS = """
    hey, hi, ok, okay, so, btw, um, please, pls, quick question, quick q, quick one, question but,
    dumb, stupid, remind me, i forget, i forgot, can you, could you, tell me, do you know, give me,
    briefly, just curious, in general, write a regex, write a cron, write a one_liner, question
"""
_ENGLISH = words.vocabulary("what whats how the does which why is to of for between are with")


def judge(prompt: str) -> tuple[str | None, str]:
    """The reason to refuse the prompt; or None, and the shape that it was recognised by."""
    if len(prompt) > MAX_CHARACTERS:
        return "long_prompt", ""
    text = _without_small_talk(prompt.strip())
    if any(mark in text for mark in ":：\n`\"'“") or "? " in text:
        from tokeneconomizer.route.gate import material

        request, brought = material.split(text)
        if brought and material.is_whole(_sentence(request), brought):
            return None, "a question about text that it brings along"
    sentence = _sentence(text)
    if "\n" in text or len(sentence.terms) > MAX_WORDS:
        return "long_prompt", ""
    if reason := referents.reason(sentence):
        return reason, ""
    shape = evidence.shape(sentence)
    return (None, shape) if shape else ("not_general", "")


def _sentence(text: str) -> terms.Sentence:
    translation = None
    if not text.isascii() or _ENGLISH.isdisjoint(words.split(text)):
        translation = _translated(text)
    sentence = terms.Sentence(terms.read(translation or text), translated=bool(translation))
    while lead := next((p for p in _LEAD_INS.split(",") if sentence.opens(p)), None):
        dropped = 2 if "write" in lead else len(lead.split())
        sentence = terms.Sentence(sentence.terms[dropped:], translated=sentence.translated)
    return sentence


def _translated(text: str) -> str | None:
    """The text in English, if that leaves fewer words unknown."""

    def unknown(reading: str) -> int:
        return sum(term.kind in (terms.UNKNOWN, terms.NAME) for term in terms.read(reading))

    if not (as_written := unknown(text)):
        return None
    from tokeneconomizer.route.gate import glossary

    reading = glossary.to_english(text)
    if reading and (unknown(reading) < as_written or any(map(words.is_unspaced, text))):
        return reading
    return None


def _without_small_talk(text: str) -> str:
    """Drop opening and closing clauses such as "quick question," and "I always forget"."""
    marks = (", ", ": ", ". ", "? ", "! ", " - ", " — ", "\n")
    while cuts := [text.find(mark) + len(mark) for mark in marks if mark in text]:
        if not _CHATTER.issuperset(words.split(text[: min(cuts)])):
            break
        text = text[min(cuts) :].lstrip().removeprefix("but ")
    last = max(text.rfind(mark) for mark in marks)
    closing = words.split(text[last:]) if last > 0 else []
    return text[:last] if closing and _CHATTER.issuperset(closing) and "`" not in text else text

"""Sums and conversions: prompts made of numbers and units, and of nothing else."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_WORDS = word_set(t.LISTS["arithmetic"]) | word_set(_LISTS["connectives"])
_OPERATORS = _LISTS["operators"]


def is_calculation(sentence: t.Sentence) -> bool:
    operands = (t.NUMBER, t.UNIT, t.SYMBOL)
    if not all(term.text in _WORDS or term.kind in operands for term in sentence.terms):
        return False
    numbers = [term.text for term in sentence.terms if term.kind == t.NUMBER]
    units = {term.text for term in sentence.terms if term.kind == t.UNIT}
    written = " ".join(sentence.words)
    between_numbers = any(sign in written[1:-1] for sign in ("*", "^", "+", "%", "×", " / ", " - "))
    if numbers and (between_numbers or sentence.says(_OPERATORS)):
        return True
    if numbers and (sentence.says("leap_year, as a date")):
        return True
    if sentence.says("max, maximum, largest") and sentence.says("int, integer, value"):
        return bool(units)
    if not sentence.says("in, to, into, as, for, per, how many, how much"):
        return False
    if len(units) + sentence.says("utc, f") + sentence.says("c, date") > 1:
        return True
    # One unit is enough where the number's own form gives the other: "0xff in decimal".
    notation = any(not number.replace(".", "").isdigit() for number in numbers)
    base = sentence.says("binary, hex, octal, hexadecimal, roman_numeral")
    return bool(units and numbers) and (notation or base)

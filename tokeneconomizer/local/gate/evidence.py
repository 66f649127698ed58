"""The shapes of a general-knowledge question. A prompt that has none of them goes to Claude.

A word that no list knows may be the project's own, so each shape allows few, or none.
"""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import form, frames
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_WHAT = _LISTS["what"]
_CONTRAST = "vs, difference, diff between, differ, different from, compare"
_WORLD = _LISTS["world"]
_ASKING = "is, are, does, do, can, what, why does, why is, when does, how many, how does"
_EFFECTS = "do, return, print, evaluate to, give, match"
_NOT_TIMELESS = "i, should, did, was, were, used, using, any, will, would, the, is there"
_WORKFLOW = word_set(_LISTS["workflow"])
_ON_ANY_MACHINE = "a file, a directory, a folder, a process, a port, a commit"
_IN_ANY_MANUAL = word_set(_LISTS["in_any_manual"])
_COMPARED_WORDS = word_set(_LISTS["compared_words"])

_CALCULATION_WORDS = word_set(t.LISTS["arithmetic"]) | word_set(_LISTS["connectives"])
_OPERATORS = _LISTS["operators"]


def shape(sentence: t.Sentence) -> str | None:
    """The name of the first shape that the sentence has."""
    headings = (
        ("a calculation", _is_calculation),
        ("a comparison", _compares),
        ("a look-up", _looks_up_a_constant),
        ("a question for a manual", _is_a_manuals_heading),
        ("a fact about the world", asks_about_the_world),
    )
    shapes = (
        ("a calculation", _is_calculation),
        ("a definition", _defines),
        ("a question of what something does", _asks_what_it_does),
        ("a comparison", _compares),
        ("a how-to", _is_general_how_to),
        ("a look-up", _is_general_look_up),
        ("a question for a manual", _asks_a_manual),
        ("a fact about a standard", _asks_a_fixed_fact),
        ("a fact about the world", asks_about_the_world),
    )
    possible = (
        shapes if form.is_question(sentence) else headings if form.is_heading(sentence) else ()
    )
    return next((name for name, fits in possible if fits(sentence)), None)


def asks_about_the_world(sentence: t.Sentence) -> bool:
    if sentence.says("who created, who designed, who wrote, what year was, when was"):
        dated = sentence.says("created, designed, wrote, released, invented")
        return dated and bool(sentence.count(t.LANGUAGE)) and not sentence.says("the")
    return sentence.says(_WORLD) and not sentence.count(t.ARTIFACT, t.PRODUCT)


def _defines(sentence: t.Sentence) -> bool:
    unknown = sentence.count(t.UNKNOWN)
    subjects = (t.BUILTIN, t.FORMAT, t.PRACTICE, *t.IDEAS)
    if sentence.says("stand for, stands for"):
        return not unknown and sentence.count(*subjects, t.PRODUCT, t.LANGUAGE, t.PROJECT) > 0
    if sentence.says("mean, means, meaning, refer to"):
        if _names_a_status(sentence) or (sentence.count(t.LANGUAGE) and unknown < 2):
            return True
        notation = sentence.count(t.PRODUCT) and sentence.count(t.SYMBOL, t.QUOTE)
        field = sentence.count(t.FORMAT) and sentence.count(t.PLAIN, t.ARTIFACT)  # of our JSON
        return not unknown and bool(notation or (sentence.count(*subjects) and not field))
    if not sentence.says(_WHAT) or (frames.looks_up(sentence) and not sentence.count(*t.IDEAS)):
        return False
    return _names_a_status(sentence) or _is_a_public_subject(sentence)


def _is_a_public_subject(sentence: t.Sentence) -> bool:
    """Whether the X of "what is X" is something that a textbook defines."""
    happening = _is_happening(sentence) and sentence.word(2) not in ("a", "an")
    in_use = sentence.says("used") and not (sentence.says("used for") and sentence.count(*t.IDEAS))
    if happening or in_use or sentence.says("is in, are in, is on, is set, is up, version"):
        return False
    if sentence.has_bare(t.ARTIFACT) and not sentence.count(*t.IDEAS):
        return False
    unknown, indefinite = sentence.count(t.UNKNOWN), sentence.word(2) in ("a", "an")
    if sentence.says("the") and not sentence.count(*t.IDEAS, t.BUILTIN, t.HANDLE):
        fixed_property = sentence.says("of a, of an, max, maximum") and sentence.count(t.DATA)
        return bool(fixed_property and sentence.count(t.LANGUAGE)) and not unknown
    if sentence.count(*frames.FIXED):
        return unknown <= (indefinite or sentence.says("in") or sentence.count(*t.IDEAS) > 0)
    alone = sentence.count(t.GRAMMAR, t.PLAIN) == len(sentence.terms) - 1
    compound = indefinite and len(sentence.terms) == 5  # "what is a type assertion"
    if compound and sentence.count(t.DATA, t.PRODUCT, t.PRACTICE, t.FORMAT):
        return not sentence.count(t.PROJECT)
    if sentence.count(t.PRODUCT, t.PRACTICE, t.FORMAT) and not sentence.says("for"):
        return not unknown and (alone or indefinite)
    return indefinite and alone and sentence.count(t.DATA, t.UNIT) > 0


def _asks_what_it_does(sentence: t.Sentence) -> bool:
    unknown, tools = sentence.count(t.UNKNOWN), sentence.count(t.LANGUAGE, t.BUILTIN)
    if sentence.says("what does, what do") and sentence.says(_EFFECTS):
        if sentence.says("job, script, npm run, yarn run, pnpm run"):
            return False
        if sentence.says("match") and sentence.word(2).startswith(("\\", "^")):
            return True
        if tools or sentence.count(*t.IDEAS):
            return unknown <= tools
        if frames.has_setting(sentence):
            return unknown <= 1
        part = sentence.count(t.SYMBOL, t.QUOTE, t.HANDLE) or sentence.says("in, prune")
        return (
            bool(part and (sentence.count(t.PRODUCT) or frames.anchors(sentence))) and not unknown
        )
    if sentence.says("how does, how do") and sentence.says("work, works"):
        protocol = len(sentence.terms) == 4 and sentence.says("dns, tcp, tls, https, ssh, base64")
        general = protocol or sentence.count(*frames.FIXED) > 0
        return general and not unknown and not sentence.has_bare(t.ARTIFACT)
    return False


def _compares(sentence: t.Sentence) -> bool:
    if not sentence.says(_CONTRAST) or sentence.says("for, better, should, which, git diff"):
        return False
    unknown, fixed = sentence.count(t.UNKNOWN), sentence.count(*frames.FIXED)
    if fixed:
        return unknown <= 2
    sides = sentence.count(t.PRODUCT, t.FORMAT, t.PRACTICE, t.DATA, t.UNIT, t.SYMBOL)
    sides += sentence.says("process") and sentence.says("thread")
    verbs = sum(word in _COMPARED_WORDS for word in sentence.words)
    if max(sides, verbs, sum(map(_is_status, sentence.words))) > 1:
        return unknown <= sentence.count(t.PRODUCT)
    generic = sides and sentence.word(len(sentence.words) - 2) in ("a", "an")
    return bool(generic or sentence.count(t.PRODUCT) or frames.anchors(sentence)) and not unknown


def _is_general_how_to(sentence: t.Sentence) -> bool:
    return frames.asks_how(sentence) and _is_general_task(sentence)


def _looks_up_a_constant(sentence: t.Sentence) -> bool:
    if not sentence.count(t.UNKNOWN):
        named = sentence.count(*t.TECHNOLOGY, *t.IDEAS, t.PRACTICE) > 0
        standard = sentence.says("default, ssh, https, dns, smtp, ftp, imap")
        if sentence.says("default_port, mime_type") or (standard and sentence.says("port")):
            return (named or sentence.count(t.SYMBOL) > 0) and not sentence.opens("is, are, does")
        if sentence.says("ascii_code, ascii_value, html_entity, code_point, escape_sequence"):
            return sentence.says("for, of")
        if sentence.says("time_complexity, space_complexity, big_o of, big_o for"):
            return named or (sentence.says("a, an") and sentence.count(t.DATA) > 0)
        if sentence.opens("status_code for") and not sentence.count(t.PROJECT, t.ARTIFACT):
            return True
    return False


def _is_a_manuals_heading(sentence: t.Sentence) -> bool:
    """Such as "rsync flag to...". A hook, a regex or a method may be one that is to be written."""
    at = int(sentence.kind(0) in t.TECHNOLOGY)
    exists = sentence.word(at) in _IN_ANY_MANUAL and sentence.word(at + 1) in ("to", "for", "of")
    return exists and (_is_general_look_up(sentence) or _asks_a_manual(sentence))


def _is_general_look_up(sentence: t.Sentence) -> bool:
    if _looks_up_a_constant(sentence):
        return True
    if sentence.says("convention, used, point of") or sentence.says(_CONTRAST):
        return False
    return frames.opens_with_its_tool(sentence) or (
        frames.looks_up(sentence) and _is_general_task(sentence)
    )


def _asks_a_manual(sentence: t.Sentence) -> bool:
    unknown = sentence.count(t.UNKNOWN)
    if sentence.says("convention, used, written, implemented, handle, did, was, any, should"):
        return False
    if frames.names_its_tool(sentence):
        return unknown <= 4
    if sentence.has_bare(t.ARTIFACT) or not sentence.opens(_ASKING + ", default value of"):
        return False
    if sentence.says("by default, default value of"):
        return sentence.count(*t.TECHNOLOGY) > 0 and not unknown
    if _is_happening(sentence) or sentence.says("is in, are in, i, which"):
        return False
    if sentence.kind(1) == t.BUILTIN and len(sentence.terms) > 3:  # "does forEach wait for..."
        return unknown <= 1
    parts = sentence.count(t.DATA, t.BUILTIN, t.SYMBOL, t.QUOTE, t.OPERATION, t.HANDLE, *t.IDEAS)
    return frames.has_setting(sentence) and parts > 0 and unknown <= 2


def _is_happening(sentence: t.Sentence) -> bool:
    """Such as "what is blocking...", which asks about the here and now."""
    verbs = (term for term in sentence.terms[2:4] if term.kind in (t.PLAIN, t.UNKNOWN))
    return sentence.word(1) in ("is", "are") and any(term.text.endswith("ing") for term in verbs)


def _is_general_task(sentence: t.Sentence) -> bool:
    """A task is general when it names its technology, and acts on nothing in particular."""
    unknown = sentence.count(t.UNKNOWN)
    objects = sentence.count(t.DATA, t.ARTIFACT, t.HANDLE, t.PRACTICE, t.OPERATION, t.UNIT)
    workflow = not _WORKFLOW.isdisjoint(sentence.words)
    unspecific = not workflow or sentence.says("a, an") or frames.looks_up(sentence)
    if frames.anchors(sentence):
        if not unspecific:
            return not unknown and bool(
                objects or sentence.count(t.BUILTIN) or sentence.says("git")
            )
        return unknown <= (4 if sentence.translated or frames.has_setting(sentence) else 2)
    if sentence.count(t.PRODUCT):
        return objects > 0 and unspecific and unknown <= 1
    if unknown or workflow or sentence.count(t.PROJECT):
        return False
    on_any_machine = sentence.says(_ON_ANY_MACHINE)
    return on_any_machine or bool(sentence.count(t.FORMAT) and sentence.says("a, an") and objects)


def _asks_a_fixed_fact(sentence: t.Sentence) -> bool:
    """Such as "are strings immutable in java": every word is known, and none is a project's."""
    asks = sentence.opens("is, are, does, do, can, why, what, which, how many, how big, how long")
    asks = asks or sentence.opens("size of, length of, max")
    if not (asks or (sentence.translated and sentence.says("is, are, why, what, how many"))):
        return False
    of_a_language = sentence.kind(1) == t.LANGUAGE and sentence.word(2) in ("have", "support")
    if sentence.count(t.UNKNOWN) > of_a_language or sentence.has_bare(t.ARTIFACT):
        return False
    if of_a_language and not sentence.says("the, any, windows, linux, mac, macos"):
        return True
    if sentence.says(_NOT_TIMELESS) or len(sentence.terms) < 3:
        return False
    ideas = sentence.count(*t.IDEAS)
    if sentence.count(t.LANGUAGE) or sentence.kind(1) == t.FORMAT:
        parts = (t.DATA, t.BUILTIN, t.HANDLE, t.UNIT, t.SYMBOL, t.NUMBER, t.PRACTICE)
        return sentence.count(*parts, t.FORMAT) + ideas > (sentence.kind(1) == t.FORMAT)
    if sentence.opens("how many, how long, how big") and sentence.says("a, an"):
        return sentence.count(t.FORMAT, *t.IDEAS) > 0 or sentence.says("uuid, ulid, guid")
    if sentence.opens("why"):
        return False
    subject = sentence.count(t.BUILTIN, t.PRODUCT) or sentence.word(1) in ("a", "an")
    subject = subject and not sentence.opens("what, which")
    return ideas > 1 or bool(ideas and (subject or sentence.says("put, post, get, stable")))


def _names_a_status(sentence: t.Sentence) -> bool:
    if sentence.says("line, from, on") or sentence.count(t.UNKNOWN):
        return False
    exits = sentence.says("exit_code") and sentence.says("126, 127, 130, 137, 139, 143")
    framed = sentence.says("http, status, status_code, a") or len(sentence.terms) == 4
    return exits or (framed and any(map(_is_status, sentence.words)))


def _is_status(word: str) -> bool:
    return len(word) == 3 and word.isdigit() and word[0] in "12345" and word[1] in "0125"


def _is_calculation(sentence: t.Sentence) -> bool:
    """A sum or a conversion is made of numbers and units, and of nothing else."""
    operands = (t.NUMBER, t.UNIT, t.SYMBOL)
    if not all(term.text in _CALCULATION_WORDS or term.kind in operands for term in sentence.terms):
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

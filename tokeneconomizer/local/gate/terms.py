"""A prompt as a row of terms, each with the kind of thing that it names."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words

GRAMMAR, PLAIN, OPERATION, DATA, ARTIFACT = "grammar", "plain", "operation", "data", "artifact"
HANDLE, FIELD_HANDLE, UNIT, PROJECT = "handle", "field handle", "unit", "project"
LANGUAGE, FORMAT, BUILTIN, PRODUCT = "language", "format", "builtin", "product"
CONCEPT, UNIQUE, PRACTICE = "concept", "unique", "practice"
NUMBER, SYMBOL, QUOTE, UNKNOWN = "number", "symbol", "quote", "unknown"
NAME, PLACE = "name", "place"  # an identifier that no standard has; a file or an address

TECHNOLOGY = frozenset((LANGUAGE, FORMAT, BUILTIN, PRODUCT))
IDEAS = frozenset((CONCEPT, UNIQUE))

LISTS = words.lists(__file__)
# Each of these kinds has the list of its name. Where a word is in two, the later one holds.
_LISTED = (
    *(PLAIN, PROJECT, OPERATION, ARTIFACT, DATA, UNIT, HANDLE, FIELD_HANDLE, PRACTICE),
    *(CONCEPT, UNIQUE, PRODUCT, BUILTIN, FORMAT, LANGUAGE, GRAMMAR),
)
_KIND_OF = dict.fromkeys(LISTS["arithmetic"].split(), PLAIN)
_KIND_OF |= {word: kind for kind in _LISTED for word in LISTS[kind].split()}
_SHORTHAND = words.translations(LISTS["shorthand"])
_OPENERS, _CLOSERS = "([{¿¡«“‘'\"`*", ")]}?!,;:.»”’'\"`*…"
_QUOTES = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’", "«": "»"}
_SOURCE_ENDINGS = word_set(LISTS["source_endings"])
_PLACEHOLDERS = word_set("foo bar file myfile example archive")
_OWNERS_OF_NAMES = word_set(LISTS[LANGUAGE]) | word_set("css sql react pandas numpy")
_STANDARD_PREFIXES = tuple(f"{prefix}-" for prefix in LISTS["prefixes"].split())
_STANDARD_PREFIXES += ("head~", "head^")
_LOOK_ALIKES = word_set(LISTS["look_alikes"])
_AMBIGUOUS = word_set(LISTS["ambiguous"])
_DEFINING = "what is, what are, what does, explain, define, eli5, mean, means, vs, difference"
NAMESPACES = word_set(LISTS["namespaces"])
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Term:
    __slots__ = ("kind", "text")

    def __init__(self, text: str, kind: str) -> None:
        self.text = text
        self.kind = kind


class Sentence:
    def __init__(self, terms: list[Term], *, translated: bool = False) -> None:
        self.terms = terms
        self.translated = translated  # so its word order is not English
        self.words = [term.text for term in terms]
        self.kinds = [term.kind for term in terms]
        self._text = f" {' '.join(self.words)} "

    def says(self, phrases: str) -> bool:
        """Whether it holds one of these comma-separated phrases."""
        return any(f" {phrase.strip()} " in self._text for phrase in phrases.split(","))

    def opens(self, phrases: str) -> bool:
        return any(self._text.startswith(f" {phrase.strip()} ") for phrase in phrases.split(","))

    def count(self, *kinds: str) -> int:
        return sum(kind in kinds for kind in self.kinds)

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def kind(self, position: int) -> str:
        return self.kinds[position] if 0 <= position < len(self.kinds) else ""

    def is_indefinite(self, position: int) -> bool:
        """Whether the noun here follows "a", so that any one will do."""
        while self.kind(position) not in ("", GRAMMAR):
            position -= 1
        return self.word(position) in ("a", "an")

    def has_bare(self, kind: str) -> bool:
        """Whether a noun of this kind stands without "a", and so may be a particular one."""
        return any(k == kind and not self.is_indefinite(i) for i, k in enumerate(self.kinds))


def read(text: str) -> list[Term]:
    found: list[Term] = []
    closer = ""
    for chunk in text.split():
        closer = closer or _QUOTES.get(chunk[0], "")
        new = _read_chunk(chunk)
        if closer:  # in quotes, `this` is a keyword and "it" points nowhere
            kept = (*TECHNOLOGY, *IDEAS, PRACTICE, NAME, PLACE, NUMBER, SYMBOL)
            new = [t if t.kind in kept else Term(f"`{t.text}`", QUOTE) for t in new]
            closer = "" if chunk.rstrip("?!,;:.)").endswith(closer) else closer
        found += new
    return _in_context(_with_phrases(found))


def _in_context(found: list[Term]) -> list[Term]:
    """Settle the terms whose kind depends on the rest of the sentence."""
    clear = any(term.kind in TECHNOLOGY and term.text not in _AMBIGUOUS for term in found)
    if not clear and not Sentence(found).says(_DEFINING):
        return [Term(term.text, UNKNOWN) if term.text in _AMBIGUOUS else term for term in found]
    # "... in javascript" says whose name it is.
    said = [term.text for term in found]
    if said[:1] == ["what"] and said[-2:-1] == ["in"] and said[-1] in _OWNERS_OF_NAMES:
        return [Term(term.text, UNKNOWN) if term.kind == NAME else term for term in found]
    return found


def word_term(word: str) -> Term:
    """The term for one folded word, in the singular and with a typing slip put right."""
    for form in _forms(word):
        if form in _KIND_OF:
            return Term(form, _KIND_OF[form])
    if len(word) > 4 and word.isascii() and word.isalpha() and word not in _LOOK_ALIKES:
        dropped = (word[:i] + c + word[i:] for i in range(1, len(word) + 1) for c in _LETTERS)
        for guess in (*words.slips(word), *dropped):
            close = guess in _KIND_OF and guess[0] == word[0] and len(guess) > 5
            if close and not word.startswith(guess):  # "measurer" is no slip for "measure"
                return Term(guess, _KIND_OF[guess])
    return Term(word, UNKNOWN)


def _forms(word: str) -> tuple[str, ...]:
    if not word.endswith("s") or len(word) < 4:
        return (word,)
    if word.endswith("ies"):
        return word, word[:-1], word[:-3] + "y"
    return word, word[:-1], word.removesuffix("es")


def _read_chunk(chunk: str) -> list[Term]:
    written = chunk.lstrip(_OPENERS).rstrip(_CLOSERS)
    if not any(c.isalnum() for c in written):
        sign = chunk.strip("`'\",")
        return [] if sign in ("", "?", "-", "—", "–", ".", ":") else [Term(sign, SYMBOL)]
    folded = words.fold(written).replace("'", "").replace("’", "")
    if folded in _SHORTHAND:
        return [word_term(word) for word in _SHORTHAND[folded].split()]
    if _KIND_OF.get(known := folded.replace("-", "_").replace("ctrl+", "ctrl_")):
        return [Term(known, _KIND_OF[known])]
    if folded.isalpha():
        term = word_term(folded)
        camel = any(c.isupper() for c in written[1:]) and not written.rstrip("s").isupper()
        return [Term(written, NAME) if camel and term.kind not in TECHNOLOGY else term]
    return _read_code(written, folded)


def _read_code(written: str, folded: str) -> list[Term]:
    """A chunk with digits or punctuation inside it."""
    figure = folded.rstrip(_LETTERS + "°")
    known = folded.replace("-", "_")
    versioned = folded.rstrip("0123456789.")  # python3.12
    if _KIND_OF.get(versioned) in TECHNOLOGY or (
        folded[0] == "@" and _KIND_OF.get(folded[1:]) == BUILTIN
    ):
        return [word_term(versioned.lstrip("@"))]
    if folded.startswith(_STANDARD_PREFIXES) or _KIND_OF.get(known.lstrip("_")) == BUILTIN:
        return [Term(folded, BUILTIN)]
    if folded.startswith("__") and folded.rstrip("()").endswith("__"):
        return [Term(folded, BUILTIN)]
    if folded.partition(".")[0] in _PLACEHOLDERS and "/" not in folded:
        return [Term(folded, QUOTE)]
    if folded[0] == "@" or "://" in folded:
        return [Term(written, PLACE)]
    if _is_number(folded):
        return [Term(folded, NUMBER)]
    if _is_number(figure):  # 24px, 3rd
        unit = folded[len(figure) :].lstrip("°")
        return [Term(figure, NUMBER), *([word_term(unit)] if unit in _KIND_OF else [])]
    if folded[0] in "-$.:<\\&%^~#!+" and "/" not in folded and not folded.startswith(".env"):
        return [Term(written, NAME if written[1:].isupper() and "_" in written else SYMBOL)]
    name, called, _ = folded.replace("::", ".").partition("(")
    root, dot, member = name.partition(".")
    if dot and member not in _SOURCE_ENDINGS and root in NAMESPACES and "/" not in name:
        return [Term(name, BUILTIN)]
    if called and name.isalpha() and name in _KIND_OF:
        return [Term(name, UNIT if _KIND_OF[name] == UNIT else BUILTIN), Term("()", NUMBER)]
    for prefix in ("un-", "re-", "non-", "sub-"):
        folded = folded.removeprefix(prefix) if folded[len(prefix) :].isalpha() else folded
    if folded.isalpha():
        return [word_term(folded)]
    parts = folded.replace("/", " ").replace("-", " ").replace(",", " ").split()
    terms = [Term(part, NUMBER) if part.isdigit() else word_term(part) for part in parts]
    if all(part.isalnum() for part in parts) and folded[0] != "/":
        if not folded.strip("rwx-"):
            return [Term(folded, NUMBER)]
        if len(parts) > 1 and all(term.kind != UNKNOWN for term in terms):
            return terms
    is_place = "/" in folded or folded.rpartition(".")[2] in _SOURCE_ENDINGS
    return [Term(written, PLACE if is_place else NAME)]


def _is_number(text: str) -> bool:
    if text.startswith(("0x", "#")):
        digits = text.removeprefix("0x").removeprefix("#")
        is_colour = text[0] != "#" or (
            len(digits) in (3, 6, 8) and not (len(digits) == 3 and digits.isdigit())
        )
        return bool(digits) and is_colour and not digits.strip("0123456789abcdef")
    plain = (
        text.removeprefix("0b")
        .replace("e", "", text[:1].isdigit())
        .strip("0123456789.,:+-*/^%=()×<>&|")
    )
    return not plain and any(c.isdigit() for c in text)


def _with_phrases(terms: list[Term]) -> list[Term]:
    """Join the words of each known phrase into one term."""
    joined: list[Term] = []
    position = 0
    while position < len(terms):
        term, length = terms[position], 1
        for size in (3, 2):
            phrase = "_".join(t.text for t in terms[position : position + size])
            known = [form for form in _forms(phrase) if form in _KIND_OF]
            if known and position + size <= len(terms):
                term, length = Term(known[0], _KIND_OF[known[0]]), size
                break
        # "go" names a language only where no verb can stand.
        before = joined[-1].text if joined else "in"
        if term.text in ("go", "r") and before in ("in", "does", "is", "are", "a", "the"):
            term = Term(term.text, LANGUAGE)
        joined.append(term)
        position += length
    return joined

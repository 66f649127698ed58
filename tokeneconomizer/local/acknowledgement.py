"""Telling a bare acknowledgement or go-ahead ("ok do it", "the second one") from a request."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words

MAX_CHARACTERS = 80

_LISTS = words.lists(__file__)
_ASSENT = word_set(_LISTS["assent"])
_FILLER = word_set(_LISTS["filler"])
_CLEAR_YES = word_set(_LISTS["clear_yes"])
_TURNS = word_set(_LISTS["turns"])
_IDIOMS = ("why not", "make it so", "all set", "i like it", "love it", "im in", "no problem")
_QUESTION_OPENERS = word_set(_LISTS["question_openers"])
_UNSPACED_ASSENT = _LISTS["unspaced_assent"]
_UNSPACED_FILLER = _LISTS["unspaced_filler"]
_ASSENT_SIGNS = "👍👌✅✔☑🙏🚀💯🆗👏🙌🤝🫡🎉🔥❤😊🙂😀😄💪🤙"
_SIGN_MODIFIERS = "\ufe0f\u200d🏻🏼🏽🏾🏿"
_SIGNS_TO_WORDS = {ord(sign): " ok " for sign in _ASSENT_SIGNS} | dict.fromkeys(
    map(ord, _SIGN_MODIFIERS), ""
)


def is_acknowledgement(prompt: str) -> bool:
    text = prompt.strip()
    if len(text) > MAX_CHARACTERS or any(mark in text for mark in "`=*/^<>$@%"):
        return False
    if text and not text.strip(".+"):  # "." and "++" nudge the model on
        return True
    found = words.split(text if text.isascii() else _spell_out(text))
    numbers = [word for word in found if word.isdigit()]
    if not found or any(len(number) > 2 for number in numbers) or _is_question(text, found):
        return False
    joins_numbers = any(sign in text.rstrip(".") for sign in ("+", "-", ".", ":", " to "))
    if len(numbers) > 1 and joins_numbers:  # not a choice
        return False
    meant, strange = [], []
    for word in (word for word in found if not word.isdigit()):
        meant.append(_meant(word))
        if meant[-1] not in _ASSENT and meant[-1] not in _FILLER:
            strange.append(word)
            if len(strange) > 1 or not _is_only_emphasis(word, found):
                return False
    return bool(numbers) or not _ASSENT.isdisjoint(meant) or " ".join(meant) in _IDIOMS


def _is_only_emphasis(word: str, found: list[str]) -> bool:
    """One unlisted word after a clear yes, as in "yes please darling", adds no request."""
    if found[0] not in _CLEAR_YES or not 2 < len(found) < 6 or not _TURNS.isdisjoint(found):
        return False
    # A bypassed prompt is spared the import of the gate.
    from tokeneconomizer.local.gate.english import ACTIONS

    return word not in ACTIONS


def _is_question(text: str, found: list[str]) -> bool:
    if found[-2:] == ["why", "not"] or found[:2] in (
        ["will", "do"],
        ["can", "do"],
        ["should", "be"],
    ):
        return False
    asks = text.endswith(("?", "？")) and len(found) > 1
    return asks or found[0] in _QUESTION_OPENERS or found[:2] in (["do", "i"], ["do", "we"])


def _spell_out(text: str) -> str:
    """Turn signs, and phrases of scripts that have no spaces, into words."""
    text = text.translate(_SIGNS_TO_WORDS)
    for phrases, word in ((_UNSPACED_ASSENT, " ok "), (_UNSPACED_FILLER, " ")):
        for phrase in phrases.split():
            text = text.replace(phrase, word)
    return text


def _meant(word: str) -> str:
    """The known word behind "yesss" or "contineu", else the word itself."""
    if word in _ASSENT or word in _FILLER:
        return word
    single = "".join(c for i, c in enumerate(word) if not i or c != word[i - 1])
    guesses = [single, word.rstrip(word[-1]) + word[-1], single.replace("o", "oo")]
    guesses += [guess for guess in words.slips(word) if guess in ("yes", "yeah", "sure", "okay")]
    if len(word) > 4 and word != "seconds":
        guesses += [guess for guess in words.slips(word) if len(guess) > 4]
        guesses += [k for k in _ASSENT if len(k) == len(word) + 1 and word in words.slips(k)]
    return next((guess for guess in guesses if guess in _ASSENT), word)

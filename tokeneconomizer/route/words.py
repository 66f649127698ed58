"""Splitting a prompt into words with no regular expression, whose import a hook cannot afford."""

_APOSTROPHES = "'’‘´"
_MARKS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~¿¡…—–“”„«»，。！？、；：（）「」『』～・।؟،'
_TO_SPACES = str.maketrans(_MARKS, " " * len(_MARKS), _APOSTROPHES)
_UNACCENTED = str.maketrans(
    "áàâãäåąçćčďéèêëęěğíìîïıłñńňóòôõöøřśšşťúùûüůýźżžё",
    "aaaaaaacccdeeeeeegiiiiilnnnoooooorssstuuuuuyzzzе",
)


def fold(text: str) -> str:
    """Lower case without accents, which people leave out as often as not."""
    text = text.casefold()
    return text if text.isascii() else text.translate(_UNACCENTED)


def split(text: str) -> list[str]:
    """The folded words: "What's up?" gives whats, up."""
    return fold(text).translate(_TO_SPACES).split()


def is_unspaced(character: str) -> bool:
    """Chinese, Japanese and Korean words cannot be told apart by spaces alone."""
    return "\u3040" <= character <= "\u9fff" or "\uac00" <= character <= "\ud7af"


def slips(word: str) -> list[str]:
    """What the word may have been before a slip of the fingers: a swap, or a key too many."""
    swapped = [word[:i] + word[i + 1] + word[i] + word[i + 2 :] for i in range(len(word) - 1)]
    return swapped + [word[:i] + word[i + 1 :] for i in range(len(word))]

"""The words of a prompt, and the word lists that they are looked up in.

Written by hand, since every prompt comes through here: importing `re`, or `tomllib` with it, takes
about half as long again as starting Python.
"""

_APOSTROPHES = "'’‘´"
_MARKS = '!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~¿¡…—–“”„«»，。！？、；：（）「」『』～・।؟،'
_TO_SPACES = str.maketrans(_MARKS, " " * len(_MARKS), _APOSTROPHES)
_UNACCENTED = str.maketrans(
    "áàâãäåąçćčďéèêëęěğíìîïıłñńňóòôõöøřśšşťúùûüůýźżžё",
    "aaaaaaacccdeeeeeegiiiiilnnnoooooorssstuuuuuyzzzе",
)


def lists(module_file: str) -> dict[str, str]:
    """The lists in the .txt file beside a module. `[name]` opens one, and `# ` a comment's line."""
    with open(module_file.removesuffix(".py") + ".txt", "rb") as file:
        lines = file.read().decode().splitlines()
    text = "".join([f"\n{line}" for line in lines if not line.startswith("# ")])
    sections = (section.partition("]") for section in text.split("\n[")[1:])
    return {name: listed for name, _, listed in sections}


def translations(listed: str) -> dict[str, str]:
    """What each spelling means, from entries such as `what_is=whats,wats`."""
    pairs = (entry.split("=") for entry in listed.split())
    return {
        written.replace("_", " "): meant.replace("_", " ")
        for meant, spellings in pairs
        for written in spellings.split(",")
    }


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

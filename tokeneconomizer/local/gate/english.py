"""Orders and complaints, which the gate knows without its vocabulary."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words

_LISTS = words.lists(__file__)
ACTIONS = word_set(_LISTS["actions"])
TROUBLE = word_set(_LISTS["trouble"])


def is_an_order(said: list[str]) -> bool:
    """Whether the first word is a verb of action, and no subject as in "find command to..."."""
    return bool(said) and said[0] in ACTIONS and said[1:2] not in (["vs"], ["command"], ["flag"])

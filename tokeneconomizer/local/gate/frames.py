"""How a question is put, and what ties it to public knowledge."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_HOW = _LISTS["how"]
_PARTS = word_set(_LISTS["parts"])
_LAST_HANDLES = word_set("operator syntax keyword shortcut one_liner")
_SETTINGS = word_set("css sql html regex yaml markdown postgres mysql react pandas")
_ASKED_OF_A_TOOL = word_set(_LISTS["asked_of_a_tool"])
FIXED = (t.LANGUAGE, t.BUILTIN, *t.IDEAS)  # the same in every project


def asks_how(sentence: t.Sentence) -> bool:
    return sentence.says(_HOW)


def looks_up(sentence: t.Sentence) -> bool:
    """It names what it wants and then what for: "flag to follow redirects"."""
    asks_which = sentence.opens("which, what") and sentence.word(1) not in ("is", "does")
    for position in range(8):
        if _is_handle(sentence, position):
            linked = sentence.word(position + 1) in ("to", "for", "that", "of")
            if (linked and sentence.word(position + 2)) or (asks_which and position < 4):
                return True
            if sentence.translated and sentence.kind(position) != t.FORMAT:
                return True
    tool_first = sentence.kind(0) in (t.LANGUAGE, t.FORMAT, t.BUILTIN) and len(sentence.terms) > 2
    return opens_with_its_tool(sentence) or (tool_first and sentence.words[-1] in _LAST_HANDLES)


def names_its_tool(sentence: t.Sentence) -> bool:
    """The strongest frame, "rsync flag to...": it asks for a line of a manual."""
    for position, word in enumerate(sentence.words[:7]):
        if word in _ASKED_OF_A_TOOL:
            if sentence.translated:
                return sentence.count(t.LANGUAGE, t.BUILTIN) > 0
            is_tool = sentence.kind(position - 1) in t.TECHNOLOGY
            is_tool = is_tool or sentence.word(position - 1) in ("find", "kill", "sort", "date")
            # A project has docker commands of its own, but no docker flags.
            ours = sentence.kind(position - 1) == t.PRODUCT and word == "command"
            in_use = sentence.word(position + 1) in ("does", "do", "is", "are")  # by the project
            if is_tool and not (ours or in_use) and sentence.word(position + 2):
                return not sentence.says("is, are") or sentence.opens("what is the, which, what")
    return False


def has_setting(sentence: t.Sentence) -> bool:
    """It says which language it is about: "... in python", or "bash how do I..."."""
    for position, term in enumerate(sentence.terms):
        if term.kind == t.LANGUAGE or term.text in _SETTINGS:
            tagged = position == 0 and sentence.word(1) in ("how", "what", "is", "does")
            if tagged or sentence.word(position - 1) == "in":
                return True
    return False


def _is_handle(sentence: t.Sentence, position: int) -> bool:
    if sentence.word(position) in _PARTS:
        return sentence.kind(position - 1) in t.TECHNOLOGY
    is_pattern = sentence.word(position) in ("regex", "cron")
    return is_pattern or sentence.kind(position) in (t.HANDLE, t.FIELD_HANDLE)


def opens_with_its_tool(sentence: t.Sentence) -> bool:
    """Such as "css to hide a scrollbar"."""
    start = 3 if sentence.opens("what is the") else 0
    linked = sentence.word(start + 1) in ("to", "for") and bool(sentence.word(start + 2))
    is_tool = sentence.kind(start) in (t.LANGUAGE, t.FORMAT, t.BUILTIN)
    on_any_one = sentence.says("to") and sentence.says("a, an")
    return linked and is_tool and sentence.count(t.UNKNOWN) <= (2 if on_any_one else 0)


def anchors(sentence: t.Sentence) -> int:
    """How many terms tie the question to public knowledge.

    A format does so as the setting ("in css", "sql clause"), but not as a thing that a project
    handles ("export to csv").
    """
    found = sentence.count(*FIXED)
    for position, kind in enumerate(sentence.kinds):
        if kind == t.FORMAT:
            setting = sentence.word(position - 1) in ("in", "using", "with") or position == 0
            named = _is_handle(sentence, position + 1) or sentence.word(position) == "regex"
            part = sentence.is_indefinite(position) and sentence.kind(position + 1) == t.DATA
            found += (setting and not sentence.translated) or named or part
    if sentence.translated and not sentence.count(t.UNKNOWN):
        found += sentence.count(t.FORMAT)
    return found

"""Prompts that bring their own subject: "what does this print: ..."."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.local import words
from tokeneconomizer.local.gate import english, form
from tokeneconomizer.local.gate import terms as t

_LISTS = words.lists(__file__)
_ON_CODE = _LISTS["on_code"]
_TROUBLE = ("traceback", "error:", "error[", "exception:", "panic", "fail", "warning:", "    at ")
_KEYWORDS = word_set(_LISTS["keywords"])
_PUNCTUATION = '!#$%&()*+,-./:;<=>?@[\\]^`{|}~"'
_TO_SPACES = str.maketrans(_PUNCTUATION, " " * len(_PUNCTUATION))


def split(prompt: str) -> tuple[str, str]:
    """The request, and the material that it brings along, if any."""
    before, fence, rest = prompt.partition("```")
    if fence:
        code, _, after = rest.partition("```")
        return f"{before} {after}", code.partition("\n")[2] or code
    for mark in (":\n", ": ", "：", "\n", "? "):
        request, found, material = prompt.partition(mark)
        if found and material.strip():
            return request, material
    for opener, closer in ("``", '""', "''", "“”"):
        request, found, rest = prompt.partition(f" {opener}")
        material, closed, after = rest.rpartition(closer)
        if found and closed:
            return f"{request} {after}", material
    return prompt, ""


def is_whole(request: t.Sentence, material: str) -> bool:
    """Whether the request is about the material alone, and the material needs nothing else."""
    if any(sign in material.lower() for sign in _TROUBLE) or request.count(t.NAME, t.PLACE):
        return False
    if request.count(t.UNKNOWN, t.PROJECT):
        return False
    if request.says("my, why, you, add, change, update, replace, all, file, it, that, rename"):
        return False
    if not form.is_question(request) or not english.ACTIONS.isdisjoint(material.lower().split()):
        return False
    pointed = request.says("this, following, output of") or request.opens("what does")
    is_code = any(sign in material for sign in "()[]{}=|*+$\\-<>/%")
    return pointed and is_code and request.says(_ON_CODE) and not _free_names(material)


def _free_names(code: str) -> list[str]:
    """The names that the code uses once, and so cannot both define and use."""
    outside_strings = " ".join(code.replace("'", '"').split('"')[::2])
    outside_strings = " ".join(word for word in outside_strings.split() if word[0] != "-")
    names = outside_strings.translate(_TO_SPACES).split()
    return [
        name
        for name in names
        if len(name) > 2
        and name[0].isalpha()
        and names.count(name) == 1
        and name not in _KEYWORDS
        and not any(f"{word} {name}" in code for word in ("def", "function", "fn", "func", "class"))
        and name.lower() not in t.NAMESPACES
        and t.word_term(name.lower()).kind in (t.UNKNOWN, t.PROJECT)
    ]

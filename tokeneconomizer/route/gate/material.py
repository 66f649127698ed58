"""Prompts that bring their own subject: "what does this print: ...", "translate 'x' into ..."."""

from __future__ import annotations

from tokeneconomizer.base.text import word_set
from tokeneconomizer.route.gate import terms as t

# These ask about the text as text, so the names in it do not matter.
_ON_TEXT = """
    decode, encode, translate, snake_case, camelcase, camel_case, kebab_case, pascalcase,
    uppercase, lowercase, title case, slugify, rephrase, reword, proofread, grammar, spell, valid
    json, valid yaml, pretty print, minify, alphabetically, how many character, pluralize, reverse
    this string, sort these, valid ipv4, how many letter, how many word, url_encode
"""
# These ask what code means, so it must use no name from elsewhere.
_ON_CODE = """print, output, evaluate, return, log, do, mean, means, match, matches, explain, valid,
    time_complexity, big_o, result, convert, turn, sort, sum, reverse, simplify, rewrite, format"""
_ASKING = word_set("""
    pluralize translate slugify rephrase reword proofread grammar spell title pretty minify
    evaluate simplify rewrite following english spanish french german italian portuguese japanese
    chinese korean russian dutch polite formal formally concise phrase
""")
_TROUBLE = ("traceback", "error:", "error[", "exception:", "panic", "fail", "warning:", "    at ")
_KEYWORDS = word_set("""
    def fn func else try except finally println puts main self mut iter collect then resolve items
    keys values foo bar baz arr obj nums num acc tmp res val idx abs pow ceil floor upper lower pop
    where limit distinct done hello world
""")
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
    for term in request.terms:
        if term.kind in (t.UNKNOWN, t.PROJECT) and term.text not in _ASKING:
            return False
    if request.says("my, why, you, add, change, update, replace, all, file, it, that, rename"):
        return False
    if request.says(_ON_TEXT):
        return not any(term.kind == t.PLACE for term in t.read(material)) and not (
            request.says("the") and not request.says("following, the grammar")
        )
    pointed = request.says("this, following, output of") or request.opens("what does, evaluate")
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

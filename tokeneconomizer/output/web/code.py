"""Code blocks, as their author typed them: without a highlighter's markup and line numbers."""

from __future__ import annotations

import re

from tokeneconomizer.output.web.tree import BLOCKS, CELLS, Node

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?)([\w+#]+)")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "auto", "undefined")
_GUTTER = re.compile(r"gutter|line-?(?:nos?|num)|\b(?:lnt?|rouge-gutter)\b", re.I)


def is_block(node: Node) -> bool:
    if node.tag != "code":
        return node.tag == "pre"
    # Some sites style a bare <code> as a block. One that is merely wrapped has text beside it.
    siblings = node.parent.children if node.parent else []
    alone = len(siblings) < 4 and all(
        c is node or (isinstance(c, str) and c.isspace()) for c in siblings
    )
    return alone and node.chars > 20 and "\n" in text_of(node).strip()


def is_gutter(node: Node) -> bool:
    """Whether the element holds a listing's line numbers."""
    marked = _GUTTER.search(node.get("class"))
    return bool(marked) and "".join(node.text().split()).isdecimal()


def text_of(node: Node) -> str:
    parts: list[str] = []
    _collect(node, parts)
    return "".join(parts).replace("\xa0", " ")


def ticks(text: str, least: int) -> str:
    """More backticks than any run in the text."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def fenced(node: Node) -> str:
    text = text_of(node).strip("\n").rstrip()
    fence = ticks(text, 3)
    return f"{fence}{_language(node)}\n{text}\n{fence}" if text else ""


def _collect(node: Node, parts: list[str]) -> None:
    line_ended = False
    for child in node.children:
        if isinstance(child, str):
            if child and not (line_ended and child == "\n"):
                parts.append(child)
            line_ended = False
        elif child.tag == "br":
            parts.append("\n")
        elif child.tag != "button" and not is_gutter(child):
            is_line = child.tag in BLOCKS and child.tag not in CELLS
            if (is_line or _is_line(child)) and parts and not parts[-1].endswith("\n"):
                parts.append("\n")
            _collect(child, parts)
            line_ended = is_line and bool(parts) and not parts[-1].endswith("\n")
            if line_ended:
                parts.append("\n")


def _is_line(node: Node) -> bool:
    """Highlighters that make each line a <span> may leave the line breaks to the style sheet."""
    return "data-line" in node.attrs or not {"line", "code-line"}.isdisjoint(
        node.get("class").split()
    )


def _language(node: Node) -> str:
    outer = [ancestor for ancestor, _ in zip(node.ancestors(), range(2), strict=False)]
    for each in (*node.elements()[:1], node, *outer):
        found = _LANGUAGE.search(each.get("class"))
        name = found[1] if found else each.get("data-language") or each.get("data-lang")
        if name.isascii() and name.replace("+", "").replace("#", "").isalnum():
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""

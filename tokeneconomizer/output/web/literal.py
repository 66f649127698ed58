"""Code blocks and formulas as their author wrote them, without highlighting or MathML."""

import re

from tokeneconomizer.output.web.tree import BLOCKS, CELLS, Node

# What stands before each of an element's parts after the first.
_JOINS = {
    "mfrac": "/",
    **dict.fromkeys(("msup", "mover"), "^"),
    **dict.fromkeys(("msub", "munder"), "_"),
    **dict.fromkeys(("msubsup", "munderover"), "_^"),
}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mlabeledtr": ", ", "mfenced": ", "}
_UNSHOWN = ("annotation-xml", "mphantom")
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065), " ")  # such as "times" and "applied to"

_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?)([\w+#]+)")
_NO_LANGUAGE = ("default", "none", "text", "plain", "plaintext", "auto", "undefined")
_GUTTER = re.compile(r"gutter|line-?(?:nos?|num)|\b(?:lnt?|rouge-gutter)\b", re.I)


def formula(math: Node) -> str:
    """The author's TeX where the page has it, or else the MathML on one line."""
    return f"${tex}$" if (tex := math.get("alttext").strip()) else _linear(math)


def grouped(term: str) -> str:
    is_one = len(term) < 2 or term.isalpha() or term.lstrip("-−").replace(".", "", 1).isdigit()
    return term if is_one else f"({term})"


def _linear(node: Node) -> str:
    tag, elements = node.tag, node.elements()
    if tag in _UNSHOWN:
        return ""
    parts = [_linear(child) for child in elements] or [node.text().translate(_INVISIBLE).strip()]
    if tag == "mfrac" and node.get("linethickness").rstrip("ptxem") == "0":
        return " choose ".join(parts)
    if tag in _JOINS:
        scripts = zip(_JOINS[tag], parts[1:], strict=False)
        return grouped(parts[0]) + "".join(join + grouped(part) for join, part in scripts)
    if tag == "mroot":
        return f"root({', '.join(parts)})"
    if tag in _SEPARATORS:
        joined = _SEPARATORS[tag].join(parts)
        if tag == "mfenced":
            return f"{node.attrs.get('open', '(')}{joined}{node.attrs.get('close', ')')}"
        return f"[{joined}]" if tag == "mtable" else joined
    if len(parts) > 1 and elements:  # 1/2 x could be read as 1/(2x)
        parts = [f"({p})" if e.tag == "mfrac" else p for e, p in zip(elements, parts, strict=True)]
    row = " ".join(filter(None, parts))
    return f"sqrt({row})" if tag == "msqrt" else row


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

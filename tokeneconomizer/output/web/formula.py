"""MathML on one line, in a form that keeps its numbers apart."""

from tokeneconomizer.output.web.tree import Node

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


def written(math: Node) -> str:
    """The author's TeX where the page has it."""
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

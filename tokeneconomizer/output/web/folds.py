"""Questions and the answers that they unfold are content, though one is a button and one hidden."""

from itertools import pairwise

from tokeneconomizer.output.web import signs
from tokeneconomizer.output.web.tree import BLOCKS, CELLS, HEADINGS, Node

_LONGEST_QUESTION = 200
_TARGETS = ("aria-controls", "data-target", "data-bs-target")


def keep(root: Node) -> None:
    """Takes the sign of a mere control off each such pair, and off the buttons in a table."""
    by_id = {node.get("id"): node for node in root.walk() if node.get("id")}
    for node in root.walk():
        shown = [child for child in node.elements() if child.chars]
        pairs = [(first, second) for first, second in pairwise(shown) if _opens(first, second)]
        targets = (by_id.get(node.get(name).lstrip("#")) for name in _TARGETS)
        pairs += [(node, target) for target in targets if target]
        for question, answer in pairs:
            if 0 < question.chars < _LONGEST_QUESTION and answer.linked < answer.chars / 2:
                _spare(*question.walk(), *_with_wrappers(answer))
        if node.tag in CELLS and node.chars < _LONGEST_QUESTION:
            _spare(*(n for n in node.walk() if n.tag == "button" and n.chars == node.chars))


def _opens(first: Node, second: Node) -> bool:
    if first.chars >= _LONGEST_QUESTION or first.linked or second.tag == "button":
        return False
    if first.text().rstrip(" \n\t+").endswith(("?", "？")):
        return second.tag in BLOCKS or second.is_hidden
    if first.tag in HEADINGS or first.tag in ("summary", "dt"):
        return second.is_hidden and second.tag in BLOCKS
    is_toggle = any(node.tag == "button" or "aria-expanded" in node.attrs for node in first.walk())
    is_text = any(node.tag == "p" for node in _with_wrappers(second) + second.elements())
    return is_toggle and is_text and (second.is_hidden or "aria-expanded" in first.attrs)


def _with_wrappers(node: Node) -> list[Node]:
    """The element, and those inside it that hold all its text."""
    inner = next((child for child in node.elements() if child.chars == node.chars), None)
    return [node, *(_with_wrappers(inner) if inner else [])]


def _spare(*nodes: Node) -> None:
    for node in nodes:
        if signs.sign(node) == signs.TRIM:
            node.sign = signs.NONE

"""Icons that stand for a value, such as the ticks of a price table, as words."""

import re

from tokeneconomizer.output.web.tree import CELLS, Node

_ICON_TAGS = ("svg", "i", "img")
_MEANING = re.compile(r"(?<![a-z])(check(?:mark)?|tick|cross|times|xmark|close|minus|yes|no)\b")
_LONGEST_LABEL = 40


def spell_out(root: Node) -> None:
    """In cells, and at the start of list items, where a missing "no" would read as a yes."""
    for node in root.walk():
        if node.tag in CELLS and not node.chars:
            if value := _value_of(node):
                node.children = [value]
        elif node.tag in CELLS or (node.tag == "li" and not node.linked):
            _label_beside_text(node)


def _value_of(cell: Node) -> str:
    inside = list(cell.walk())
    if labels := dict.fromkeys(filter(None, map(_label, inside))):
        # A linked picture keeps its address, so it is left for the writer.
        is_linked = any(n.get("href") for n in inside) and any(n.get("alt") for n in inside)
        return "" if is_linked else " ".join(labels)
    for node in inside:
        if box := _box(node):
            return box
        if node.tag in _ICON_TAGS or "icon" in node.get("class"):
            names = f"{node.get('class')} {node.get('data-icon')} {node.get('src')[-40:]}"
            if meaning := _MEANING.search(names.lower()):
                return f"[{meaning[1]} icon]"
    return "[icon]" if any(node.tag == "svg" for node in inside) else ""


def _label_beside_text(holder: Node) -> None:
    for at, child in enumerate(holder.children):
        if isinstance(child, str) or child.chars or child.tag in ("a", "button", "img"):
            continue
        if box := _box(child):
            holder.children[at] = f" {box} "
            continue
        label = first_label(child)
        if 0 < len(label) <= _LONGEST_LABEL and label not in holder.text():
            holder.children[at] = f" [{label}] "


def _box(node: Node) -> str:
    if node.get("type") not in ("checkbox", "radio"):
        return ""
    return "[x]" if "checked" in node.attrs else "[ ]"


def first_label(icon: Node) -> str:
    return next(filter(None, map(_label, icon.walk())), "")


def _label(node: Node) -> str:
    return " ".join((node.get("aria-label") or node.get("alt") or node.get("title")).split())

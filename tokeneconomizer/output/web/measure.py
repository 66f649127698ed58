"""How much of each element is text, links and prose."""

from __future__ import annotations

from tokeneconomizer.output.web.tree import BLOCKS, CELLS, Node

SENTENCE = 50  # a block's own text counts in full as prose from this length on
_TEASER = 100  # text this long is no link's label, but a card's summary inside a link


def measure(node: Node, in_link: bool = False) -> int:
    """Fill in the counts. Returns the unlinked characters that no block has claimed yet."""
    tag = node.tag
    in_link = in_link or (tag == "a" and node.get("href")[:1] not in ("", "#"))
    chars = linked = prose = own = 0
    for child in node.children:
        if isinstance(child, str):
            length = _length(child)
            chars += length
            if in_link and length < _TEASER:
                linked += length
            else:
                own += length
        else:
            own += measure(child, in_link)
            chars += child.chars
            linked += child.linked
            prose += child.prose
    if tag == "a" and node.get("href").startswith("#") and not prose:
        linked, own = chars, 0
    if tag in BLOCKS or node.parent is None:
        prose += own if own >= SENTENCE or tag == "pre" or tag in CELLS else own // 4
        own = 0
    node.chars, node.linked, node.prose = chars, linked, prose
    return own


def has_data(node: Node) -> bool:
    """Whether the element holds a code block, or a table with headers."""
    return node.chars > 0 and any(each.tag in ("pre", "th") for each in node.walk())


def _length(text: str) -> int:
    """In bytes, since a character of Chinese says about as much as three of English."""
    if text.isspace():
        return 0
    return len(" ".join(text.split()).encode(errors="replace"))

"""Finding a page's main content. Where the evidence is mixed, more of the page is kept."""

import re
from itertools import pairwise

from tokeneconomizer.base.text import word_set
from tokeneconomizer.output.web import clutter, icons, signs, tabs
from tokeneconomizer.output.web.tree import (
    BLOCKS,
    CELLS,
    HEADINGS,
    MAX_DEPTH,
    SENTENCE,
    Document,
    Node,
    has_data,
    measure,
)

# Shares of the prose around it that an element must hold to be taken for the content.
_MAIN_SHARE, _BODY_SHARE, _UNMARKED_SHARE = 0.3, 0.5, 0.75
_BODY_CHARS = 500
_NOISE_COST = 0.5  # of a character of links and labels, against one of prose

_DISCUSSION_URL = re.compile(
    r"forum|thread|topic|discuss|communit|/questions?/|/comments/|/issues/|/pull/|/item\?|/t/|bbs\."
)
_DISCUSSION_NAME = re.compile(r"forum|(?:^| )(?:thread|topic|discussion)(?: |$)")
_UNDIVIDED = word_set("p pre ul ol dl blockquote")
_RUNNING_TEXT = word_set("p pre h2 h3 ul ol dl blockquote")

_LONGEST_QUESTION = 200
_TARGETS = ("aria-controls", "data-target", "data-bs-target")


def main_content(document: Document, url: str) -> list[Node]:
    """The content's element, after its title's where that stands apart. Changes the tree."""
    root = document.root
    _place_streamed_parts(root)
    measure(root)
    tabs.name_panels(root)
    icons.spell_out(root)
    measure(root)
    _keep_questions_and_answers(root)
    discussion = _is_discussion(root, f"{url} {document.canonical}")
    clutter.remove(root, discussion=discussion)
    content = _container(root, discussion)
    for node in (content, *content.ancestors()):
        if node.sign == signs.TAB and node.parent:
            content = node.parent  # one long panel is not the whole of its tabs
    if discussion:
        clutter.shorten_user_cards(content)
    clutter.remove_labels(content)
    clutter.remove_repeats(content, discussion=discussion)
    return [*_title(document, content), content]


def _is_discussion(root: Node, addresses: str) -> bool:
    """A thread, where the replies are content as much as the first post is."""
    return bool(_DISCUSSION_URL.search(addresses.lower())) or any(
        node.get("itemtype").endswith(("DiscussionForumPosting", "QAPage"))
        or _DISCUSSION_NAME.search(node.get("class"))
        for node in root.walk()
        if node.prose > root.prose / 3
    )


def _place_streamed_parts(root: Node) -> None:
    """React sends a slow part last, hidden as `S:n`, for a script to move to `B:n` or `P:n`."""
    marked = {node.get("id"): node for node in root.walk() if node.get("id")[1:2] == ":"}
    for name, part in marked.items():
        place = marked.get(f"B{name[1:]}") or marked.get(f"P{name[1:]}")
        if name[0] == "S" and place and place.tag == "template" and not place.children:
            above = list(place.ancestors())
            if part not in above and len(above) + part.height() < MAX_DEPTH:
                place.tag, place.children, part.children = "span", part.children, []
                for child in place.elements():
                    child.parent = place


def _container(root: Node, discussion: bool) -> Node:
    mains = [node for node in root.walk() if signs.is_main(node) and node.chars]
    top = max(mains, key=lambda node: node.prose, default=root)
    if top.prose < _MAIN_SHARE * root.prose:
        top = root
    if not discussion and (body := _article_body(top)):
        return body
    if top is not root:
        return top
    narrowest = _narrowest(top)
    # A few lines of prose beside many links introduce those links.
    is_introduction = narrowest.prose < _BODY_CHARS and narrowest.chars < top.chars / 2
    return top if is_introduction else narrowest


def _article_body(top: Node) -> Node | None:
    """The one element that is named as the text, unless text of its kind goes on outside it."""
    bodies = [node for node in top.walk() if node.prose > 3 * SENTENCE and signs.is_body(node)]
    body = max(bodies, key=lambda node: node.prose, default=None)
    if body is None or body.prose < max(_BODY_SHARE * top.prose, _BODY_CHARS):
        return None
    inside = set(body.walk())
    more_text = sum(node.prose for node in bodies if node not in inside)
    more_data = any(node.tag in ("pre", "th") and node not in inside for node in top.walk())
    return None if more_data or more_text > body.prose / 5 else body


def _narrowest(top: Node) -> Node:
    """Follow the prose down, for as long as what is left behind is mostly links and labels."""
    best = node = top
    while True:
        children = node.elements()
        child = max(children, key=lambda each: each.prose, default=None)
        if child is None or child.tag in _UNDIVIDED or child.prose <= _UNMARKED_SHARE * top.prose:
            return best
        if any(_continues(each) for each in children if each is not child):
            return best
        node = child
        if _worth(node) >= _worth(best) and node.tag not in ("tbody", "tr"):
            best = node


def _continues(sibling: Node) -> bool:
    is_text = sibling.tag in _RUNNING_TEXT and sibling.prose >= max(SENTENCE, sibling.linked)
    has_more = has_data(sibling) or any(node.sign == signs.TAB for node in sibling.walk())
    return is_text or (has_more and sibling.linked < sibling.chars / 2)


def _worth(node: Node) -> float:
    return node.prose - _NOISE_COST * (node.chars - node.prose)


def _title(document: Document, content: Node) -> list[Node]:
    if any(node.tag == "h1" and node.chars for node in content.walk()):
        return []
    titles = [node for node in document.root.walk() if node.tag == "h1" and node.chars]
    around = set(content.ancestors())

    def nearness(title: Node) -> int:
        return next(-above.chars for above in title.ancestors() if above in around)

    title = max(titles, key=nearness, default=None) if content.parent else None
    if title is None or title.parent is None or title in around:
        return []
    after = title.parent.elements()
    lead = after[after.index(title) + 1 :][:1]
    return [title, *(node for node in lead if node.tag == "p" and node.prose >= SENTENCE)]


def _keep_questions_and_answers(root: Node) -> None:
    """A question that unfolds its answer is content, though one is a button and the other hidden.

    So is a button that fills a table's cell.
    """
    by_id = {node.get("id"): node for node in root.walk() if node.get("id")}
    for node in root.walk():
        shown = [child for child in node.elements() if child.chars]
        pairs = [(first, second) for first, second in pairwise(shown) if _opens(first, second)]
        targets = (by_id.get(node.get(name).lstrip("#")) for name in _TARGETS)
        pairs += [(node, target) for target in targets if target]
        for question, answer in pairs:
            if 0 < question.chars < _LONGEST_QUESTION and answer.linked < answer.chars / 2:
                signs.spare(*question.walk(), *signs.with_wrappers(answer))
        if node.tag in CELLS and node.chars < _LONGEST_QUESTION:
            signs.spare(*(n for n in node.walk() if n.tag == "button" and n.chars == node.chars))


def _opens(first: Node, second: Node) -> bool:
    if first.chars >= _LONGEST_QUESTION or first.linked or second.tag == "button":
        return False
    if first.text().rstrip(" \n\t+").endswith(("?", "？")):
        return second.tag in BLOCKS or second.is_hidden
    if first.tag in HEADINGS or first.tag in ("summary", "dt"):
        return second.is_hidden and second.tag in BLOCKS
    is_toggle = any(node.tag == "button" or "aria-expanded" in node.attrs for node in first.walk())
    is_text = any(node.tag == "p" for node in signs.with_wrappers(second) + second.elements())
    return is_toggle and is_text and (second.is_hidden or "aria-expanded" in first.attrs)

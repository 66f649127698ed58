"""Taking out of the tree what is not content.

A class name such as `sidebar` is not enough to drop a block that holds most of the text.
"""

import re
from collections.abc import Callable

from tokeneconomizer.base.text import word_set
from tokeneconomizer.output.web import signs
from tokeneconomizer.output.web.tree import BLOCKS, CELLS, HEADINGS, Node, has_data, measure

# The largest share of the page's prose that each sign may remove in one element.
_MOST = {signs.CHROME: 0.9, signs.CLUTTER: 0.5, signs.SIDE: 0.4}
_MOST_BY_HEADING = 0.3
_LABEL = 100  # with less prose than this, an element may be a mere control
_BYLINE = 60
_CAPTION = 200
_ARTICLE = 500  # with less prose than this beside them, the comments are the page
_REPEAT, _QUOTED_REPEAT = 80, 40

_ASIDE_HEADING = re.compile(
    r"(?:related|similar|recommended|popular|trending|more|other) (?:\w+ )?"
    r"(?:posts?|articles?|stories|threads|products|items|news|reads?|insights|blogs?)\b|"
    r"you (?:may|might) (?:also )?(?:like|be int|enj)|more like this|(?:read|up) next|"
    r"keep reading|recently viewed|leave a (?:reply|comment)|about the authors?|share this|"
    r"customers (?:also|who)|(?:subscribe|sign up) (?:to|for) our|table of contents$|"
    r"on this page$|in this article$|was this \w* ?helpful|follow us|recent posts|"
    r"ready to get started|posting permissions"
)
# The whole text of an element that is a control, whatever its tag.
_CONTROL = re.compile(
    r"\W*(?:click to (?:expand|shrink|enlarge)|show (?:more|less|caption)|loading|advertisement|"
    r"share(?: this(?: \w+)?)?|reply(?: with quote)?|quote|report(?: \w+ content)?|"
    r"(?:jump|skip|back) to (?:\w+ )?(?:navigation|search|content|top)|add to (?:cart|wishlist)|"
    r"quick (?:view|shop)|was this (?:\w+ )?helpful|#\d+|pages: [\d ]+(?:next)?|copy link|"
    r"last edited\b.*|you are using an out.?(?:of date|dated) browser.*|"
    r"(?:facebook|twitter|linkedin|pinterest|email|whatsapp|reddit|x| ){12,})\W*"
)
_LITERAL = word_set("pre code math")
_TEXT = HEADINGS | word_set("p li")
_BOXES = word_set("div section article")


def remove(root: Node, *, discussion: bool) -> None:
    """The text is measured again after each step, since the next one judges by shares of it."""
    frames = _frames(root)
    _prune(root, lambda node: node not in frames and _is_clutter(node, root.prose))
    comments = _comments(root, frames, discussion)
    _prune(root, lambda node: node in comments)
    _prune(root, lambda node: node not in frames and _is_beside(node, root))


def remove_repeats(content: Node, *, discussion: bool) -> None:
    """Second copies: a layout for each screen size, or a post that is quoted whole."""
    if not discussion and any(node.tag in _LITERAL for node in content.walk()):
        return  # a reference repeats itself on purpose
    seen: set[str] = set()

    def is_repeat(node: Node) -> bool:
        if node.tag not in BLOCKS or not _QUOTED_REPEAT <= node.chars < 5_000:
            return False
        if node.parent is None or node.parent.chars == node.chars or node.parent.tag in CELLS:
            return False
        text = "".join(node.text().split())
        if text not in seen:
            seen.add(text)
            return False
        if any(each.sign == signs.TAB for each in (node, *node.ancestors())):
            return False  # two tabs may say the same
        if discussion and any(n.tag == "blockquote" for n in (node, *node.ancestors())):
            return True
        if discussion:
            return node.tag in HEADINGS
        return node.tag in _BOXES and node.chars >= _REPEAT and not has_data(node)

    _prune(content, is_repeat)


def remove_labels(content: Node) -> None:
    """Controls that are known by their text alone, and the captions of omitted pictures."""

    def is_label(node: Node) -> bool:
        if not 0 < node.chars < _CAPTION or node.parent is None:
            return False
        if node.tag == "figcaption" or "caption" in node.get("class"):
            beside = node.parent.walk() if node.parent.chars == node.chars else ()
            return any(each.tag == "img" for each in beside)
        if node.tag not in ("div", "a", "span", "dd") or node.parent.tag in _TEXT:
            return False
        is_control = _CONTROL.fullmatch(" ".join(node.text().split()).lower())
        return bool(is_control) and not _is_within_text(node)

    _prune(content, is_label)


def shorten_user_cards(content: Node) -> None:
    """Of the box beside each post, the name is kept: not the rank, post count and home town."""
    for node in content.walk():
        if node.chars < 400 and node.prose < _LABEL and signs.is_user_card(node):
            texts = (c.strip() for c in _strings(node))
            node.children = [next((text for text in texts if len(text) > 1), "")]


def _strings(node: Node) -> list[str]:
    return [s for c in node.children for s in ([c] if isinstance(c, str) else _strings(c))]


def _prune(top: Node, is_unwanted: Callable[[Node], bool]) -> None:
    changed = False

    def visit(node: Node) -> None:
        nonlocal changed
        for at, child in enumerate(node.children):
            if isinstance(child, str):
                continue
            if is_unwanted(child):
                node.children[at], changed = " " * (child.tag in BLOCKS), True
            elif child.children and child.tag not in _LITERAL:
                visit(child)

    visit(top)
    if changed:
        measure(top)


def _frames(root: Node) -> set[Node]:
    """What the page itself marks as its content, and the elements around that."""
    frames: set[Node] = set()
    for node in root.walk():
        if node.tag == "h1":
            frames.update(above for above in node.ancestors() if above.prose > root.prose / 5)
        elif (node.chars and signs.is_main(node)) or (
            node.prose > root.prose / 4 and signs.is_body(node)
        ):
            frames.update((node, *node.ancestors()))
    return {
        node
        for node in frames
        if node.tag not in ("header", "footer", "nav") or _holds_most(node, root)
    }


def _holds_most(node: Node, root: Node) -> bool:
    return node.prose > root.prose * _MOST[signs.CHROME]


def _is_clutter(node: Node, total: int) -> bool:
    if node.tag == "a" and node.chars < 5 and node.get("href").startswith("#"):
        return node.text().strip() in ("¶", "#", "§", "🔗", "\u200b")
    sign = signs.sign(node)
    if sign == signs.CHROME:
        if node.tag == "span" and node.chars and _fills_a_cell(node):
            return False  # the screen reader's word for an icon
        return node.prose <= _MOST[sign] * total and (node.prose < _ARTICLE or not has_data(node))
    if sign == signs.CLUTTER and node.prose <= _MOST[sign] * total:
        is_example = node.prose > node.chars / 2 and has_data(node)
        return not (is_example or _is_within_text(node))
    if node.tag == "header" and node.linked > node.chars / 2:
        of_the_page = all(n.tag not in ("main", "article", "section") for n in node.ancestors())
        return of_the_page and all(n.tag != "h1" for n in node.walk())
    return False


def _fills_a_cell(node: Node) -> bool:
    return any(above.tag in CELLS and above.chars == node.chars for above in node.ancestors())


def _is_beside(node: Node, root: Node) -> bool:
    sign = signs.sign(node)
    if sign == signs.SIDE and node.prose <= _MOST[sign] * root.prose:
        is_byline = node.chars < _BYLINE and signs.names_a_writer(node)
        return not (is_byline or _is_within_text(node) or _is_callout(node))
    if sign == signs.TRIM and node.prose < _LABEL and node.chars < min(1_000, root.chars / 2):
        if node.tag == "button" and node.chars > 25:
            return False  # a question that unfolds its answer
        return not (_is_within_text(node) or has_data(node) or signs.heading_of(node))
    if node.tag in ("div", "section") and node.prose < _MOST_BY_HEADING * root.prose:
        heading = signs.heading_of(node).lower()
        has_more = len(heading) + 10 < node.chars < root.chars / 2
        return has_more and bool(_ASIDE_HEADING.match(heading)) and not has_data(node)
    return False


def _is_within_text(node: Node) -> bool:
    """Part of a sentence, a heading or a row of data, whatever it is called."""
    parent = node.parent
    if parent is None:
        return False
    if node.tag in CELLS or node.tag == "tr":
        return node.chars < 300 and node.linked <= node.chars / 2
    if parent.tag in CELLS and parent.chars < 300:
        return True
    if node.tag in BLOCKS:
        return False
    if parent.tag in HEADINGS:
        return node.chars > parent.chars / 2
    return sum(len(c.strip()) for c in parent.children[:100] if isinstance(c, str)) > 20


def _is_callout(node: Node) -> bool:
    """A note, a warning or an example among the paragraphs."""
    if node.linked > node.chars / 2 or node.parent is None:
        return False
    if has_data(node):
        return True
    among_text = any(isinstance(c, Node) and c.tag == "p" for c in node.parent.children[:50])
    return node.tag == "aside" and (among_text or signs.is_named_callout(node))


def _comments(root: Node, frames: set[Node], discussion: bool) -> set[Node]:
    """Readers' remarks under an article or an answer. In a thread, the comments are the posts."""
    found: set[Node] = set()
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.tag in BLOCKS and node not in frames and signs.sign(node) == signs.COMMENTS:
            found.add(node)
        elif node.tag != "pre":
            waiting += node.elements()
    found = {node for node in found if node.tag not in CELLS}
    if discussion:
        return set(filter(_is_under_an_answer, found))
    return found if root.prose - sum(node.prose for node in found) >= _ARTICLE else set()


def _is_under_an_answer(node: Node) -> bool:
    """Whether these comments hang below a question or an answer, and hold no answer themselves."""
    posts = (n for n in node.ancestors() if n.get("itemtype").endswith(("/Answer", "/Question")))
    post = next(posts, None)
    if post is None or post.prose - node.prose <= _LABEL:
        return False
    kinds = {each.get("itemtype").rpartition("/")[2] for each in node.walk()}
    return "Comment" in kinds and "Answer" not in kinds

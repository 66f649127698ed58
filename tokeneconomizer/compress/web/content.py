"""Finding a page's main content. Where the signs disagree, more is kept."""

from __future__ import annotations

import re

from tokeneconomizer.compress.web import signs
from tokeneconomizer.compress.web.measure import SENTENCE, measure
from tokeneconomizer.compress.web.tree import BLOCKS, CELLS, HEADINGS, Node, names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

K = dict(
    chrome=0.8,
    clutter=0.5,
    side=0.4,
    trim=100,
    body=0.5,
    noise=0.5,
    keep=0.7,
    link=0.75,
    art=500,
    main=0.3,
    tail=0.3,
    listing=0.4,
    dedup=40,
    tailcut=1,
    dense=0.9,
    img=1,
)
LOG = []

_DISCUSSION_URL = re.compile(
    r"forum|thread|topic|discuss|communit|/questions?/|/comments/|/issues/|/pull/|/item\?|/t/|bbs\."
)
_DISCUSSION_TYPES = ("DiscussionForumPosting", "QAPage", "/Question")
_ASIDE_HEADING = re.compile(
    r"(?:related|similar|recommended|popular|recent|latest|trending|more|other) "
    r"(?:\w+ )?(?:posts?|articles?|stories|threads|topics|products|items|news|reads?|reading|"
    r"content|insights|blogs?|discussions)\b|related:?$|you (?:may|might) (?:also )?(?:like|be int|enj)|"
    r"more (?:from|like this|to explore)|(?:read|up) next|keep reading|recently viewed|"
    r"leave a (?:reply|comment)|about the authors?|share this|customers (?:also|who)|"
    r"(?:subscribe|sign up) (?:to|for) (?:our|the)|(?:table of )?contents$|on this page$|"
    r"in this article$|was this \w* ?helpful|follow us",
    re.I,
)
_WHOLE = names("p pre ul ol dl table blockquote")


def main_content(root: Node, url: str) -> list[Node]:
    LOG.clear()
    measure(root)
    frames = _frames(root)
    total = root.prose
    _prune(root, lambda node: node not in frames and _is_clutter(node, total))
    measure(root)
    discussion = _is_discussion(root, url)
    _drop_comments(root, frames, discussion)
    total = root.prose
    _prune(root, lambda node: node not in frames and _is_beside(node, total))
    measure(root)
    title = next((n for n in root.walk() if n.tag == "h1" and n.chars), None)
    chosen = _container(root, discussion)
    _tidy(chosen, discussion)
    if title and not any(n.tag == "h1" for n in chosen.walk()):
        return [title, chosen]
    return [chosen]


def _frames(root: Node) -> set[Node]:
    """The elements around what the page itself calls its content. No name condemns them."""
    marked = [
        node
        for node in root.walk()
        if (signs.is_main(node) and node.chars)
        or (node.prose > root.prose / 4 and signs.is_body(node))
        or (
            node.prose > root.prose / 5
            and node.tag != "header"
            and any(n.tag == "h1" for n in node.walk())
        )
    ]
    return {frame for node in marked for frame in (node, *node.ancestors())}


def _prune(node: Node, unwanted: Callable[[Node], object]) -> None:
    kept: list[Node | str] = []
    for child in node.children:
        if isinstance(child, Node):
            if why := unwanted(child):
                LOG.append((why, child))
                kept.append(" " if child.tag in BLOCKS else "")
                continue
            if child.tag not in ("pre", "code", "math"):
                _prune(child, unwanted)
        kept.append(child)
    node.children = kept


def _has_data(node: Node) -> bool:
    return node.chars > 0 and any(n.tag in ("pre", "th") for n in node.walk())


def _is_within_text(node: Node) -> bool:
    """Part of a sentence, a heading or a table's row, whatever it is called."""
    if node.tag in CELLS or node.tag == "tr":
        return node.chars < 300 and any(
            n.tag in CELLS and n is not node for n in node.parent.walk()
        )
    if node.tag in BLOCKS or node.parent is None:
        return False
    if node.parent.tag in CELLS or (
        node.parent.tag in HEADINGS and node.chars > node.parent.chars / 2
    ):
        return True
    return sum(len(c.strip()) for c in node.parent.children if isinstance(c, str)) > 20


def _is_clutter(node: Node, total: int) -> object:
    if (
        node.tag == "a"
        and node.get("href").startswith("#")
        and node.text().strip() in "¶#§🔗\u200b"
    ):
        return "anchor"
    sign = signs.sign(node)
    if sign == signs.CHROME:
        return (
            node.prose <= K["chrome"] * total and (node.prose < 500 or not _has_data(node)) and sign
        )
    if sign == signs.CLUTTER and node.prose <= K["clutter"] * total:
        if node.prose > node.chars / 2 and _has_data(node):
            return False
        return not _is_within_text(node) and sign
    if node.tag == "header" and not any(
        a.tag in ("main", "article", "section") for a in node.ancestors()
    ):
        return (
            node.linked > node.chars / 2
            and not any(n.tag == "h1" for n in node.walk())
            and "header"
        )
    return False


def _is_beside(node: Node, total: int) -> object:
    sign = signs.sign(node)
    if sign == signs.SIDE and node.prose <= K["side"] * total:
        return not (_is_within_text(node) or _is_callout(node)) and sign
    if sign == signs.TRIM and node.prose < K["trim"] and node.chars < 1000:
        if node.tag == "button" and node.chars > 25:
            return False
        return not (_is_within_text(node) or _has_data(node) or signs.heading_of(node)) and sign
    if node.tag in ("div", "section") and node.prose < K["tail"] * total and node.chars < total:
        heading = signs.heading_of(node)
        return (
            _ASIDE_HEADING.match(heading)
            and node.chars > len(heading) + 10
            and not _has_data(node)
            and "heading"
        )
    return False


def _is_callout(node: Node) -> bool:
    """A note or a warning among the paragraphs."""
    if node.linked > node.chars / 2:
        return False
    if _has_data(node) and node.tag != "form":
        return True
    among = node.parent.elements() if node.parent else []
    return node.tag == "aside" and any(n.tag == "p" for n in among[:200])


def _is_discussion(root: Node, url: str) -> bool:
    if _DISCUSSION_URL.search(url):
        return True
    return any(n.get("itemtype").endswith(_DISCUSSION_TYPES[:2]) for n in root.walk())


def _drop_comments(root: Node, frames: set[Node], discussion: bool) -> None:
    found: set[Node] = set()
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node not in frames and node.tag in BLOCKS and signs.sign(node) == signs.COMMENTS:
            found.add(node)
        elif node.tag != "pre":
            waiting += node.elements()
    rest = root.prose - sum(node.prose for node in found)
    if discussion:
        found = {
            n
            for n in found
            if any(
                a.get("itemtype").endswith(("/Answer", "/Question")) and n.prose < a.prose * 0.95
                for a in n.ancestors()
            )
        }
    elif rest < K["art"]:
        return
    _prune(root, lambda n: n in found and "comments")
    measure(root)


def _worth(node: Node) -> float:
    return node.prose - K["noise"] * (node.chars - node.prose)


def _container(root: Node, discussion: bool) -> Node:
    top = root
    mains = [
        n for n in root.walk() if signs.is_main(n) and n.prose >= K["main"] * root.prose and n.chars
    ]
    if mains:
        top = max(mains, key=lambda n: n.prose)
    bodies = [
        n
        for n in top.walk()
        if n.prose >= K["body"] * top.prose and n.prose > 500 and signs.is_body(n)
    ]
    if bodies and not discussion:
        return bodies[0]
    if top.prose < K["listing"] * top.chars and mains:
        return top
    best = node = top
    while True:
        child = max(node.elements(), key=lambda n: n.prose, default=None)
        if (
            child is None
            or child.tag in _WHOLE - {"table"}
            or child.prose < K["keep"] * top.prose
            or not child.prose
        ):
            return best
        if any(
            n is not child
            and (n.tag in ("p", "pre", "h2", "h3") or _has_data(n))
            and n.prose >= SENTENCE
            for n in node.elements()
        ):
            return node if _worth(node) >= _worth(best) else best
        node = child
        if _worth(node) >= _worth(best) and node.tag not in ("tbody", "tr"):
            best = node


def _tidy(chosen: Node, discussion: bool) -> None:
    if discussion:
        for node in chosen.walk():
            if node.chars < 400 and node.prose < 100 and signs.is_user_card(node):
                node.children = [_first_text(node)]
    if K["dedup"] and (discussion or not any(n.tag in ("pre", "code") for n in chosen.walk())):
        _drop_repeats(chosen, discussion)
    if K["tailcut"]:
        _cut_tails(chosen)
    measure(chosen)
    if chosen.prose > K["link"] * chosen.chars and not _has_data(chosen):
        _prune(
            chosen,
            lambda n: (
                n.tag in ("div", "section")
                and n.chars > 30
                and n.linked > K["dense"] * n.chars
                and not _is_callout(n)
                and "links"
            ),
        )


def _cut_tails(chosen):
    for node in chosen.walk():
        for at, child in enumerate(node.children):
            if (
                isinstance(child, Node)
                and child.chars < 60
                and child.tag in BLOCKS
                and child.tag not in ("li", "td", "th", "tr")
                and _ASIDE_HEADING.match(" ".join(child.text().split()))
            ):
                end = at + 1
                rest = []
                while end < len(node.children):
                    n = node.children[end]
                    if isinstance(n, Node):
                        if n.tag in ("h1", "h2", "p", "pre", child.tag) and n.prose:
                            break
                        rest.append(n)
                    end += 1
                if (
                    sum(n.prose for n in rest) < K["tail"] * chosen.prose
                    and sum(n.linked for n in rest) > 0.15 * sum(n.chars for n in rest)
                    and not any(map(_has_data, rest))
                ):
                    LOG.extend(("tail", n) for n in rest)
                    del node.children[at:end]
                    break


def _drop_repeats(chosen, discussion):
    seen = set()

    def repeated(node):
        if (
            node.tag not in BLOCKS
            or node.tag in ("tr", "td", "th", "tbody", "thead", "pre")
            or not K["dedup"] <= node.chars < 5000
        ):
            return False
        if node.parent.chars == node.chars or node.parent.tag in CELLS or _has_data(node):
            return False
        text = "".join(node.text().split())
        if text in seen:
            return "repeat"
        seen.add(text)

    _prune(chosen, repeated)


def _first_text(node: Node) -> str:
    for child in node.children:
        text = child.strip() if isinstance(child, str) else _first_text(child)
        if len(text) > 1:
            return text
    return ""

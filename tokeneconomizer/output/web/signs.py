"""What an element's tag, role and class names say about it. No word here is one site's own."""

import re
from functools import lru_cache

from tokeneconomizer.base.text import word_set
from tokeneconomizer.output.web.tree import HEADINGS, Node

NONE = ""
CHROME = "chrome"  # by its tag or role: the page itself says so
CLUTTER = "clutter"  # by its name
SIDE = "side"  # beside the content, or else a box within it
TRIM = "trim"  # a control or a label, if it is short
COMMENTS = "comments"
TAB = "tab"  # a tab's panel or its name, which is content whatever it is called

_CHROME_TAGS = word_set("nav dialog audio video object textarea")
_CHROME_ROLES = word_set(
    "navigation banner contentinfo search dialog alertdialog menu menubar toolbar tooltip"
)
_UNSEEN_CLASSES = word_set(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only "
    "show-for-sr element-invisible katex-html"
)
_SIGN_OF_WORD = {
    **dict.fromkeys(
        word_set(
            "cta promo tags tagcloud meta metadata dropdown search login filter filters facet "
            "facets sort actions controls reactions vote votes voting avatar prev next copyright "
            "announcement tooltip btn button buttons credit rating share social subscribe signup "
            "attribution badge badges copy skip"
        ),
        TRIM,
    ),
    **dict.fromkeys(word_set("sidebar aside rail author popular recent disclaimer"), SIDE),
    **dict.fromkeys(word_set("comments comment commentlist disqus"), COMMENTS),
    **dict.fromkeys(
        word_set(
            "nav navbar navigation navbox navlinks subnav topnav sidenav menu megamenu submenu "
            "mainmenu breadcrumb breadcrumbs crumbs footer masthead topbar toolbar pagination "
            "pager pagenav paging cookie cookies consent gdpr onetrust modal popup popover "
            "lightbox offcanvas drawer flyout minicart newsletter optin sharing sharedaddy socials "
            "related relatedposts recommended recommendations upsell upsells similar trending "
            "ad ads advert advertisement adsbygoogle sponsored skiplink toc respond editsection "
            "headerlink noprint catlinks printfooter signature postsignature feedback bio notices"
        ),
        CLUTTER,
    ),
}
_STRONGEST_FIRST = (CLUTTER, COMMENTS, SIDE, TRIM)
# Such a class describes the page or a state (`has-sidebar`, `tag-social`), not the element.
_STATES = word_set("has with without no is tag category categories cat show hide")
_WORD = re.compile(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])")
_HOLDS_TEXT = re.compile(r"content|body|description|price|panel|accordion|collaps|answer")
_CALLOUT = re.compile(r"note|warn|tip|caution|callout|admonition|important|danger|alert")
_BODY = re.compile(
    r"(?:^| )(?:article|entry|post|story|blog) ?(?:body|content|text)(?: |$)|markdown body"
)
_USER_CARD = re.compile(
    r"postleft|postprofile|(?:user|author|poster) ?(?:info|card|details|pane|stats)|"
    r"cell user|(?:post|comment|message) (?:author|user)$"
)


@lru_cache(maxsize=4096)
def phrases(written: str) -> tuple[str, ...]:
    """Each name as its words: `postFooter__nav` is "post footer nav"."""
    plain = (name for name in written.split() if not any(c in name for c in "[:(."))
    split = ([word.lower() for word in _WORD.findall(name)] for name in plain)
    return tuple(" ".join(words) for words in split if _STATES.isdisjoint(words[:-1]))


@lru_cache(maxsize=4096)
def _sign_of_names(written: str) -> str:
    if not _UNSEEN_CLASSES.isdisjoint(written.split()):
        return CHROME
    if "footnote" in written:
        return NONE
    found = {_SIGN_OF_WORD.get(word) for phrase in phrases(written) for word in phrase.split()}
    sign = next((sign for sign in _STRONGEST_FIRST if sign in found), NONE)
    return NONE if sign == TRIM and _HOLDS_TEXT.search(written.lower()) else sign


def _names(node: Node) -> str:
    name = node.get("id")
    if name and name != "comments" and _is_anchor(node, name):
        name = ""
    return f"{node.get('class')} {name} {node.get('data-testid')}"


def _is_anchor(node: Node, name: str) -> bool:
    """An id made from a title, such as `related-objects`, names a topic and not a widget."""
    if node.tag in HEADINGS or node.tag in ("section", "dt", "span", "a"):
        return True
    return node.prose > 100 and _letters(name) in _letters(heading_of(node)) != ""


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def heading_of(node: Node) -> str:
    """The heading that the element's text starts with, if there is one."""
    while node.tag not in HEADINGS:
        first = next(
            (c for c in node.children if (c.strip() if isinstance(c, str) else c.chars)), ""
        )
        if isinstance(first, str):
            return ""
        node = first
    return " ".join(node.text().split())


def sign(node: Node) -> str:
    if node.sign is None:
        node.sign = _sign(node)
    return node.sign


def with_wrappers(node: Node) -> list[Node]:
    """The element, and those inside it that hold all its text."""
    inner = next((child for child in node.elements() if child.chars == node.chars), None)
    return [node, *(with_wrappers(inner) if inner else [])]


def spare(*nodes: Node) -> None:
    """Keeps these although they are hidden, or look like controls."""
    for node in nodes:
        if sign(node) == TRIM:
            node.sign = NONE


def _sign(node: Node) -> str:
    tag, role = node.tag, node.get("role")
    if tag in _CHROME_TAGS or role in _CHROME_ROLES:
        return CHROME
    if tag == "footer":
        nested = any(above.tag in ("article", "blockquote", "figure") for above in node.ancestors())
        return SIDE if nested else CHROME
    named = _sign_of_names(_names(node)) if node.attrs else NONE
    if named in (CHROME, CLUTTER, COMMENTS):
        return named
    if "footnote" in role or role == "note" or "footnote" in node.get("class"):
        return NONE
    if tag in ("aside", "form", "noscript", "template") or role == "complementary":
        return SIDE
    return named or (TRIM if tag in ("button", "label") or _is_hidden(node) else NONE)


def _is_hidden(node: Node) -> bool:
    """Out of sight, and not as a closed tab or a folded answer is."""
    if not (node.attrs and node.is_hidden):
        return False
    if node.chars < 30 and "aria-hidden" in node.attrs and any(map(str.isdigit, node.text())):
        return False  # a price as it is seen, whose twin for screen readers is dropped
    unfolds = "aria-labelledby" in node.attrs or node.get("role") in ("tabpanel", "region")
    return not (unfolds or _HOLDS_TEXT.search(_names(node).lower()))


def names_a_writer(node: Node) -> bool:
    return node.tag == "footer" or "author" in node.get("class").lower()


def is_named_callout(node: Node) -> bool:
    return bool(_CALLOUT.search(node.get("class").lower()))


def is_main(node: Node) -> bool:
    return node.tag == "main" or node.get("role") == "main"


def is_body(node: Node) -> bool:
    """Whether the element is named as the text of an article."""
    return node.get("itemprop") == "articleBody" or any(map(_BODY.search, phrases(_names(node))))


def is_user_card(node: Node) -> bool:
    """Whether the element is named as the box about a post's writer."""
    return any(map(_USER_CARD.search, phrases(node.get("class"))))

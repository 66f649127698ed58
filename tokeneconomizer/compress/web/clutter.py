"""What an element's tag, role and names say about it. The words are conventions, not sites."""

from __future__ import annotations

import re

from tokeneconomizer.compress.web.tree import Node, names

# From least to most sure. The surer the sign, the more text may go on its word alone.
NONE, HIDDEN, LIKELY, SURE, COMMENTS = range(5)

_SURE_TAGS = names("nav footer dialog audio video object textarea")
_SURE_ROLES = names(
    "navigation banner contentinfo search dialog alertdialog menu menubar toolbar tooltip"
)
_SURE_WORDS = names(
    "nav navbar navigation navbox navlinks subnav topnav sidenav menu megamenu submenu mainmenu "
    "breadcrumb breadcrumbs crumbs footer masthead topbar toolbar pagination pager pagenav paging "
    "cookie cookies consent gdpr modal popup popover lightbox offcanvas drawer flyout minicart "
    "newsletter subscribe subscription signup optin share sharing sharedaddy social socials "
    "related relatedposts recommended recommendations upsell upsells similar trending "
    "ad ads advert advertisement adsbygoogle sponsor sponsored skip skiplink toc "
    "editsection headerlink noprint catlinks printfooter signature feedback bio byline"
)
_LIKELY_WORDS = names(
    "sidebar aside rail cta promo tags tagcloud author meta metadata dropdown search login "
    "filter filters facet facets sort toolbox actions controls reactions vote votes voting "
    "avatar userinfo usercard profile popular recent latest prev next disclaimer copyright "
    "announcement tooltip btn button credit rating"
)
_COMMENT_WORDS = names("comments comment commentlist disqus respond")
_UNSEEN_CLASSES = names(
    "sr-only visually-hidden visuallyhidden screen-reader-text screen-reader-only "
    "u-srOnly show-for-sr element-invisible katex-html"
)
# Such a class describes the page or a state (`has-sidebar`, `tag-social`), not the element.
_STATES = names("has with no is tag category categories product_cat product_tag js-has show hide")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOT_DISPLAYED = re.compile(r"display: *none|visibility: *hidden")
_words_of: dict[str, frozenset[str]] = {}


def words(node: Node) -> frozenset[str]:
    """The words of the element's classes and id: `postFooter__nav` gives post, footer and nav."""
    attrs = node.attrs
    name = attrs.get("id", "")
    if node.tag in ("section", "dt", "dl") or len(name) > 30 or _starts_with_heading(node):
        name = name if name in ("comments", "footer", "toc") else ""  # an anchor made of a title
    text = f"{attrs.get('class', '')} {name} {attrs.get('data-testid', '')}"
    if text not in _words_of:
        found: list[str] = []
        for each in text.split():
            if "[" not in each and ":" not in each and "(" not in each:
                parts = [word.lower() for word in _WORD.findall(each)]
                found += parts if _STATES.isdisjoint(parts[:-1]) else ()
        _words_of[text] = frozenset(found)
    return _words_of[text]


def sign(node: Node) -> int:
    tag, attrs = node.tag, node.attrs
    role = attrs.get("role")
    if tag in _SURE_TAGS or role in _SURE_ROLES:
        return SURE
    if tag == "template":
        return NONE if "shadowrootmode" in attrs else LIKELY
    if tag == "button":
        return NONE if node.chars > 25 or _in_heading(node) else SURE
    if not _UNSEEN_CLASSES.isdisjoint(node.get("class").split()):
        return SURE
    named = words(node) if attrs and tag[0] + tag[2:] != "h" else frozenset()
    if "footnote" in named or "footnotes" in named or role in ("note", "doc-footnote"):
        return NONE
    if not _SURE_WORDS.isdisjoint(named):
        return SURE
    if not _COMMENT_WORDS.isdisjoint(named):
        return COMMENTS
    if tag in ("aside", "form", "noscript") or role == "complementary":
        return LIKELY
    if not _LIKELY_WORDS.isdisjoint(named):
        return LIKELY
    if (
        "hidden" in attrs
        or attrs.get("aria-hidden") == "true"
        or _NOT_DISPLAYED.search(node.get("style"))
    ):
        return HIDDEN
    return NONE


def _starts_with_heading(node: Node) -> bool:
    return node.tag[0] + node.tag[2:] == "h"


def _in_heading(node: Node) -> bool:
    return node.parent is not None and (node.parent.tag in ("h2", "h3", "h4", "h5", "dt"))

"""One fetched page as Markdown: the entry to the extractor."""

import re

from tokeneconomizer.base.text import size
from tokeneconomizer.output.web import content, markdown, tree
from tokeneconomizer.output.web.links import Links
from tokeneconomizer.output.web.response import Response
from tokeneconomizer.output.web.source import Source
from tokeneconomizer.output.web.tree import Document, measure

_TOO_LITTLE = 60  # bytes of content; with fewer, the choice was wrong or the page is empty
_SOME_PROSE = 200
_SMALL_PAGE = 1_000
_TITLE_CHARS = 200

_SHORT = 1_500  # a longer page with such a title is about errors or logging in
_BARE = 300
_EMPTY = 40

# Each matches a whole part of a title: "Not found | Shop", but not "Fixing error 404".
_ERROR = (
    r"(?:oops|sorry)?\W*(?:(?:http )?(?:error|status)\W*)?(?:[45]\d\d\b\W*)?(?:"
    r"(?:an? )?(?:(?:internal )?server |application |unexpected )?error(?: occurred| page)?|"
    r"(?:\w+ ){0,4}not (?:be )?found|forbidden|unauthori[sz]ed|access denied|gone|"
    r"bad (?:request|gateway)|gateway time-?out|service (?:temporarily )?unavailable|"
    r"too many requests|something went wrong|(?:down for|under) maintenance|"
    r".{0,30}(?:can.?t|cannot|couldn.?t|could not) (?:be found|find .{0,40})|"
    r".{0,30}page .{0,30}does(?:n.t| not) exist)(?:\W*[45]\d\d)?\W*|"
    r"(?:(?:http|error|fehler|erreur)\W*)*[45]\d\d(?: error)?"
)
_CHALLENGE = (
    r"just a moment|attention required|are you (?:a )?(?:human|robot)|checking your browser|"
    r"verif\w+ (?:that )?you are (?:a )?human"
)
_LOGIN = r"(?:please )?(?:log|sign)[ -]?(?:in|on)\b(?: to .*| required)?|authentication required"
_NEEDS_SCRIPTS = r"(?:enable|requires?|needs?|without|turn on) javascript|javascript is (?:dis|req)"


class Page:
    """`markdown` is the whole, and `remark` says what a page is that is not content."""

    def __init__(self, response: Response, source: Source) -> None:
        """Raises tree.TooComplex for a page that is past a limit."""
        document = tree.parse(response.html)
        resolve = Links(source, response, document).resolve
        measure(document.root)
        prose, chars = document.root.prose, document.root.chars
        nodes = content.main_content(document, source.url)

        first = next((n for node in nodes for n in node.walk() if n.tag == "h1" and n.chars), None)
        heading = " ".join(first.text().split()) if first else ""
        text = " ".join(" ".join(node.text() for node in nodes).split())
        self.title = (heading or document.title)[:_TITLE_CHARS]
        self.remark = _remark(document, heading, text, response.error)

        is_empty = size(text) < _TOO_LITTLE
        # What went wrong may be said anywhere on such a page, in a banner or a dialog too.
        if (self.remark and chars < _SMALL_PAGE) or (is_empty and prose > _SOME_PROSE):
            nodes = [tree.parse(response.html).root]
            measure(nodes[0])
        parts = [
            self.remark,
            f"# {self.title}" if self.title and not heading else "",
            document.description if is_empty else "",
            markdown.render(nodes, resolve),
        ]
        self.markdown = "\n\n".join(filter(None, parts))


def _remark(document: Document, heading: str, text: str, http_error: str) -> str:
    """What is said of an error, a login form or an empty shell. Empty for an ordinary page.

    `text` is the page's main content, and `heading` its first.
    """
    if http_error:
        return f"[This is an error page: {http_error}.]"
    if size(text) > _SHORT:
        return ""
    parts = re.split(r" [|·•–—-] |: ", f"{document.title} | {heading}".lower())
    if any(re.match(_CHALLENGE, part) for part in parts):
        return "[This is an error page: a check for robots stands before the content.]"
    if any(re.fullmatch(_ERROR, part.strip()[:200]) for part in parts):
        return "[This looks like an error page.]"
    titled_login = any(re.fullmatch(_LOGIN, part.strip()) for part in parts)
    is_bare = size(text) < _BARE
    if sum((document.asks_password, titled_login, is_bare)) >= 2:  # one sign alone is common
        return "[This looks like a login page: the content needs signing in.]"
    if document.refresh and is_bare:
        return f"[This page redirects to {document.refresh[:500]}]"
    asks = is_bare and re.search(_NEEDS_SCRIPTS, text.lower())
    if asks or (document.has_scripts and size(text) - size(heading) < _EMPTY):
        return "[This looks like a script-only page: its content needs JavaScript.]"
    return ""

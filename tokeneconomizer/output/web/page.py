"""One fetched page as Markdown: the entry to the extractor."""

from __future__ import annotations

from tokeneconomizer.base.text import size
from tokeneconomizer.output.web import content, kinds, markdown, tree
from tokeneconomizer.output.web.links import Links
from tokeneconomizer.output.web.measure import measure
from tokeneconomizer.output.web.response import Response
from tokeneconomizer.output.web.source import Source

_TOO_LITTLE = 60  # bytes of content; with fewer, the choice was wrong or the page is empty
_SOME_PROSE = 200
_SMALL_PAGE = 1_000
_TITLE_CHARS = 200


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
        self.remark = kinds.remark(document, heading, text, response.error)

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
